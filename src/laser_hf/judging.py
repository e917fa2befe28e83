"""Whether an entity that the model found is right."""

from laser_hf.findings import Finding
from laser_hf.labels import LabelledDocument, is_right
from laser_hf.labels.labelled import Marked
from laser_hf.page import Box

# Equation 3 of the HYCEDIS paper.
LEAST_OVERLAP = 0.3


def judge(finding: Finding, truth: LabelledDocument) -> bool | None:
    """None where the labels do not say."""
    if truth.typed is not None and finding.label in truth.typed:
        typed, typed_as = truth.typed[finding.label]
        return bool(typed) and is_right(finding.text, finding.printed_as, typed, typed_as)
    if truth.marked is None or finding.label in finding.page.unknown_labels:
        return None
    return any(matches(finding, marked) for marked in truth.marked)


def matches(finding: Finding, marked: Marked) -> bool:
    if (finding.label, finding.page_number) != (marked.label, marked.page):
        return False
    same_place = tuple(finding.words) == marked.word_indices or _overlap(finding.box, marked.box) > LEAST_OVERLAP
    return same_place and is_right(finding.text, finding.printed_as, marked.text, finding.printed_as)


def _overlap(one: Box | None, other: Box | None) -> float:
    """Intersection over union."""
    if one is None or other is None:
        return 0.0
    shared = max(0, min(one[2], other[2]) - max(one[0], other[0])) * max(
        0, min(one[3], other[3]) - max(one[1], other[1])
    )
    return shared and shared / (sum((box[2] - box[0]) * (box[3] - box[1]) for box in (one, other)) - shared)
