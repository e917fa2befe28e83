"""What the uncased tokenizer and the coarse box embeddings lose: each word's shape and its place among the others.

Lengths are in the page's own character widths and word heights, so the units of the boxes do not matter.
"""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from laser_hf.page import Page

_PATTERNS = [
    re.compile(pattern)
    for pattern in (
        r"[:：]$", r"^[:：]", r"\.$", r"[,;]$", r"\?$", r"-$", r"^-", r"^[(\[]", r"[)\]]$", r"/", r"\w-\w", r"%", r"#",
        r"[@&]", r"[$€£¥₹]", r"\d[.,]\d\d\W?$", r"\d[.,]\d{3}\b", r"^\d{1,4}[/.-]\d\d?[/.-]\d", r"\d:\d\d", r"\d{6}",
        r"^\d\d?$", r"^(19|20)\d\d\W?$", r"^\(?(\d\d?|[a-zA-Z]|[IVX]+)[.)]$", r"^\d*[xX]\d*$", r"[☐☑☒□■✓✔]", r"__|\.\.",
    )
]  # fmt: skip
SHAPE_SIZE = len(_PATTERNS) + 8
# The word before and after in reading order; the nearest to the left, right, above and below; its run's two ends.
NEIGHBOUR_COUNT = 8
_NUMBER_SIZE = 5
FEATURE_SIZE = SHAPE_SIZE + _NUMBER_SIZE + 8 * 6 + 25
_AMOUNT = re.compile(r"\D{0,4}(\d{1,3}(?:[.,]\d{3})+|\d{1,9}(?=[.,]\d))(?:[.,](\d\d))?\D{0,4}")
_BLOCK = 256


class Features(NamedTuple):
    # On LayoutLM's grid of 0 to 1000.
    boxes: np.ndarray
    values: np.ndarray
    # Indices of words; -1 where there is none.
    neighbours: np.ndarray


@lru_cache(maxsize=20_000)
def _shape(word: str) -> np.ndarray:
    digits, letters = sum(map(str.isdigit, word)), sum(map(str.isalpha, word))
    length = max(len(word), 1)
    case = [word.isupper(), word[:1].isupper() and not word.isupper(), word.islower()]
    counts = [digits / length, letters / length, digits + letters == 0, length == 1, math.log(min(length, 30)) / 2]
    return np.array([*(pattern.search(word) is not None for pattern in _PATTERNS), *case, *counts], np.float32)


def _amounts(words: Sequence[str]) -> np.ndarray:
    """For words that look like money: how large each is among the page's, how often it stands, and if it is a sum."""
    values = np.zeros((len(words), _NUMBER_SIZE), np.float32)
    cents = {
        index: int(re.sub("[.,]", "", match[1])) * 100 + int(match[2] or 0)
        for index, word in enumerate(words)
        if not word.isalpha() and (match := _AMOUNT.fullmatch(word))
    }
    counts = Counter(cents.values())
    ranks = {amount: rank for rank, amount in enumerate(sorted(counts, reverse=True))}
    largest, amounts = max(counts, default=0), list(cents.values())
    for place, (index, amount) in enumerate(cents.items()):
        # A total is what was paid less the change.
        is_difference = place + 2 < len(amounts) and amount == amounts[place + 1] - amounts[place + 2]
        is_sum = place > 1 and amount == amounts[place - 1] + amounts[place - 2]
        values[index] = (
            amount / max(largest, 1),
            1 / (1 + ranks[amount]),
            math.log(min(counts[amount], 8)),
            is_difference,
            is_sum,
        )
    return values


def page_features(page: Page) -> Features:
    count = len(page.words)
    values = np.zeros((count, FEATURE_SIZE), np.float32)
    neighbours = np.full((count, NEIGHBOUR_COUNT), -1)
    if count:
        values[:, :SHAPE_SIZE] = [_shape(word[:60]) for word in page.words]
        values[:, SHAPE_SIZE : SHAPE_SIZE + _NUMBER_SIZE] = _amounts(page.words)
        neighbours[1:, 0], neighbours[:-1, 1] = np.arange(count - 1), np.arange(1, count)
    if page.boxes is None or not count:
        return Features(np.zeros((count, 4), np.int64), values, neighbours)

    # Rounding, off the points where whole pixels fall, makes every unit give the same numbers.
    on_page = np.floor(np.array(page.boxes) / ([page.width, page.height] * 2) * 8191 + 0.37).astype(np.float32) / 8191
    low, high = on_page[:, :2].min(0), on_page[:, 2:].max(0)
    extent = np.maximum(high - low, 0.25)
    in_text = (on_page - np.tile((low + high - extent) / 2, 2)) / np.tile(extent, 2)
    boxes = in_text_units(page.words, on_page)
    nearest, aligned = _survey(boxes)
    neighbours[:, 2:6] = nearest
    run_values, neighbours[:, 6], neighbours[:, 7] = _runs(boxes, in_text)

    left, top, right, bottom = boxes.T
    letters = np.array([max(len(word), 1) for word in page.words])
    own = [
        in_text[:, 0], in_text[:, 2], in_text[:, 1], on_page[:, 1], on_page[:, 0],
        np.exp(-(top - top.min()) / 3), np.exp(-(bottom.max() - bottom) / 3),
        np.log(bottom - top + 0.05).clip(-1.5, 1.5), np.log((right - left + 0.05) * 2 / letters).clip(-1.5, 1.5),
        neighbours[:, 0] == neighbours[:, 2], neighbours[:, 1] == neighbours[:, 3],
        neighbours[:, 0] == neighbours[:, 4], neighbours[:, 1] == neighbours[:, 5],
        *np.log1p(aligned.clip(max=20)).T / 2,
    ]  # fmt: skip
    values[:, SHAPE_SIZE + _NUMBER_SIZE :] = np.concatenate(
        [_relations(boxes, neighbours[:, :6]), np.stack(own + run_values, 1)], 1
    )
    return Features((60 + in_text * 880).round().astype(np.int64), values, neighbours)


