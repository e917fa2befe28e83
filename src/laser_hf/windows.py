"""Overlapping windows over a long page, cut without a look at its labels."""

import math
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from laser_hf.grammar import Span


class Window(NamedTuple):
    """Covers `start:end`, and speaks for `own_start:own_end`, where it has more context than its neighbours."""

    start: int
    end: int
    own_start: int
    own_end: int


def cut_windows(length: int, size: int, overlap: int) -> list[Window]:
    """As few windows as will do, all of one length, and that as short as will do."""
    if length <= size:
        return [Window(0, length, 0, length)]
    count = math.ceil((length - overlap) / (size - overlap))
    size = math.ceil((length + (count - 1) * overlap) / count)
    starts = [round(index * (length - size) / (count - 1)) for index in range(count)]
    borders = [0, *((later + earlier + size) // 2 for earlier, later in pairwise(starts)), length]
    return [Window(start, start + size, *own) for start, own in zip(starts, pairwise(borders), strict=True)]


def merge_spans[T](found: Iterable[tuple[Window, list[tuple[Span, T]]]]) -> list[tuple[Span, T]]:
    """Join the windows' spans, given in window positions, so that each entity comes once and whole."""
    merged: list[tuple[Span, T]] = []
    edge = -1
    for window, spans in found:
        for (start, end, label), payload in spans:
            start, end = start + window.start, end + window.start
            if merged and start < merged[-1][0].end:
                last, last_payload = merged[-1]
                # The earlier window ran out before this entity did.
                if last.end == edge and end > edge and label == last.label:
                    merged[-1] = (last._replace(end=end), last_payload)
            elif start < window.own_end and end > window.own_start:
                merged.append((Span(start, end, label), payload))
        edge = window.end
    return merged
