"""The accept threshold, and the proof that it keeps its precision.

Thresholds are tried in an order that is fixed before the certifying documents are seen, and the first failure ends the
search. That is fixed-sequence testing: the chance of any false pass is that of one test.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr, betaincinv

CONFIDENCE = 0.95
# A field that is more likely wrong than right is never accepted.
LOWEST_THRESHOLD = 0.5

# For each document, the (score, right) of its entities of one label.
type Outcomes = Sequence[Sequence[tuple[float, bool]]]


@dataclass(frozen=True)
class Verdict:
    """What the certifying documents showed for one label. Without a threshold, nothing is accepted."""

    threshold: float | None
    documents: int
    accepted: int
    wrong: int
    bound: float
    # Of certifying documents; None where the errors are too many for more to help.
    more_needed: int | None = 0


def lower_bound(accepted: int, wrong: int) -> float:
    """The exact one-sided (Clopper-Pearson) bound on the precision."""
    return float(betaincinv(accepted - wrong, wrong + 1, 1 - CONFIDENCE)) if accepted > wrong else 0.0


def fewest_documents(precision: float) -> int:
    """The accepted documents that show `precision` if none is wrong."""
    return math.ceil(math.log(1 - CONFIDENCE) / math.log(precision))


def _peaks(outcomes: Outcomes) -> tuple[np.ndarray, np.ndarray]:
    """Each document's best score, and the best score of its wrong entities: it counts once, at any threshold."""
    best = [max((score for score, _ in entities), default=-1.0) for entities in outcomes]
    best_wrong = [max((score for score, right in entities if not right), default=-1.0) for entities in outcomes]
    return np.array(best), np.array(best_wrong)


def threshold_order(fitted: Outcomes, certifying_count: int, precision: float) -> list[float]:
    """Downwards from the threshold that is most likely to pass. A higher one would accept too few to prove anything."""
    scores = [score for entities in fitted for score, _ in entities if score > LOWEST_THRESHOLD]
    candidates = sorted(
        {LOWEST_THRESHOLD, *(np.quantile(scores, np.linspace(0, 0.95, 39)).tolist() if scores else [])}, reverse=True
    )
    best, best_wrong = _peaks(fitted)

    def chance_to_pass(threshold: float) -> tuple[float, float]:
        accepted = int((best >= threshold).sum())
        count = round(certifying_count * accepted / max(len(fitted), 1))
        # Scores flatter the documents that they were fitted to, so the errors that they predict count too.
        predicted = sum(1 - math.prod(score for score, _ in entities if score >= threshold) for entities in fitted)
        rate = ((best_wrong >= threshold).sum() + predicted + 0.5) / (2 * accepted + 1)
        allowed = int((bdtr(np.arange(count), count, 1 - precision) <= 1 - CONFIDENCE).sum()) - 1
        return (float(bdtr(allowed, count, rate)) if allowed >= 0 else 0.0), -threshold

    return candidates[candidates.index(max(candidates, key=chance_to_pass)) :]


def certify(order: Sequence[float], outcomes: Outcomes, precision: float) -> Verdict:
    """The last threshold of `order` that shows `precision` on documents that had no part in the scores or the order."""
    best, best_wrong = _peaks(outcomes)
    passed = None
    for threshold in order:
        accepted, wrong = int((best >= threshold).sum()), int((best_wrong >= threshold).sum())
        bound = lower_bound(accepted, wrong)
        if bound < precision:
            more = _more_needed(len(outcomes), accepted, wrong, precision)
            return passed or Verdict(None, len(outcomes), accepted, wrong, bound, more)
        passed = Verdict(threshold, len(outcomes), accepted, wrong, bound)
    assert passed is not None
    return passed


def _more_needed(documents: int, accepted: int, wrong: int, precision: float) -> int | None:
    """If further documents are accepted, and wrong, as often as these."""
    fewest = fewest_documents(precision)
    if not accepted:
        return max(fewest - documents, 0) or None
    if wrong / accepted >= 1 - precision:
        return None
    needed = max(fewest, accepted + 1)
    while lower_bound(needed, round(needed * wrong / accepted)) < precision:
        needed += 1 + needed // 100
    return math.ceil(needed * documents / accepted) - documents
