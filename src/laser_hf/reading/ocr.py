"""A picture of a page -> its words, upright and in reading order."""

import math
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np
from PIL import Image

from laser_hf.errors import Limit
from laser_hf.page import Box, Page
from laser_hf.reading.detection import find_lines, shrink
from laser_hf.reading.networks import LINE_HEIGHT, PIXELS_PER_STEP, networks
from laser_hf.reading.order import reading_order
from laser_hf.reading.words import word_spans

THUMBNAIL_SIDE = 128
# Lines are narrowed to this share of their width, which the recogniser reads as well and sooner.
SQUEEZE = 0.8
WIDEST_LINE = 3200
LEAST_CONFIDENCE = 0.5
SURE_ACCENT = 0.99
# A page that reads this well is upright. Another is tried upside down too.
UPRIGHT_CONFIDENCE = 0.95
# The share of a detected line's height that its letters fill.
LETTER_HEIGHT = 0.75
# A letter and a digit that are this many steps apart belong to two words.
WORD_GAP = 5
BEST, SECOND, SPACE = 0, 1, 5


@dataclass(slots=True)
class Line:
    frame: np.ndarray
    text: str
    # For each character, the one that came second, and the step that gave both.
    runners_up: list[str]
    places: np.ndarray
    steps: np.ndarray
    # The number of steps that the line's own width takes; the rest is padding.
    length: float

    @property
    def confidence(self) -> float:
        return float(self.steps[self.places, BEST].mean()) if self.text.strip() else 0.0


def read_picture(image: Image.Image, shown_size: tuple[float, float]) -> Page:
    """Read a grey image. Boxes are in the units of `shown_size`, the page's size as a viewer shows it."""
    picture, turns = np.asarray(image), 0
    frames = find_lines(picture)
    if _sideways(frames):
        picture, turns = np.ascontiguousarray(np.rot90(picture)), 1
        frames = find_lines(picture)
    lines = _read_lines(picture, frames)
    if _upside_down(picture, lines):
        picture, turns = np.ascontiguousarray(np.rot90(picture, 2)), turns + 2
        lines = _read_lines(picture, find_lines(picture))

    _drop_stray_accents(lines)
    width, height = shown_size[::-1] if turns % 2 else shown_size
    found = [word for line in lines if line.confidence >= LEAST_CONFIDENCE for word in _words(line)]
    Limit.MAX_WORDS.check(len(found))
    boxes = np.array([box for _, box, _ in found]).reshape(-1, 4) * (width / picture.shape[1])
    page = Page(
        words=[text for text, _, _ in found],
        boxes=[tuple(box) for box in boxes.clip(0, [width, height] * 2).round(2).tolist()],
        width=width,
        height=height,
        quarter_turns=turns,
        ocr_steps=[steps.astype(np.float16) for _, _, steps in found],
        thumbnail=Image.fromarray(shrink(picture, (THUMBNAIL_SIDE, THUMBNAIL_SIDE))),
    )
    long_lines = [line.frame[4] for line in lines if line.frame[2] > 5 * line.frame[3]]
    return page.select(reading_order(page.words, boxes, slope=math.tan(np.median(long_lines or [0]))))


def _drop_stray_accents(lines: list[Line]) -> None:
    """A speck above a letter looks like an accent. On a page that has no sure ones, it seldom is."""
    accented = [
        (line, index)
        for line in lines
        if not line.text.isascii()
        for index, character in enumerate(line.text)
        if not character.isascii() and unicodedata.normalize("NFD", character)[0].isascii()
    ]
    if all(line.steps[line.places[index], BEST] < SURE_ACCENT for line, index in accented):
        for line, index in accented:
            plain = line.runners_up[index]
            if plain.isascii() and plain.isalpha() and line.steps[line.places[index], SECOND] > 0.02:
                line.text = line.text[:index] + plain + line.text[index + 1 :]


def _sideways(frames: np.ndarray) -> bool:
    width, height = frames[:, 2], frames[:, 3]
    return bool(height[height > 2 * width].sum() > width[width > 2 * height].sum())


