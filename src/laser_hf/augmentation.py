"""Varies a labelled page in ways that leave its labels true."""

import random
import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from laser_hf.page import Page
from laser_hf.reading.order import reading_order


def augment(page: Page, draw: random.Random) -> Page:
    page = replace(page, words=_varied_words(page.words, draw))
    if page.boxes is None:
        return page
    page = replace(page, boxes=_varied_boxes(page, draw))
    if draw.random() < 0.3:
        # Scans come in our reading order, whatever the order of the labelled pages.
        page = gather_entities(page.select(reading_order(page.words, page.boxes or [])))
    return page


def gather_entities(page: Page) -> Page:
    """Move the words of each entity together, to where its first word stands."""
    scattered = [
        entity.word_indices
        for entity in page.entities
        if entity.word_indices[-1] - entity.word_indices[0] >= len(entity.word_indices)
    ]
    if not scattered:
        return page
    place = {index: indices[0] for indices in scattered for index in indices}
    return page.select(sorted(range(len(page.words)), key=lambda index: place.get(index, index)))


def _varied_words(words: list[str], draw: random.Random) -> list[str]:
    cases: list[Callable[[str], str]] = [str, str.upper, str.title]
    [case] = draw.choices(cases, [6, 1, 1])
    without_colons = draw.random() < 0.2
    # Other digits, so that no amount or date is learned by heart. A leading 0, 1 or 2 often carries meaning.
    digits = str.maketrans("3456789", "".join(draw.choices("123456789", k=7)))
    varied = [case(word).translate(digits) for word in words]
    return [re.sub(r"(?<=.):$", "", word) for word in varied] if without_colons else varied


def _varied_boxes(page: Page, draw: random.Random) -> list[tuple[float, float, float, float]]:
    noise = np.random.default_rng(draw.getrandbits(32))
    boxes = np.array(page.boxes) / ([page.width, page.height] * 2)
    letters = np.array([max(len(word), 1) for word in page.words])
    character, height = np.median((boxes[:, 2] - boxes[:, 0]) / letters), np.median(boxes[:, 3] - boxes[:, 1])
    # OCR engines differ in how tightly they draw a box.
    boxes += np.array([-1, -1, 1, 1]) * ([draw.uniform(-0.1, 0.2) * character, draw.uniform(-0.1, 0.15) * height] * 2)
    boxes += noise.normal(0, 0.04, boxes.shape) * ([2 * character, height] * 2)
    boxes[:, 2:] = np.maximum(boxes[:, 2:], boxes[:, :2])
    scale = np.array([draw.uniform(0.85, 1), draw.uniform(0.85, 1)])
    boxes = (boxes * np.tile(scale, 2) + np.tile((1 - scale) * noise.random(2), 2)).clip(0, 1)
    return [tuple(box) for box in (boxes * ([page.width, page.height] * 2)).tolist()]