def in_text_units(words: Sequence[str], boxes: np.ndarray) -> np.ndarray:
    """Boxes in units of two characters across and one word's height down, which are about the same length."""
    sizes = boxes[:, 2:] - boxes[:, :2]
    sizes[:, 0] *= [2 / max(len(word), 1) for word in words]
    # The floor keeps boxes without an area from making the page endless.
    unit = np.maximum(np.median(sizes, 0), np.maximum(np.abs(boxes).reshape(-1, 2).max(0) / 5000, 1e-12))
    return boxes / np.tile(unit, 2)


def _survey(boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The nearest word to the left, right, above and below; and how many share its left edge, right edge and line."""
    nearest, aligned = np.empty((len(boxes), 4), np.int64), np.empty((len(boxes), 3), np.float32)
    downwards = np.argsort(boxes[:, 1] + boxes[:, 3], kind="stable")
    # A block of words meets only the blocks above and below it, so time grows in line with the page.
    for start in range(0, len(boxes), _BLOCK):
        rows, others = downwards[start : start + _BLOCK], downwards[max(0, start - _BLOCK) : start + 2 * _BLOCK]
        left, top, right, bottom = boxes[rows].T[:, :, None]
        other_left, other_top, other_right, other_bottom = np.ascontiguousarray(boxes[others].T)
        down = (other_top + other_bottom) / 2 - (top + bottom) / 2
        distance = np.abs(down)
        same_line = distance < 0.6
        across = other_left - left
        apart = np.maximum(np.maximum(other_left - right, left - other_right), 0)
        sideways = np.abs(across)
        along_line = np.where(same_line, sideways, 1e9)
        along_column = np.where(same_line | (apart > 1), 1e9, distance + apart + 0.02 * sideways)
        directions = [
            (along_line, across < 0),
            (along_line, across > 0),
            (along_column, down < 0),
            (along_column, down > 0),
        ]
        for direction, (cost, side) in enumerate(directions):
            cost = np.where(side, cost, 1e9)
            best = cost.argmin(1)
            nearest[rows, direction] = np.where(cost[np.arange(len(rows)), best] < 1e9, others[best], -1)
        near = distance < 12
        for kind, shared in enumerate([near & (sideways < 0.4), near & (np.abs(other_right - right) < 0.4), same_line]):
            aligned[rows, kind] = np.count_nonzero(shared, axis=1) - 1
    return nearest, aligned


def _relations(boxes: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    left, top, right, bottom = boxes.T[:, :, None]
    other_left, other_top, other_right, other_bottom = boxes[neighbours].transpose(2, 0, 1)
    down = (other_top + other_bottom - top - bottom) / 2
    gap = np.maximum(other_left - right, left - other_right)
    relations = [
        np.ones_like(gap),
        np.arcsinh(2 * gap) / 2,
        np.arcsinh(2 * down) / 2,
        np.arcsinh(other_left - left) / 2,
        np.exp(-np.abs(other_left - left)),
        np.exp(-np.abs(other_right - right)),
        np.exp(-2 * np.square(down)),
        np.log((other_bottom - other_top + 0.05) / (bottom - top + 0.05)).clip(-1, 1),
    ]
    return (np.stack(relations, 2) * (neighbours >= 0)[..., None]).reshape(len(boxes), -1)


def _runs(boxes: np.ndarray, in_text: np.ndarray) -> tuple[list[np.ndarray], np.ndarray, np.ndarray]:
    """Describe each word's run: the words that follow each other closely on its line. Also its first and last."""
    left, top, right, bottom = boxes.T
    middle = (top + bottom) / 2
    breaks = np.r_[True, (np.abs(np.diff(middle)) > 0.7) | (left[1:] - right[:-1] > 1.6) | (left[1:] < left[:-1])]
    starts = np.flatnonzero(breaks)
    run = np.cumsum(breaks) - 1
    first, last = starts[run], np.r_[starts[1:] - 1, len(boxes) - 1][run]
    values = [breaks, np.log(last - first + 1) / 2, in_text[last, 2] - in_text[first, 0]]
    values.append(np.exp(-10 * np.abs(in_text[last, 2] + in_text[first, 0] - 1)))
    values.append(np.arcsinh(right[last] - right[last[np.maximum(first - 1, 0)]]) / 2)
    for other in (np.maximum(first - 1, 0), np.minimum(last + 1, len(boxes) - 1)):
        values.append(np.arcsinh(left[first] - left[first[other]]) / 2)
        values.append(np.exp(-np.abs(left[first] + right[last] - left[first[other]] - right[last[other]]) / 2))
    return values, first, last
