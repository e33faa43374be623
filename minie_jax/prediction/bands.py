"""From the draws of a change to its mean, its band and a verdict."""

import numpy as np

BAND = 0.9
NO_EFFECT = "no detectable effect"
NOTICEABLE = 0.01  # of a variable's scale
_SURE, _LIKELY = 0.5 + BAND / 2, 0.5


def band(values: np.ndarray) -> np.ndarray:
    """Give the lower and the upper edge, over a first axis of draws."""
    return np.quantile(values, [1 - _SURE, _SURE], axis=0)


def summarise(changes: np.ndarray, scale: np.ndarray) -> dict[str, np.ndarray]:
    """Sum up over a first axis of draws. The changes are in units of the `scale`."""
    low, high = band(changes)
    # One draw that reaches very far should not decide the mean.
    margin = np.maximum(high - low, 1)
    size = changes.clip(low - margin, high + margin).mean(axis=0, dtype=float)
    return {
        "change": size * scale,
        "low": low * scale + 0,  # which turns -0 into 0
        "high": high * scale + 0,
        "size": size,
        "up": (changes > NOTICEABLE).mean(axis=0),
        "down": (changes < -NOTICEABLE).mean(axis=0),
    }


def is_clear(up: np.ndarray, down: np.ndarray) -> np.ndarray:
    """Mark the changes whose whole band lies on one side."""
    return np.maximum(up, down) >= _SURE


def verdicts(up: np.ndarray, down: np.ndarray) -> np.ndarray:
    """Put the shares of draws that move each way in words."""
    cases = {
        "up": up >= _SURE,
        "down": down >= _SURE,
        NO_EFFECT: up + down < _LIKELY,
        "probably up": (up >= _LIKELY) & (down <= 1 - _SURE),
        "probably down": (down >= _LIKELY) & (up <= 1 - _SURE),
    }
    return np.select(list(cases.values()), list(cases), "direction unknown")
