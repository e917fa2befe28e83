"""Page and Entity, the one data model."""

import hashlib
import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import TYPE_CHECKING, Any, Self

from laser_hf.errors import InputError, Limit

if TYPE_CHECKING:
    import numpy as np
    from PIL.Image import Image

type Box = tuple[float, float, float, float]


@dataclass(frozen=True, slots=True)
class Entity:
    label: str
    word_indices: tuple[int, ...]


@dataclass(slots=True)
class Page:
    """Words in reading order, with boxes in the units of `width` and `height`, from the top left.

    Boxes, size and image describe the page turned upright. `shown_box` gives a box as a viewer shows the file.
    """

    words: list[str]
    boxes: list[Box] | None = None
    width: float = 0.0
    height: float = 0.0
    id: str = ""
    entities: list[Entity] = field(default_factory=list)
    # Labels with one typed value a document. Their entities are the places where it may stand, and may overlap.
    typed_labels: list[str] = field(default_factory=list)
    # Labels that may be on the page without an entity to say so.
    unknown_labels: list[str] = field(default_factory=list)
    # For each typed label, how the documents print its values: the fields of a `ValueFormat`.
    value_formats: dict[str, dict[str, Any]] = field(default_factory=dict)
    # Counter-clockwise quarter turns that took the page as shown to upright.
    quarter_turns: int = 0
    # For each word, the recogniser's steps (see `reading.ocr`); empty for a word that no OCR read.
    ocr_steps: list[np.ndarray] | None = None
    # A small copy of the page, for the anomaly detector.
    thumbnail: Image | None = None

    @classmethod
    def from_dict(cls, row: Mapping[str, Any]) -> Self:
        """Check a page as users write it, and clip its boxes to the page."""
        if not isinstance(row, Mapping):
            raise InputError(f"A page must be an object with 'words' and 'boxes', but is {_brief(row)}.")
        words = _list(row, "words")
        Limit.MAX_WORDS.check(len(words))
        for index, word in enumerate(words):
            if not isinstance(word, str):
                raise InputError(f"Word {index} must be text in quotes, but is {_brief(word)}.")
        page = cls(words, id="" if row.get("id") is None else str(row["id"]))
        if row.get("boxes") is not None:
            boxes = _list(row, "boxes")
            if len(boxes) != len(words):
                raise InputError(f"The page has {len(words)} words but {len(boxes)} boxes; each word needs one box.")
            page.width, page.height = _size(row, "width"), _size(row, "height")
            page.boxes = [_clipped(box, index, page.width, page.height) for index, box in enumerate(boxes)]
        page.entities = [_entity(entity, len(words)) for entity in _list(row, "entities", required=False)]
        page.typed_labels = _list(row, "typed_labels", required=False)
        page.unknown_labels = _list(row, "unknown_labels", required=False)
        for form in _list(row, "value_formats", required=False):
            if not isinstance(form, Mapping) or form.keys() != {"label", "kind", "day_first", "decimal_mark"}:
                raise InputError(
                    f"A value format needs label, kind, day_first and decimal_mark, but is {_brief(form)}."
                )
            page.value_formats[form["label"]] = {key: value for key, value in form.items() if key != "label"}
        return page

    def to_dict(self) -> dict[str, Any]:
        """The page as a line of a page file, or a row of a data set."""
        return {
            "id": self.id,
            "width": self.width,
            "height": self.height,
            "words": self.words,
            "boxes": None if self.boxes is None else [list(box) for box in self.boxes],
            "entities": [{"label": e.label, "word_indices": list(e.word_indices)} for e in self.entities],
            "typed_labels": self.typed_labels,
            "unknown_labels": self.unknown_labels,
            "value_formats": [{"label": label, **form} for label, form in self.value_formats.items()],
        }

    def text_of(self, word_indices: Iterable[int]) -> str:
        return " ".join(self.words[index] for index in word_indices)

    def box_of(self, word_indices: Iterable[int]) -> Box | None:
        """The box around these words, as a viewer shows the page."""
        if self.boxes is None:
            return None
        x0, y0, x1, y1 = zip(*(self.boxes[index] for index in word_indices), strict=True)
        return self.shown_box((min(x0), min(y0), max(x1), max(y1)))

    def shown_box(self, box: Box) -> Box:
        return _turned(box, self.width, self.height, -self.quarter_turns)

    def turned(self, quarter_turns: int) -> Self:
        """The page after further counter-clockwise turns. Its boxes stay where they are on the page as shown."""
        if not quarter_turns % 4:
            return self
        width, height = (self.height, self.width) if quarter_turns % 2 else (self.width, self.height)
        boxes = self.boxes and [_turned(box, self.width, self.height, quarter_turns) for box in self.boxes]
        turns = (self.quarter_turns + quarter_turns) % 4
        return replace(self, boxes=boxes, width=width, height=height, quarter_turns=turns)

    @property
    def digest(self) -> str:
        """Tells this page from others without giving its text away."""
        return hashlib.sha256(
            json.dumps([self.words, self.boxes and [[*map(float, box)] for box in self.boxes]]).encode()
        ).hexdigest()

    @property
    def shown_size(self) -> tuple[float, float]:
        return (self.height, self.width) if self.quarter_turns % 2 else (self.width, self.height)

    def select(self, order: Sequence[int]) -> Self:
        """The page with only these words, in this order. An entity that loses a word is dropped."""
        place = {old: new for new, old in enumerate(order)}
        return replace(
            self,
            words=[self.words[index] for index in order],
            boxes=None if self.boxes is None else [self.boxes[index] for index in order],
            ocr_steps=None if self.ocr_steps is None else [self.ocr_steps[index] for index in order],
            entities=[
                Entity(entity.label, tuple(sorted(place[index] for index in entity.word_indices)))
                for entity in self.entities
                if all(index in place for index in entity.word_indices)
            ],
        )


