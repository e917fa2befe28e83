"""What the default head learns from a labelled page."""

from enum import IntEnum
from typing import NamedTuple

import torch
from torch.nn import functional

from laser_hf.spans import span_log_probabilities


class Knowledge(IntEnum):
    """What a page's entities say about one label."""

    # The label may stand anywhere.
    NOTHING = 0
    EVERY_ENTITY = 1
    # The typed value stands at one or more of these places.
    CANDIDATES = 2


class Gold(NamedTuple):
    # Rows of start, end and label.
    spans: torch.Tensor
    # A `Knowledge` for each label.
    knowledge: torch.Tensor


def span_loss(
    boundaries: torch.Tensor, label_logits: torch.Tensor, starts: torch.Tensor, ends: torch.Tensor, gold: Gold
) -> torch.Tensor:
    """`starts` and `ends` are in order, and include the gold spans."""
    size = len(boundaries) + 1
    gold_starts, gold_ends, gold_labels = gold.spans.T
    marked = torch.zeros(len(starts), len(gold.knowledge), dtype=torch.bool, device=starts.device)
    marked[torch.searchsorted(starts * size + ends, gold_starts * size + gold_ends), gold_labels] = True
    certain = marked & (gold.knowledge == Knowledge.EVERY_ENTITY)

    def count_at(places: torch.Tensor) -> torch.Tensor:
        return torch.bincount(places, minlength=size + 1)[:size]

    edge = (count_at(gold_starts) + count_at(gold_ends) > 0)[:-1]
    inside = ((count_at(gold_starts + 1) - count_at(gold_ends)).cumsum(0) > 0)[:-1]
    # Nobody marks the boundaries between words outside entities, and overlapping candidates may disagree.
    known = (edge ^ inside)[1:]
    misses = functional.binary_cross_entropy_with_logits(boundaries[1:], edge[1:].float(), reduction="none")
    loss = (misses * known).sum() / known.sum().clamp(min=8)

    log_probs = label_logits.log_softmax(1)[:, :-1]
    span_log_probs = span_log_probabilities(boundaries, starts, ends)
    covered = functional.pad((count_at(gold_starts) - count_at(gold_ends)).cumsum(0).gt(0).cumsum(0), (1, 0))
    # A piece of an entity has a wrong boundary, not a wrong label.
    is_outside = (covered[ends] == covered[starts])[:, None]
    wrong = ~marked & ((gold.knowledge == Knowledge.CANDIDATES) | (is_outside & (gold.knowledge != Knowledge.NOTHING)))
    wrong_share = (log_probs.exp() * wrong).sum(1).clamp(max=1 - 1e-6)
    weights = span_log_probs.detach().exp() * wrong.any(1)
    label_loss = -(log_probs * certain).sum() - (weights * torch.log1p(-wrong_share)).sum()
    loss = loss + label_loss / (certain.sum() + weights.sum()).clamp(min=8)

    typed = marked.any(0) & (gold.knowledge == Knowledge.CANDIDATES)
    if typed.any():
        # Reward any of a value's places, and rank them above all other spans, near misses too.
        scores, places = 0.5 * span_log_probs[:, None] + log_probs[:, typed], marked[:, typed]
        ranked = scores.masked_fill(~places, -torch.inf).logsumexp(0) - scores.logsumexp(0)
        found = log_probs[:, typed].masked_fill(~places, -torch.inf).amax(0)
        loss = loss - (ranked + 0.3 * found).mean()
    return loss
