"""How well scores tell right fields from wrong ones."""

import numpy as np
from numpy.typing import ArrayLike

BINS = 10


def auc(scores: ArrayLike, right: ArrayLike) -> float:
    """The chance that a right field outscores a wrong one; NaN without one of each."""
    scores, right = np.asarray(scores), np.asarray(right, bool)
    if right.all() or not right.any():
        return float("nan")
    wrong = np.sort(scores[~right])
    beaten = np.searchsorted(wrong, scores[right], "left") + np.searchsorted(wrong, scores[right], "right")
    return float(beaten.mean() / 2 / len(wrong))


def reliability(scores: ArrayLike, right: ArrayLike) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each tenth of the range that has fields: their mean score, the share that is right, and their number."""
    scores = np.asarray(scores, float)
    bins = np.minimum((scores * BINS).astype(int), BINS - 1)
    counts = np.bincount(bins)
    used = counts > 0
    return (
        np.bincount(bins, scores)[used] / counts[used],
        np.bincount(bins, np.asarray(right))[used] / counts[used],
        counts[used],
    )


def expected_calibration_error(scores: ArrayLike, right: ArrayLike) -> float:
    promised, delivered, counts = reliability(scores, right)
    return float(np.average(np.abs(promised - delivered), weights=counts))