def _turned(box: Box, width: float, height: float, quarter_turns: int) -> Box:
    for _ in range(quarter_turns % 4):
        box = (box[1], width - box[2], box[3], width - box[0])
        width, height = height, width
    return box


def _brief(value: object) -> str:
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."


def _list(row: Mapping[str, Any], key: str, *, required: bool = True) -> list[Any]:
    value = row.get(key)
    if value is None:
        if required:
            raise InputError(f"The page has no {key!r}; its keys are {_brief(list(row))}.")
        return []
    if isinstance(value, str | Mapping) or not isinstance(value, Iterable):
        raise InputError(f"{key!r} must be a list, but is {_brief(value)}.")
    return list(value)


def _is_number(value: Any) -> bool:
    # The abstract check is slow, and a page has thousands of plain numbers.
    return (type(value) in (int, float) or (isinstance(value, Real) and type(value) is not bool)) and (
        -math.inf < value < math.inf
    )


def _size(row: Mapping[str, Any], key: str) -> float:
    value: Any = row.get(key)
    if not _is_number(value) or value <= 0:
        raise InputError(f"A page with boxes needs a {key!r} above 0, in the boxes' units, but has {_brief(value)}.")
    return float(value)


def _clipped(box: Any, index: int, width: float, height: float) -> Box:
    corners = list(box) if isinstance(box, Iterable) else []
    if len(corners) != 4 or not all(map(_is_number, corners)):
        raise InputError(f"Box {index} must be four numbers [x0, y0, x1, y1], but is {_brief(box)}.")
    x0, y0, x1, y1 = map(float, corners)
    if 0 <= x0 <= x1 <= width and 0 <= y0 <= y1 <= height:
        return x0, y0, x1, y1
    x0, x1 = sorted(min(max(x, 0.0), width) for x in (x0, x1))
    y0, y1 = sorted(min(max(y, 0.0), height) for y in (y0, y1))
    return x0, y0, x1, y1


def _entity(entity: Any, word_count: int) -> Entity:
    label = entity.get("label") if isinstance(entity, Mapping) else None
    if not isinstance(label, str) or not label.strip() or entity.get("word_indices") is None:
        raise InputError(f"An entity needs a 'label' and 'word_indices', but is {_brief(entity)}.")
    indices = _list(entity, "word_indices")
    if not indices or not all(
        _is_number(index) and index == int(index) and 0 <= index < word_count for index in indices
    ):
        raise InputError(
            f"The {label!r} entity needs word_indices from 0 to {word_count - 1}, but has {_brief(indices)}."
        )
    return Entity(" ".join(label.split()), tuple(sorted({int(index) for index in indices})))
