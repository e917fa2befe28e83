"""Files and folders -> the documents in them, in order, without reading any yet."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PIL.Image import Image

from laser_hf.errors import InputError
from laser_hf.page import Page

SCAN_SUFFIXES = {".pdf", ".png", ".jpg", ".jpeg", ".webp", ".heic", ".heif", ".tif", ".tiff", ".bmp", ".gif"}
PAGE_FILE_SUFFIXES = {".jsonl", ".ndjson"}

type PathLike = str | os.PathLike[str]


@dataclass(frozen=True, slots=True)
class Source:
    """One document: a file, an image, a page, or the error that keeps it from being read."""

    name: str
    content: Path | Image | Page | Mapping[str, Any] | InputError


def iter_sources(paths: PathLike | Iterable[PathLike], ignore: Iterable[PathLike] = ()) -> Iterator[Source]:
    """The documents in these files and folders. Folders are searched in depth, by name; hidden files are left out."""
    given = [Path(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    for path in given:
        if not path.exists():
            raise InputError(f"{path}: there is no such file or folder.")
    seen = {os.path.abspath(path) for path in ignore}  # noqa: PTH100 - two links to one file are two documents
    for path in given:
        for file in _files_in(path) if path.is_dir() else [path]:
            if (key := os.path.abspath(file)) in seen:  # noqa: PTH100
                continue
            seen.add(key)
            if file.suffix.lower() in PAGE_FILE_SUFFIXES | {".json"}:
                yield from _page_file(file)
            else:
                yield Source(str(file), file)


def _files_in(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.name == "__MACOSX":
            continue
        if path.is_dir():
            if not (path.is_symlink() and folder.resolve().is_relative_to(path.resolve())):
                yield from _files_in(path)
        elif path.suffix.lower() in SCAN_SUFFIXES | PAGE_FILE_SUFFIXES:
            yield path


def _page_file(path: Path) -> Iterator[Source]:
    with path.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            place = f"{path}:{number}"
            try:
                text = line.decode("utf-8-sig")
            except UnicodeDecodeError:
                yield Source(place, InputError("The line is not UTF-8 text. Save the page file as UTF-8."))
                if number == 1:
                    return
                continue
            if not text.strip():
                continue
            try:
                row = json.loads(text)
            except (ValueError, RecursionError) as error:
                message = f"The line is not JSON ({error}). A page file has one whole page on each line."
                yield Source(place, InputError(message))
                if number == 1 and text.strip() in ("[", "{"):
                    return
                continue
            if not isinstance(row, dict):
                yield Source(place, InputError("The line is not one page. A page file has one {...} on each line."))
            else:
                yield Source(place if row.get("id") in (None, "") else str(row["id"]), row)
