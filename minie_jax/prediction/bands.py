"""From the draws of a change to its mean, its band and a verdict."""

import numpy as np

BAND = 0.9
NO_EFFECT = "no detectable effect"
NOTICEABLE = 0.01  # of a variable's scale
CLEAR = ("up", "down")  # the verdicts with a band that excludes 0
LIKELY = 0.5
_SURE, _FEW = 0.5 + BAND / 2, 0.1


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


def verdicts(found: dict[str, np.ndarray]) -> np.ndarray:
    """Put what `summarise` gives in words."""
    up, down = found["up"], found["down"]
    cases = {
        "up": (found["size"] > NOTICEABLE) & (found["low"] > 0),
        "down": (found["size"] < -NOTICEABLE) & (found["high"] < 0),
        NO_EFFECT: up + down < LIKELY,
        "probably up": (up >= LIKELY) & (down <= _FEW),
        "probably down": (down >= LIKELY) & (up <= _FEW),
    }
    return np.select(list(cases.values()), list(cases), "direction unknown")
