"""Sets text on a page, and turns the page into words in an order that some tool might give."""

import re
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from laser_hf.layout_prior import Gap, Role, Trait
from laser_hf.page import Page
from laser_hf.reading.order import reading_order
from pretraining.wording import Wording


@dataclass(frozen=True)
class Font:
    size: float
    # A character's width, in units of `size`.
    pitch: float = 0.52
    fixed: bool = False
    capitals: bool = False
    leading: float = 1.2

    def width(self, text: str) -> float:
        if self.fixed:
            return len(text) * self.pitch * self.size
        wide = sum(map(str.isalpha if self.capitals else str.isupper, text))
        return (len(text) + 0.3 * wide - 0.45 * sum(map(text.count, "il.,:;()/- "))) * self.pitch * self.size


@dataclass(eq=False)
class Piece:
    """Text that a person would mark as one."""

    role: Role
    words: list[str] = field(default_factory=list)
    boxes: list[list[float]] = field(default_factory=list)
    # For each word, its line.
    lines: list[int] = field(default_factory=list)
    amount_from: int | None = None
    # Lines that are not one sentence, as in an address, which people mark as one piece or as several.
    is_block: bool = False
    key: Piece | None = None
    # Of its amount, if it has one.
    trait: Trait = Trait.NONE

    @property
    def right(self) -> float:
        return max(box[2] for box in self.boxes)

    @property
    def bottom(self) -> float:
        return max(box[3] for box in self.boxes)


class Sheet:
    def __init__(self, text: Wording, width: float) -> None:
        self.text, self.width = text, width
        self.pieces: list[Piece] = []
        # Some tools cut words at punctuation.
        self.cutting = text.choice([0, 0, 0.3, 0.7])

    def put(
        self, role: Role, text: str | list[str], x: float, y: float, font: Font,
        *, width: float = 1e9, align: float = 0.0, wrap_to: float | None = None, key: Piece | None = None,
        trait: Trait = Trait.NONE,
    ) -> Piece:  # fmt: skip
        """`align` is 0 to start at `x`, 0.5 to centre on it and 1 to end at it. A list is a block of lines."""
        piece = Piece(role, key=key, is_block=isinstance(text, list), trait=trait)
        lines: list[str] = []
        for paragraph in [text] if isinstance(text, str) else text:
            lines.append("")
            for word in (paragraph.upper() if font.capitals else paragraph).split():
                room = width + (x - wrap_to if wrap_to is not None and len(lines) > 1 else 0)
                if lines[-1] and font.width(f"{lines[-1]} {word}") > room:
                    lines.append("")
                lines[-1] = f"{lines[-1]} {word}".strip()
        for number, line in enumerate(lines):
            left = (wrap_to if number and wrap_to is not None else x) - align * font.width(line)
            top = y + number * font.leading * font.size
            for word in line.split():
                parts = re.findall(r"[^/\-$]*[/\-$]|[^/\-$]+", word) if self.text.chance(self.cutting) else [word]
                for part in parts:
                    piece.words.append(part)
                    piece.boxes.append([left, top, left := left + font.width(part), top + font.size])
                    piece.lines.append(number)
                left += font.width(" ")
        self.pieces.append(piece)
        return piece

    def join(self, key: Piece, amount: Piece) -> None:
        key.amount_from, key.trait = len(key.words), amount.trait
        key.words, key.boxes, key.lines = key.words + amount.words, key.boxes + amount.boxes, key.lines + amount.lines
        self.pieces.remove(amount)

    def finish(
        self, height: float, skew: float, read_by_ocr: float = 0.4
    ) -> tuple[Page, list[Role], list[Gap], list[Trait]]:
        text = self.text
        pieces = self._shuffled_pieces()
        places = [(piece, index) for piece in pieces for index in range(len(piece.words))]
        words = [self._misread(piece.words[index]) for piece, index in places]
        boxes = np.array([piece.boxes[index] for piece, index in places])
        noise = np.random.default_rng(text.getrandbits(32))
        sizes = boxes[:, 3:] - boxes[:, 1:2]
        boxes += noise.normal(0, text.uniform(0.01, 0.11), boxes.shape) * sizes
        boxes += np.array([-1, -1, 1, 1]) * text.uniform(-0.03, 0.14) * sizes
        boxes[:, 1::2] += np.array([-1, 1]) * text.uniform(-0.12, 0.1) * sizes
        slope = text.gauss(0, skew)
        boxes[:, 1::2] += slope * (boxes[:, :1] - self.width / 2)
        boxes[:, 0::2] -= slope * (boxes[:, 1:2] - height / 2)
        boxes[:, 2:] = np.maximum(boxes[:, 2:], boxes[:, :2] + 1)
        boxes -= np.tile(np.minimum(boxes[:, :2].min(0), 0), 2)
        order = reading_order(words, boxes, slope * text.chance(0.7)) if text.chance(read_by_ocr) else range(len(words))
        size = np.maximum(boxes[:, 2:].max(0), (self.width, height))
        page = Page(words, [tuple(box) for box in boxes.tolist()], *size.tolist()).select(order)
        places = [places[index] for index in order]
        traits = [piece.trait if index >= (piece.amount_from or 0) else Trait.NONE for piece, index in places]
        return (
            page,
            [piece.role for piece, _ in places],
            [Gap.BREAK, *(_gap(*pair) for pair in pairwise(places))],
            traits,
        )

    def _shuffled_pieces(self) -> list[Piece]:
        """As they were set; or as a person might list them, in several passes over the page."""
        text, pieces = self.text, self.pieces
        if text.chance(0.3):
            return pieces
        early, stray, jitter = text.uniform(0, 0.9), text.uniform(0, 0.2), text.choice([0.3, 1, 2, 4])

        def place(item: tuple[int, Piece]) -> float:
            index, piece = item
            if text.chance(stray):
                return text.uniform(-len(pieces), len(pieces))
            first_pass = len(piece.words) == 1 and text.chance(early)
            late = piece.role is Role.VALUE and jitter > 1 and text.chance(0.5)
            return index + text.gauss(0, jitter) + 3 * late - len(pieces) * first_pass

        return [piece for _, piece in sorted(enumerate(pieces), key=place)]

    def _misread(self, word: str) -> str:
        if len(word) < 3 or not self.text.chance(0.03):
            return word
        place = self.text.randrange(len(word))
        return word[:place] + self.text.choice(["", "l", "e", "I", "0", "n"]) + word[place + 1 :]


def _gap(before: tuple[Piece, int], after: tuple[Piece, int]) -> Gap:
    (earlier, earlier_index), (piece, index) = before, after
    if earlier is piece:
        if index == piece.amount_from:
            return Gap.SUM_TO_AMOUNT
        if piece.lines[index] == piece.lines[earlier_index]:
            return Gap.SPACE
        return Gap.NEXT_LINE_OF_BLOCK if piece.is_block else Gap.WRAP
    if piece.key is earlier:
        return Gap.KEY_TO_VALUE
    box, earlier_box = piece.boxes[index], earlier.boxes[earlier_index]
    return Gap.NEXT_CELL if abs(box[1] - earlier_box[1]) < (box[3] - box[1]) / 2 else Gap.BREAK