def _upside_down(picture: np.ndarray, lines: list[Line]) -> bool:
    longest = sorted(lines, key=lambda line: -line.length)[:12]
    upright = sum(line.confidence for line in longest)
    if upright >= UPRIGHT_CONFIDENCE * len(longest):
        return False
    turned = np.array([line.frame for line in longest])
    turned[:, 4] += math.pi
    return sum(line.confidence for line in _read_lines(picture, turned)) > upright + 0.03 * len(longest)


def _read_lines(picture: np.ndarray, frames: np.ndarray) -> list[Line]:
    # A line that runs down the margin is read along its length.
    frames = frames.copy()
    down = frames[:, 3] > 2 * frames[:, 2]
    frames[down] = frames[down][:, [0, 1, 3, 2, 4]] + (0, 0, 0, 0, math.pi / 2)
    crops = [_crop(picture, frame) for frame in frames]
    lines = []
    for frame, (_, width), (two_best, steps) in zip(
        frames, crops, networks()[1]([crop for crop, _ in crops]), strict=True
    ):
        # A space that loses narrowly to the blank still parts two words.
        characters = np.where((two_best[:, 0] == "") & (steps[:, SPACE] > 0.15), " ", two_best[:, 0])
        places = np.flatnonzero((characters != "") & (characters != np.r_[[""], characters[:-1]]))
        # The recogniser drops the wide space between a key and a number.
        for last, first in pairwise(places.tolist()):
            if first - last >= WORD_GAP and characters[last].isalpha() and characters[first].isdigit():
                characters[first - 1] = " "
                places = np.union1d(places, [first - 1])
        lines.append(
            Line(
                frame, "".join(characters[places]), two_best[places, 1].tolist(), places, steps, width / PIXELS_PER_STEP
            )
        )
    return lines


def _crop(picture: np.ndarray, frame: np.ndarray) -> tuple[np.ndarray, int]:
    """The line, level and at the recogniser's height, and its width before padding."""
    x, y, width, height, angle = frame
    cos, sin = math.cos(angle), math.sin(angle)
    squeezed = int(np.clip(SQUEEZE * LINE_HEIGHT * width / height, 24, WIDEST_LINE))
    # Large print is sampled finely and then averaged down, or thin strokes would vanish.
    detail = max(1, round(height / LINE_HEIGHT))
    size = (squeezed * detail, LINE_HEIGHT * detail)
    along, across = width / size[0], height / size[1]
    origin = (x - (width * cos - height * sin) / 2, y - (width * sin + height * cos) / 2)
    to_picture = np.array([[along * cos, -across * sin, origin[0]], [along * sin, across * cos, origin[1]]])
    flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
    line = cv2.warpAffine(picture, to_picture, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    if detail > 1:
        line = cv2.resize(line, (squeezed, LINE_HEIGHT), interpolation=cv2.INTER_AREA)
    # A slight blur joins the dots of a till printer and hides JPEG noise.
    line = cv2.GaussianBlur(line, (0, 0), 0.8)
    return cv2.copyMakeBorder(line, 0, 0, 0, -squeezed % 32, cv2.BORDER_CONSTANT, value=127), squeezed


def _words(line: Line) -> Iterator[tuple[str, Box, np.ndarray]]:
    x, y, width, height, angle = line.frame.tolist()
    cos, sin = math.cos(angle), math.sin(angle)
    places = line.places.tolist()
    pitch = (places[-1] - places[0]) / (len(places) - 1) if len(places) > 1 else line.length / 2
    half_character = min(pitch, LINE_HEIGHT / PIXELS_PER_STEP / 2) / 2
    for start, end in word_spans(line.text):
        first, last = places[start], places[end - 1]
        begins = max(0.0, (first + 0.5 - half_character) / line.length)
        ends = max(begins, min(1.0, (last + 0.5 + half_character) / line.length))
        offset, length = ((begins + ends) / 2 - 0.5) * width, (ends - begins) * width
        reach_x = (length * abs(cos) + LETTER_HEIGHT * height * abs(sin)) / 2
        reach_y = (length * abs(sin) + LETTER_HEIGHT * height * abs(cos)) / 2
        centre_x, centre_y = x + offset * cos, y + offset * sin
        box = (centre_x - reach_x, centre_y - reach_y, centre_x + reach_x, centre_y + reach_y)
        yield line.text[start:end], box, line.steps[max(0, first - 1) : last + 2]
