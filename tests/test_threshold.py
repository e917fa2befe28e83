import numpy as np
import pytest
from scipy.special import expit

from hycedis_hf import certify, threshold_order


@pytest.mark.parametrize(("precision", "needed"), [(0.95, 59), (0.99, 299)])
def test_the_fewest_flawless_documents_that_certify(precision, needed):
    assert certify([0.5], [[(0.9, True)]] * needed, precision).threshold == 0.5
    short = certify([0.5], [[(0.9, True)]] * (needed - 9), precision)
    assert (short.threshold, short.more_needed) == (None, 9)


def test_a_document_counts_once_and_any_wrong_entity_spoils_it():
    verdict = certify([0.5], [[(0.9, True)] * 50, [(0.9, True), (0.6, False)], [(0.9, True), (0.4, False)], []], 0.95)
    assert (verdict.threshold, verdict.documents, verdict.accepted, verdict.wrong) == (None, 4, 3, 1)


def test_the_search_ends_at_the_first_failure():
    outcomes = [[(0.9, True)]] * 60 + [[(0.8, False)]] * 5 + [[(0.7, True)]] * 1000
    assert certify([0.9, 0.8, 0.7], outcomes, 0.95).threshold == 0.9


def documents(draw, count, skill):
    """Three entities a document. A bad scan, which the scores see only in part, spoils them together."""
    quality = draw.normal(size=(count, 1))
    logits = skill + quality + draw.normal(size=(count, 3))
    return expit(logits + 1), draw.random((count, 3)) < expit(logits + draw.normal(size=(count, 1)) * 1.5)


def outcomes(scores, right):
    return [[*zip(*row, strict=True)] for row in zip(scores.tolist(), right.tolist(), strict=True)]


@pytest.mark.parametrize("skill", [4.5, 5.2, 6])
def test_the_certificate_is_false_in_at_most_five_runs_of_a_hundred(skill):
    draw = np.random.default_rng(0)
    scores, right = documents(draw, 200_000, skill)
    best, best_wrong = scores.max(1), np.where(right, 0, scores).max(1)
    issued = false = 0
    for _ in range(runs := 200):
        order = threshold_order(outcomes(*documents(draw, 150, skill)), 300, 0.95)
        if (threshold := certify(order, outcomes(*documents(draw, 300, skill)), 0.95).threshold) is not None:
            issued += 1
            false += (best_wrong >= threshold).sum() / (best >= threshold).sum() > 0.05
    assert issued > 0.1 * runs
    assert false <= 0.05 * runs
