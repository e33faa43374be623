"""Figures of a result. Each function returns its matplotlib figure."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from minie_jax.run.explanation import Explanation
from minie_jax.run.summary import Summary
from omicnets.compute.stats import principal_axes
from omicnets.names import match_name
from omicnets.report.style import panel_grid, series_colour, shortened, styled

MOST_CONDITIONS = 12
_MOST_POINTS = 3_000
_EDGES_COMPARED = 15


@styled
def plot_cells(result: Summary) -> Figure:
    """Draw the cells and the fitted trajectories on the first two principal components.

    Returns
    -------
    matplotlib.figure.Figure
        The cells and trajectories of the first conditions.

    Examples
    --------
    >>> import minie_jax
    >>> result = minie_jax.load("results/demo")
    >>> figure = minie_jax.plots.plot_cells(result)
    """
    problem = result.problem
    time_grid, filled = problem.time_grid, problem.expression.filled
    centre = filled.mean(axis=0)
    axes_found, shares = principal_axes((filled - centre).astype(float), 2)
    # One gene has only one component.
    basis, shares = np.pad(axes_found, ((0, 0), (0, 2 - len(shares)))), np.append(shares, 0)
    cells = (filled - centre) @ basis
    path = (result.draws["trajectory"].mean(axis=(0, 1)).T - centre) @ basis
    conditions = time_grid.nodes["condition"].unique()[:MOST_CONDITIONS]
    single = len(conditions) == 1
    figure = panel_grid(len(conditions), columns=3, height=3.6 + single, share=True)
    colours = Normalize(time_grid.time.min(), time_grid.time.max())
    for axes, condition in zip(figure.axes, conditions, strict=True):
        at_node = (time_grid.nodes["condition"] == condition).to_numpy()
        shown = _thinned(np.flatnonzero(at_node[time_grid.node]))
        points = axes.scatter(
            cells[shown, 0],
            cells[shown, 1],
            c=time_grid.time[time_grid.node[shown]],
            norm=colours,
            s=36 if time_grid.mode == "bulk" else 9,
            alpha=0.75,
            linewidths=0,
        )
        for series in np.unique(time_grid.series[at_node]):
            _draw_path(axes, path[time_grid.series == series])
        axes.set_title("" if single else shortened(condition))
        axes.set_box_aspect(0.62 if single else 0.85)
        axes.set(xlabel=f"PC 1 ({shares[0]:.0%})", ylabel=f"PC 2 ({shares[1]:.0%})")
    figure.colorbar(points, ax=figure.axes, label=_clock(result), aspect=30, pad=0.02)
    return figure


def _draw_path(axes: Axes, path: np.ndarray) -> None:
    axes.plot(*path.T, color="white", linewidth=4)
    axes.plot(*path.T, color="#1f2430", linewidth=1.8)
    axes.plot(*path[0], "o", color="#1f2430", markerfacecolor="white")
    tip = {
        "arrowstyle": "-|>",
        "color": "#1f2430",
        "mutation_scale": 20,
        "shrinkA": 0,
        "shrinkB": 0,
    }
    axes.annotate("", tuple(path[-1]), tuple(path[-2]), arrowprops=tip)


@styled
def plot_genes(result: Summary, genes: Sequence[str]) -> Figure:
    """Draw some genes' measured means and fitted trajectories over time.

    Returns
    -------
    matplotlib.figure.Figure
        A panel for each gene, with a colour for each condition.

    Examples
    --------
    >>> import minie_jax
    >>> result = minie_jax.load("results/demo")
    >>> figure = minie_jax.plots.plot_genes(result, ["G1", "G2"])
    """
    course, time_grid = result.problem.course, result.problem.time_grid
    figure = panel_grid(len(genes), columns=4, height=2.4)
    for axes, name in zip(figure.axes, genes, strict=True):
        gene = match_name(name, course.genes, what="gene", origin="plot_genes")
        values = pd.Series(course.values[time_grid.sample, course.genes.index(gene)])
        means = values.groupby(time_grid.node).mean().reindex(time_grid.nodes.index).to_numpy()
        for series in np.unique(time_grid.series):
            on, colour = time_grid.series == series, series_colour(series)
            axes.plot(time_grid.time[on], means[on], "o", color=colour, markersize=3.5, alpha=0.7)
            axes.plot(time_grid.time[on], result.trajectories[gene].to_numpy()[on], color=colour)
        axes.set(title=shortened(gene), xlabel=_clock(result))
    figure.supylabel("Log expression" if course.scale != "as-is" else "Expression", fontsize=10)
    named = time_grid.nodes.groupby("series")[["condition", "branch"]].first()
    named = named.loc[:, named.nunique() > 1]
    _add_legend(figure, [", ".join(parts) for parts in named.to_numpy()])
    return figure


@styled
def plot_metabolites(result: Summary, metabolites: Sequence[str]) -> Figure:
    """Draw some metabolites as measured, as mapped from the genes, and as the model has them.

    Returns
    -------
    matplotlib.figure.Figure
        A panel for each metabolite, with a colour for each condition.

    Examples
    --------
    >>> import minie_jax
    >>> result = minie_jax.load("results/demo")
    >>> figure = minie_jax.plots.plot_metabolites(result, ["M1", "M2"])
    """
    mapping, conditions = result.problem.mapping, result.problem.course.conditions
    known = [] if mapping is None else mapping.measured.names
    names = [
        match_name(n, known, what="metabolite", origin="plot_metabolites") for n in metabolites
    ]
    assert mapping is not None
    figure = panel_grid(len(names), columns=4, height=2.5 if len(names) > 2 else 3.2)
    for axes, name in zip(figure.axes, names, strict=True):
        for condition, samples in mapping.measured.samples[name].groupby(level=0):
            colour = series_colour(conditions.index(str(condition)))
            axes.plot(samples.droplevel(0), "o", color=colour, markersize=3.5, alpha=0.6)
            followed = mapping.followed.loc[condition, name].dropna()
            axes.plot(followed, color=colour, linewidth=1, alpha=0.5)
            if mapping.gamma.loc[name].any():
                axes.plot(mapping.mapped.loc[condition, name], "--", color=colour)
        axes.set_title(f"{shortened(name, 18)} (R² {mapping.fit.loc[name, 'r2']:.2f})")
        axes.set_xlabel(_time_label(result))
    figure.supylabel("Level", fontsize=10)
    _add_legend(figure, conditions)
    return figure


@styled
def plot_evidence(explanations: Sequence[Explanation]) -> Figure:
    """Draw the fitted courses of some edges' regulators and targets, each standardised.

    Returns
    -------
    matplotlib.figure.Figure
        A panel for each edge, with the series side by side.

    Examples
    --------
    >>> import minie_jax
    >>> figure = minie_jax.plots.plot_evidence([minie_jax.explain("results/demo", "G1", "G2")])
    """
    figure = panel_grid(len(explanations), columns=3, height=2.2, share=True)
    for axes, explanation in zip(figure.axes, explanations, strict=True):
        courses = explanation.courses
        courses = (courses - courses.mean()) / courses.std().replace(0, 1)
        series = list(courses.groupby(level=[0, 1], sort=False))[:MOST_CONDITIONS]
        for number, (_, levels) in enumerate(series):
            time, colour = levels.index.get_level_values("time").to_numpy(), series_colour(number)
            along = number + 0.9 * (time - time.min()) / np.ptp(time)
            axes.plot(along, levels["regulator"], "--", color=colour, linewidth=1)
            axes.plot(along, levels["target"], color=colour)
        ends = (shortened(explanation.edge[end], 14) for end in ("source", "target"))
        axes.set(title=" → ".join(ends), xticks=[])
    figure.supxlabel("Time. The regulator is dashed, and the target solid.", fontsize=10)
    figure.supylabel("Standard deviations", fontsize=10)
    _add_legend(figure, [", ".join(filter(None, names)) for names, _ in series])
    return figure


@styled
def plot_agreement(result: Summary) -> Figure:
    """Draw each chain's view of the best edges, and half of the chains against the other half.

    Returns
    -------
    matplotlib.figure.Figure
        Two panels. Chains that agree lie on the second one's diagonal.

    Examples
    --------
    >>> import minie_jax
    >>> result = minie_jax.load("results/demo")
    >>> figure = minie_jax.plots.plot_agreement(result)
    """
    problem, by_chain = result.problem, result.by_chain
    figure = panel_grid(2, columns=2, height=4)
    each, halves = figure.axes
    mean, names = by_chain.mean(axis=0), list(problem.candidates.sources)
    best = np.argsort(-np.where(problem.candidates.listed, mean, -1), axis=None, kind="stable")
    count = min(_EDGES_COMPARED, problem.candidates.listed.sum())
    (targets, sources), rows = np.unravel_index(best[:count], mean.shape), np.arange(count)
    each.plot(by_chain[:, targets, sources].T, rows, "o", color=series_colour(0), alpha=0.35)
    each.plot(mean[targets, sources], rows, "|", color="#1f2430", markersize=14, markeredgewidth=2)
    labels = [
        f"{shortened(names[source], 14)} → {shortened(problem.course.genes[target], 14)}"
        for source, target in zip(sources, targets, strict=True)
    ]
    each.set_yticks(rows, labels)
    each.set(xlim=(-0.03, 1.03), ylim=(count - 0.4, -0.6), xlabel="Probability")
    each.set_title("The best edges: each chain (dots) and their mean (bar)")
    if len(by_chain) < 2:
        halves.remove()
        return figure
    first, second = (h.mean(axis=0)[problem.candidates.listed] for h in np.array_split(by_chain, 2))
    shown = np.argsort(first + second)[-_MOST_POINTS:]
    halves.axline((0, 0), slope=1, color="#8a90a0", linewidth=1)
    halves.plot(first[shown], second[shown], "o", color=series_colour(0), markersize=4, alpha=0.5)
    halves.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03), title="All edges")
    halves.set(xlabel="Probability in half of the chains", ylabel="Probability in the other half")
    return figure


def _thinned(rows: np.ndarray) -> np.ndarray:
    """Choose the points to draw, shuffled so that late times do not hide early ones."""
    return np.random.default_rng(0).permutation(rows)[:_MOST_POINTS]


def _time_label(result: Summary) -> str:
    unit = result.problem.course.time_unit
    return f"Time ({unit})" if unit else "Time"


def _clock(result: Summary) -> str:
    return "Pseudotime" if result.problem.time_grid.mode == "pseudotime" else _time_label(result)


def _add_legend(figure: Figure, names: Sequence[str]) -> None:
    if 1 < len(names) <= MOST_CONDITIONS:
        handles = [Line2D([], [], color=series_colour(at), marker="o") for at in range(len(names))]
        figure.legend(handles, map(shortened, names), loc="outside upper center", ncols=6)
