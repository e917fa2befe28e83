"""Reads an amount of money as it is printed or typed."""

import re
from collections import Counter
from collections.abc import Iterable
from decimal import Decimal

from price_parser import Price

_NUMBER = re.compile(
    r"""(?<![\d.,]) (?:
        [1-9]\d{0,2} (?P<group>[ '’.,]) \d{3} (?:(?P=group)\d{3})* (?:(?!(?P=group))[.,]\d+)?   # 4.904,94
      | [1-9]\d? (?:,\d\d)+ ,\d{3} (?:\.\d+)?                                                   # 1,23,456.00
      | \d+ (?:[.,]\d+)?
      | (?<![^\W\d_]) [.,]\d\d                                                                  # .75, but not Rs.75
    ) (?![.,]?\d)
    | (?<=[^\W\d_]\.) \d[\d.,]*\d                                                               # Rs.1,200
    """,
    re.VERBOSE,
)
_CURRENCY = r"(?:[A-Z]{0,3}[$€£¥₹₩₺₽]|[A-Z]{2,3}|R[ps]\.?|Fr\.|kr\.?|zł|Kč|Euro)"
_ONLY_AMOUNT = re.compile(rf"[(\-−+ ]*{_CURRENCY}?[\-− ]*[.,]?\d[\d.,'’ ]*[\-–]? ?{_CURRENCY}?\)?")


def parse_amount(text: str, decimal_mark: str | None = None) -> Decimal | None:
    """The one number in `text`. `decimal_mark` decides only what else is open: whether 1.234 is above a thousand."""
    text = re.sub(r"(?<=\d) ?([.,]) ?(?=\d)", r"\1", " ".join(text.split()))
    numbers = list(_NUMBER.finditer(text))
    if len(numbers) != 1:
        return None
    [number] = numbers
    digits = re.sub("[ '’]", "", number[0])
    mark = None
    if last := re.search(r"([.,])(\d+)$", digits):
        could_group = re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", number[0]) is not None
        is_decimal = last[1] == decimal_mark if could_group else digits.count(last[1]) == 1
        mark = last[1] if is_decimal else {".": ",", ",": "."}[last[1]]
    amount = Price.fromstring(f"0{digits}" if digits[0] in ".," else digits, decimal_separator=mark).amount
    before, after = text[: number.start()], text[number.end() :]
    negative = (
        re.search(rf"(?<![\w-])(?:{_CURRENCY} ?)?[-−–] ?{_CURRENCY}? ?$", before)
        or re.fullmatch(rf"[-−] ?{_CURRENCY}?", after)
        or (before.startswith("(") and after.endswith(")"))
    )
    return -amount if amount and negative else amount


def decimal_mark_of(texts: Iterable[str]) -> str | None:
    """The mark that most of these numbers have before their last one or two digits."""
    marks = Counter(match[1] for text in texts if (match := re.search(r"^[^.,]*(?:[.,]\d{3})*([.,])\d\d?\D*$", text)))
    return marks.most_common(1)[0][0] if marks else None


def is_only_an_amount(text: str) -> bool:
    return _ONLY_AMOUNT.fullmatch(" ".join(text.split())) is not None and parse_amount(text) is not None


def looks_like_money(text: str) -> bool:
    """Unlike a count or a reference number."""
    return (
        is_only_an_amount(text) and re.search(r"[$€£¥₹₩₺₽]|\d[.,]\d\d?\D*$|(?<!\d)\d{1,3}[.,]\d{3}", text) is not None
    )
