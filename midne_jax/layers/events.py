"""Turning methylation and copy number into events, on whichever scale they come."""

import numpy as np

from omicnets.errors import InputError, require_choice
from omicnets.runs.notes import note

BETA = 0.3
SCALES = {
    "methylation": ("beta", "centred", "percent", "m-value"),
    "amplification": ("calls", "log-ratio", "copies"),
    "deletion": ("calls", "log-ratio", "copies"),
    "binary": ("binary",),
}
# A diploid gene's value, and the change from it that is an event.
_COPY_NUMBER = {"calls": (0.0, 1.0), "log-ratio": (0.0, 0.3), "copies": (2.0, 0.5)}


def call_events(
    values: np.ndarray, kind: str, scale: str | None, threshold: float | None, origin: str
) -> np.ndarray:
    """Tell in which samples each gene has an event. A gap takes the gene's median."""
    require_choice("--scale", scale, SCALES[kind])
    if (gaps := np.isnan(values)).any():
        values = np.where(gaps, np.nanmedian(values, axis=1, keepdims=True), values)
    if kind == "binary":
        if (others := values[~gaps & (values != 0) & (values != 1)]).size:
            raise InputError(
                f"{origin} holds {others[0]:g}, but a binary matrix has only 0 and 1. "
                "Recode it, or choose another --kind."
            )
        return values == 1
    if kind == "methylation":
        return _methylated(values, scale, BETA if threshold is None else threshold, origin)
    scale = scale or _copy_number_scale(values[~gaps], origin)
    normal, change = _COPY_NUMBER[scale]
    way = 1 if kind == "amplification" else -1
    cut = normal + way * (change if threshold is None else threshold)
    note(f"{origin}: read as {scale}; an event is {cut:g} or {'more' if way > 0 else 'less'}.")
    return way * values >= np.float32(way * cut)


def _methylated(values: np.ndarray, scale: str | None, beta: float, origin: str) -> np.ndarray:
    if not 0 < beta < 1:
        raise InputError(f"--threshold is {beta:g}. Give a β between 0 and 1, whatever the scale.")
    low, high = values.min(), values.max()
    fits = {
        "beta": low >= 0 and high <= 1,
        "centred": -0.5 <= low < 0 and high <= 0.5,
        "percent": low >= 0 and 20 < high <= 100,
        "m-value": low < -1 and high < 20,
    }
    scale = scale or next((name for name, fit in fits.items() if fit), None)
    if scale is None or not low <= (cut := _as(scale, beta)) < high:
        raise InputError(
            f"{origin} runs from {low:g} to {high:g}, which does not span a β of {beta:g} on "
            f"{'any known scale' if scale is None else f'the scale {scale}'}. "
            f"Say which it is with --scale: {', '.join(fits)}."
        )
    note(f"{origin}: read as {scale}; methylated is above {cut:.3g}, a β of {beta:g}.")
    return values > np.float32(cut)


def _as(scale: str, beta: float) -> float:
    cuts = {"centred": beta - 0.5, "percent": 100 * beta, "m-value": np.log2(beta / (1 - beta))}
    return float(cuts.get(scale, beta))


def _copy_number_scale(values: np.ndarray, origin: str) -> str:
    low, high, typical = values.min(), values.max(), np.median(values[:: len(values) // 10**6 + 1])
    if low < 0 and abs(typical) < 0.5:
        is_whole = np.array_equal(values, np.rint(values))
        return "calls" if is_whole else "log-ratio"
    if low >= 0 and 1.5 < typical < 2.5:
        return "copies"
    raise InputError(
        f"{origin} runs from {low:g} to {high:g} around {typical:g}, so its scale is unclear. Say "
        "with --scale whether it is calls (-2 to 2), log-ratio or copies (2 is normal), "
        "or use --kind binary."
    )
