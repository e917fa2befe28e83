"""Reads a date as it is printed or typed."""

import re
from collections.abc import Iterable
from datetime import date, timedelta
from functools import cache, lru_cache
from typing import Any

LANGUAGES = ("en", "de", "fr", "es", "it", "pt", "nl", "pl", "cs", "sv", "da", "nb", "fi", "tr", "id", "ms", "ro", "ru")
_MARK = r"\s?([/.\-])\s?"
_NUMERIC = re.compile(rf"(?<!\d)(\d{{4}}|\d\d?){_MARK}(\d\d?){_MARK}(\d{{4}}|\d\d?)(?!\d)")
_EAST_ASIAN = re.compile(r"(\d{4})\s?[年년]\s?(\d\d?)\s?[月월]\s?(\d\d?)\s?[日일]")
_COMPACT = re.compile(r"^\W*((?:19|20)\d\d)(\d\d)(\d\d)\W*$")
_DAY, _MONTH, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|º)?", r"(?P<month>[^\W\d_]{3,12})", r"(?P<year>\d{4}|\d\d)"
_GAP = r"[\s.,/'-]{0,4}(?:(?:de|of) )?"
_NAMED = [
    re.compile(rf"(?<!\d){pattern}(?![\d:])", re.IGNORECASE)
    for pattern in (
        _DAY + _GAP + _MONTH + _GAP + _YEAR,
        _MONTH + _GAP + _DAY + r"[\s.,/'-]{1,4}" + _YEAR,
        r"(?P<year>\d{4})" + _GAP + _MONTH + _GAP + _DAY,
    )
]


def date_readings(text: str) -> list[date]:
    """The first date in `text`. One such as 03/04/2020 has two readings, and the one with the day first comes first."""
    if match := _EAST_ASIAN.search(text) or _COMPACT.search(text):
        return _valid([match.groups()])
    for match in _NUMERIC.finditer(text):
        first, mark, second, _, third = match.groups()
        if len(first) == 4:
            readings = _valid([(first, second, third)])
        else:
            readings = _valid([(third, second, first), (third, first, second)]) if len(third) > 1 else []
        if readings:
            # Those who put the month first do not write dots.
            return readings[:1] if mark == "." else readings
    for pattern in _NAMED:
        for match in pattern.finditer(text):
            if month := _month_number(match["month"].lower()):
                return _valid([(match["year"], month, match["day"])])
    return []


def parse_date(text: str, day_first: bool | None) -> date | None:
    """None also for a date that reads two ways, if `day_first` does not say which."""
    readings = date_readings(text)
    if len(readings) == 2:
        return None if day_first is None else readings[not day_first]
    return readings[0] if readings else None


def from_day_number(text: str) -> str | None:
    """The ISO date for a spreadsheet's count of days, which a cell shows once it has lost its format."""
    return (date(1899, 12, 30) + timedelta(int(text))).isoformat() if re.fullmatch(r"[2-6]\d{4}", text) else None


def day_comes_first(texts: Iterable[str]) -> bool | None:
    """What most of the dates that can be read only one way say."""
    balance = 0
    for text in texts:
        for first, mark, second, other_mark, third in _NUMERIC.findall(text):
            if len(first) < 4 and len(third) > 1 and mark == other_mark != ".":
                balance += len(_valid([(third, second, first)])) - len(_valid([(third, first, second)]))
    return balance > 0 if balance else None


def is_only_a_date(text: str) -> bool:
    digits = sum(map(str.isdigit, re.sub(r"\d\d?:\d\d(:\d\d)?", "", text)))
    has_form = _NUMERIC.match(text.lstrip("( ")) or _EAST_ASIAN.match(text) or any(p.search(text) for p in _NAMED)
    return bool(has_form) and digits <= 8 and len(text) <= 32 and bool(date_readings(text))


def _valid(readings: Iterable[Iterable[str | int]]) -> list[date]:
    dates = []
    for year, month, day in (map(int, reading) for reading in readings):
        try:
            # As POSIX reads a year of two digits.
            found = date(year if year > 99 else year + (1900 if year >= 69 else 2000), month, day)
        except ValueError:
            continue
        if found not in dates and 1800 < found.year < 2200:
            dates.append(found)
    return dates


@cache
def _locales() -> list[Any]:
    from dateparser.languages.loader import default_loader  # Slow to import, and most dates are numeric.

    return [locale.info for locale in default_loader.get_locales(languages=list(LANGUAGES), use_given_order=True)]


@lru_cache(maxsize=4096)
def _month_number(name: str) -> int | None:
    months = "january february march april may june july august september october november december"
    for locale in _locales():
        for number, month in enumerate(months.split(), 1):
            if name in locale[month]:
                return number
    return None
