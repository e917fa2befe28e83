"""Reading order from geometry: row by row, except that wrapped text stays together."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from laser_hf.features import in_text_units

# All in units of the height of a word.
WIDEST_SPACE = 1.6
WIDEST_LEADING = 0.8
CELL_WIDTH = 8


@dataclass(slots=True, eq=False)
class Run:
    """Words that follow each other closely on one line."""

    indices: list[int]
    left: float
    top: float
    right: float
    bottom: float
    text: str = ""
    before: Self | None = None
    after: Self | None = None
    wraps_to: Self | None = None

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    @property
    def is_number(self) -> bool:
        return sum(map(str.isdigit, self.text)) >= max(1, sum(map(str.isalpha, self.text)))


def reading_order(words: Sequence[str], boxes: ArrayLike, slope: float = 0.0) -> list[int]:
    """The words' indices in reading order. `slope` is that of the lines of a skewed page."""
    if not words:
        return []
    level = np.array(boxes, dtype=float)
    level[:, 1::2] -= slope * level[:, 0::2].mean(1, keepdims=True)
    level = in_text_units(words, level).round(4)
    rows = _rows(_runs(words, level.tolist()))
    runs = [run for row in rows for run in row]
    _link_wrapped(runs)
    continuations = {run.wraps_to for run in runs}
    order = []
    for first in runs:
        run = None if first in continuations else first
        while run is not None:
            order += run.indices
            run = run.wraps_to
    return order


def _runs(words: Sequence[str], boxes: list[list[float]]) -> list[Run]:
    runs: list[Run] = []
    open_runs: dict[int, list[Run]] = defaultdict(list)
    for index in sorted(range(len(words)), key=lambda index: (boxes[index], words[index])):
        left, top, right, bottom = boxes[index]
        band = int((top + bottom) / 2)
        best, best_fit = None, 0.45
        for near in (band - 1, band, band + 1):
            for run in open_runs[near][-3:]:
                _, last_top, last_right, last_bottom = boxes[run.indices[-1]]
                height = max(min(bottom - top, last_bottom - last_top), 1e-6)
                gap = (left - last_right) / max(height, 1.0)
                fit = (min(bottom, last_bottom) - max(top, last_top)) / height - 0.05 * abs(gap)
                if fit > best_fit and gap < WIDEST_SPACE and not words[run.indices[-1]].endswith(":"):
                    best, best_fit = run, fit
        if best is None:
            runs.append(best := Run([], left, top, right, bottom))
        best.indices.append(index)
        best.top += (top - best.top) / len(best.indices)
        best.bottom += (bottom - best.bottom) / len(best.indices)
        best.right = max(best.right, right)
        if open_runs[band][-1:] != [best]:
            open_runs[band].append(best)
    for run in runs:
        run.text = " ".join(words[index] for index in run.indices)
    return runs


def _rows(runs: list[Run]) -> list[list[Run]]:
    rows: list[list[Run]] = []
    middle = -np.inf
    for run in sorted(runs, key=lambda run: run.middle):
        if run.middle - middle > 0.6 * min(max(run.bottom - run.top, 1.0), 2.0):
            rows.append([])
        rows[-1].append(run)
        middle = run.middle if len(rows[-1]) == 1 else middle + (run.middle - middle) / len(rows[-1])
    for row in rows:
        row.sort(key=lambda run: run.left)
        for before, after in pairwise(row):
            before.after, after.before = after, before
    return rows


def _link_wrapped(runs: list[Run]) -> None:
    """Link each run to the one that carries its text on, if the two have only each other above and below."""
    cells: dict[tuple[int, int], list[Run]] = defaultdict(list)
    for run in runs:
        for column in _columns(run):
            cells[int(run.top), column].append(run)
    below: dict[Run, list[Run]] = {}
    above: dict[Run, int] = defaultdict(int)
    for run in runs:
        reach = run.bottom + WIDEST_LEADING * min(max(run.bottom - run.top, 1.0), 3.0)
        near = {
            other
            for band in range(int(max(run.middle, run.bottom - 2)), int(reach) + 1)
            for column in _columns(run)
            for other in cells.get((band, column), ())[:20]
            if run.middle < other.top < reach and other.left < run.right and other.right > run.left
        }
        below[run] = list(near)
        for other in near:
            above[other] += 1
    for run in runs:
        if len(below[run]) == 1 and above[below[run][0]] == 1 and _carries_on(run, below[run][0]):
            run.wraps_to = below[run][0]


def _columns(run: Run) -> range:
    return range(int(run.left // CELL_WIDTH), int(run.right // CELL_WIDTH) + 1)


def _carries_on(upper: Run, lower: Run) -> bool:
    if upper.text.endswith(":") or (upper.is_number and lower.is_number):
        return False
    # Two rows of a table or a form: each has its own key before it, or its own value after it.
    if lower.before is not None and lower.before.text.endswith(":"):
        return False
    if upper.after is not None and lower.after is not None and (upper.after.is_number and lower.after.is_number):
        return False
    return not (upper.after is not None and lower.text.endswith(":") and lower.after is not None)
