"""Which cells are averaged, lagged and compared. No window or lag leaves its series."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

_FEWEST_IN_A_WINDOW = 3  # when it is given as a share
_WINDOWS_OVER_A_CELL = 4
_TILES = 25
_FEWEST_IN_A_CAPTURE = 10  # on average
FEWEST_ROWS = 3


class CellIndices(NamedTuple):
    """Positions of cells, as the kernels take them. A row is a window and the one a lag later."""

    earlier: Any  # rows by the widest window, padded with -1
    later: Any
    neighbours: Any  # pairs of cells that are neighbours in pseudotime, and otherwise alike
    independent: Any  # the effective number of windows, given that they overlap
    series: Any  # of each row


@dataclass(frozen=True)
class Series:
    """Cells in order, on each branch of each condition."""

    names: list[tuple[str, str]]  # the condition and the branch
    orders: list[np.ndarray]
    strata: list[np.ndarray]  # the cells of one condition, capture and set of branches, in order
    window: float
    lag: float

    @classmethod
    def of(
        cls,
        pseudotime: pd.DataFrame,
        condition: np.ndarray,
        time: np.ndarray | None,
        *,
        window: float,
        lag: float,
    ) -> "Series":
        """Sort cells by pseudotime, which is cells by branches. Ties keep their order."""
        orders = {
            (name, branch): ages.dropna().sort_values(kind="stable").index.to_numpy()
            for name, cells in pseudotime.groupby(condition)
            for branch, ages in cells.items()
            if ages.notna().any()
        }
        alike = [condition, *pseudotime.isna().to_numpy().T]
        # If nearly every cell has its own time, strata by time would leave it no neighbours.
        if time is not None and len(np.unique(time)) <= len(time) // _FEWEST_IN_A_CAPTURE:
            alike.append(time)
        strata = [
            ages.sort_values(kind="stable").index.to_numpy()
            for _, ages in pseudotime.mean(axis=1).groupby(alike)
        ]
        return cls(list(orders), list(orders.values()), strata, window, lag)

    def spans(self, cells: int) -> tuple[int, int]:
        """Give the window and the lag, in cells, for a series of this length."""
        window, lag = (
            int(span) if span >= 1 else max(_FEWEST_IN_A_WINDOW, round(span * cells))
            for span in (self.window, self.lag)
        )
        return window, lag

    def is_long_enough(self, cells: int) -> bool:
        """Tell whether a series of this length has a few lags."""
        return cells + 1 - sum(self.spans(cells)) >= FEWEST_ROWS

    def among(self, kept: np.ndarray) -> "Series":
        """Keep the cells that a mask picks, and the series that are then still long enough."""
        orders = {
            name: order[kept[order]]
            for name, order in zip(self.names, self.orders, strict=True)
            if self.is_long_enough(int(kept[order].sum()))
        }
        strata = [stratum[kept[stratum]] for stratum in self.strata]
        return replace(self, names=list(orders), orders=list(orders.values()), strata=strata)

    def folds(self, count: int, random: np.random.Generator) -> np.ndarray:
        """Assign the cells to stratified folds. Fold sizes are the same on every call."""
        fold = np.empty(sum(map(len, self.strata)), dtype=int)
        dealt = np.concatenate([random.permutation(stratum) for stratum in self.strata])
        fold[dealt] = np.arange(len(dealt)) % count
        return fold

    @cached_property
    def step(self) -> int:
        """The cells from one row to the next. Wide windows overlap too much to take them all."""
        if self.window >= 1:
            return 1
        sizes = np.array([len(order) for order in self.orders])
        return max(1, round(self.window * (sizes @ sizes) / sizes.sum() / _WINDOWS_OVER_A_CELL))

    def indices(self, stage: int = 0, stages: int = 1) -> CellIndices:
        """Index the windows and neighbours of one stage. All stages have the same shape."""
        width = max(self.spans(len(order))[0] for order in self.orders)
        earlier, later, independent = [], [], 0.0
        progress = np.full(max(stratum.max(initial=0) for stratum in self.strata) + 1, np.nan)
        for order in self.orders:
            window, lag = self.spans(len(order))
            starts = _part(np.arange(0, len(order) + 1 - window - lag, self.step), stage, stages)
            cells = starts[:, None] + np.arange(window)
            padding = ((0, 0), (0, width - window))
            earlier.append(np.pad(order[cells], padding, constant_values=-1))
            later.append(np.pad(order[cells + lag], padding, constant_values=-1))
            independent += len(starts) * min(1, self.step / window)
            progress[order] = np.linspace(0, 1, len(order))
        neighbours = np.vstack([np.c_[stratum[:-1], stratum[1:]] for stratum in self.strata])
        neighbours = _part(
            neighbours[np.argsort(progress[neighbours[:, 0]], kind="stable")], stage, stages
        )
        series = np.arange(len(earlier)).repeat([len(rows) for rows in earlier])
        return CellIndices(
            np.vstack(earlier), np.vstack(later), neighbours, np.float64(independent), series
        )

    def tiles(self) -> tuple[np.ndarray, pd.MultiIndex]:
        """Cut each series into a few windows for plots, labelled with their share of the way."""
        tiles = {
            (*name, (number + 0.5) / count): cells
            for name, order in zip(self.names, self.orders, strict=True)
            for count in [min(_TILES, len(order) // _FEWEST_IN_A_WINDOW)]
            for number, cells in enumerate(np.array_split(order, count))
        }
        index = pd.MultiIndex.from_tuples(tiles, names=["condition", "branch", "share"])
        return np.array(list(zip_longest(*tiles.values(), fillvalue=-1))).T, index


def _part(items: np.ndarray, stage: int, stages: int) -> np.ndarray:
    first = stage * len(items) // stages
    return items[first : first + len(items) // stages]
