"""Pairs the file names in a label file with documents."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from laser_hf.errors import InputError
from laser_hf.reading.sources import SCAN_SUFFIXES


def _parts(name: str) -> list[str]:
    return [part for part in re.split(r"[/\\]", unicodedata.normalize("NFC", name.strip())) if part not in ("", ".")]


def _spellings(parts: list[str]) -> Iterator[str]:
    """From the strictest to the loosest. Label Studio turns spaces into underscores, and drops brackets."""
    name = "/".join(parts)
    stem, dot, suffix = name.casefold().rpartition(".")
    stem = stem if dot + suffix in SCAN_SUFFIXES else name.casefold()
    yield from (name, name.casefold(), stem, re.sub(r"[^\w./-]", "", stem.replace(" ", "_")))


def pair_names(names: Iterable[str], documents: Sequence[str]) -> dict[str, int]:
    """For each name that means a document, that document's index. A name may lack its folders or its extension."""
    index: dict[tuple[int, str], list[int]] = defaultdict(list)
    for number, parts in enumerate(map(_parts, documents)):
        for first in range(len(parts)):
            for key in enumerate(_spellings(parts[first:])):
                index[key].append(number)
    paired: dict[str, int] = {}
    for name in names:
        parts = _parts(name)
        keys = (key for first in range(len(parts)) for key in enumerate(_spellings(parts[first:])))
        meant = next((index[key] for key in keys if key in index), [])
        exact = [number for number in meant if _parts(documents[number]) == parts]
        match exact or meant:
            case [number]:
                paired[name] = number
            case [one, other, *_]:
                raise InputError(
                    f"The name {name!r} fits both {documents[one]} and {documents[other]}. Write more of its path."
                )
    owners: dict[int, str] = {}
    for name, number in paired.items():
        if (other_name := owners.setdefault(number, name)) != name:
            raise InputError(f"The labels name {documents[number]} twice, as {other_name!r} and as {name!r}. Keep one.")
    return paired
