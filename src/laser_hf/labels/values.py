"""What kind of value a label holds, and the one rule by which a field is right."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal, Self

from laser_hf.labels.amounts import decimal_mark_of, is_only_an_amount, looks_like_money, parse_amount
from laser_hf.labels.dates import date_readings, day_comes_first, is_only_a_date, parse_date
from laser_hf.page import Page


def letters_and_digits(text: str) -> str:
    if text.isascii():
        return "".join(filter(str.isalnum, text)).lower()
    # Marks are parts of letters in many scripts.
    return "".join(c for c in unicodedata.normalize("NFKC", text).casefold() if unicodedata.category(c)[0] in "LNM")


@dataclass(frozen=True, slots=True)
class ValueFormat:
    kind: Literal["text", "date", "amount"] = "text"
    day_first: bool | None = None
    decimal_mark: str | None = None

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        """The format of a column of values, from the values alone."""

        def most(test: Callable[[str], bool]) -> bool:
            return sum(map(test, texts)) > 0.7 * len(texts)

        if most(is_only_a_date):
            return cls("date", day_first=day_comes_first(texts))
        if most(is_only_an_amount) and sum(map(looks_like_money, texts)) >= 0.2 * len(texts):
            return cls("amount", decimal_mark=decimal_mark_of(texts))
        return cls()

    def on(self, pages: Iterable[Page]) -> Self:
        """This format in one document, whose own dates and amounts know best how it writes them."""
        words = (word for page in pages for word in page.words if not word.isalpha())
        match self.kind:
            case "date" if (day_first := day_comes_first(words)) is not None:
                return replace(self, day_first=day_first)
            case "amount":
                return replace(self, decimal_mark=decimal_mark_of(words))
        return self

    def value(self, text: str) -> str | None:
        """An ISO date or a plain decimal; None for other text, and for what does not parse."""
        match self.kind:
            case "date" if found := parse_date(text, self.day_first):
                return found.isoformat()
            case "amount" if (amount := parse_amount(text, self.decimal_mark)) is not None:
                return f"{amount:f}"
        return None

    def key(self, text: str) -> object:
        """Equal for two texts that hold the same value."""
        match self.kind:
            case "date" if readings := date_readings(text):
                return parse_date(text, self.day_first) or tuple(readings)
            case "amount" if (amount := parse_amount(text, self.decimal_mark)) is not None:
                return amount
        return letters_and_digits(text) or text.strip()

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def is_right(text: str, printed_as: ValueFormat, typed: str, typed_as: ValueFormat) -> bool:
    """Dates and amounts must have the same value; other text the same letters and digits, whatever their case."""
    if typed_as.kind == "date" and typed_as.day_first is None:
        typed_as = replace(typed_as, day_first=printed_as.day_first)
    return printed_as.key(text) == typed_as.key(typed)


def formats_from_pages(pages: Sequence[Page]) -> dict[str, ValueFormat]:
    """The date and amount formats of labelled pages: as their table of values said, or as their entities read."""
    texts = defaultdict(list)
    declared = {label: ValueFormat(**form) for page in pages for label, form in page.value_formats.items()}
    for page in pages:
        for entity in page.entities:
            texts[entity.label].append(page.text_of(entity.word_indices))
    formats = {label: ValueFormat.of(examples) for label, examples in texts.items() if label not in declared}
    formats = {label: form.on(pages) if form.day_first is None else form for label, form in formats.items()} | declared
    return {label: form for label, form in formats.items() if form.kind != "text"}
