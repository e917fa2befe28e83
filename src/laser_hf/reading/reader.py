"""Sources -> documents."""

import hashlib
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib.metadata import version
from itertools import batched
from pathlib import Path

from PIL.Image import Image

from laser_hf.errors import InputError, Limit
from laser_hf.hardware import core_count, cpu_has_bf16
from laser_hf.page import Page
from laser_hf.reading.cache import entry_for, load_pages, store_pages
from laser_hf.reading.extras import require_ocr
from laser_hf.reading.order import reading_order
from laser_hf.reading.sources import Source

# Raise this with any change to what a file reads as: it empties the cache and voids certificates.
READING_VERSION = 1
DOCUMENTS_PER_CORE = 8


@dataclass(slots=True)
class Document:
    name: str
    pages: list[Page] = field(default_factory=list)
    error: InputError | None = None
    # Whether the caller gave its words, and no file or image to read them from.
    is_page: bool = False
    # For a page that was put in reading order, the caller's index of each word.
    given_order: list[int] | None = None


@cache
def engine_name() -> str:
    """All that decides what a scan reads as."""
    require_ocr()
    precision = "bf16" if cpu_has_bf16() else "fp32"
    return f"reading {READING_VERSION}, rapidocr {version('rapidocr')}, {precision}"


class Reader:
    """Reads documents. `cache` keeps OCR results on disk; `reorder` puts the words of given pages in reading order."""

    def __init__(self, *, cache: bool = False, reorder: bool = False) -> None:
        self.cache, self.reorder = cache, reorder

    @cached_property
    def _pool(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(core_count())

    def read_batches(self, sources: Iterable[Source]) -> Iterator[list[Document]]:
        """The documents in order, a few at a time. One that cannot be read has an `error` and no pages."""
        for batch in batched(sources, DOCUMENTS_PER_CORE * core_count(), strict=False):
            has_scans = any(isinstance(source.content, Path | Image) for source in batch)
            yield list((self._pool.map if has_scans else map)(self.read, batch))

    def read_all(self, sources: Iterable[Source]) -> Iterator[Document]:
        for batch in self.read_batches(sources):
            yield from batch

    def read(self, source: Source) -> Document:
        document = Document(source.name)
        try:
            match source.content:
                case InputError() as error:
                    raise error
                case Path() as path:
                    self._read_file(path, document)
                case Image() as image:
                    require_ocr()
                    from laser_hf.reading.images import as_shown
                    from laser_hf.reading.ocr import read_picture

                    document.pages = [read_picture(*as_shown(image))]
                case given:
                    page = given if isinstance(given, Page) else Page.from_dict(given)
                    if self.reorder and page.boxes is not None:
                        document.given_order = reading_order(page.words, page.boxes)
                        page = page.select(document.given_order)
                    document.pages, document.is_page = [page], True
        except InputError as error:
            document.error = error
        return document

    def _read_file(self, path: Path, document: Document) -> None:
        try:
            size = path.stat().st_size
            Limit.MAX_FILE_MB.check(size / 1e6)
            if not size:
                raise InputError("The file is empty.")
            with path.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
        except OSError as error:
            raise InputError(f"The file cannot be opened: {error.strerror}.") from error
        entry = entry_for(digest, engine_name())
        pages = load_pages(entry) if self.cache else None
        if pages is None:
            pages = _read_pages(path)
            if self.cache and any(page.ocr_steps for page in pages):
                store_pages(entry, pages)
        for number, page in enumerate(pages, 1):
            page.id = document.name if len(pages) == 1 else f"{document.name}#{number}"
        document.pages = pages


def _is_pdf(path: Path) -> bool:
    with path.open("rb") as file:
        return b"%PDF-" in file.read(1024)


def _read_pages(path: Path) -> list[Page]:
    if _is_pdf(path):
        from laser_hf.reading.pdf import read_pdf

        return list(read_pdf(path))
    from laser_hf.reading.images import pictures
    from laser_hf.reading.ocr import read_picture

    return [read_picture(*picture) for picture in pictures(path)]


def page_picture(path: Path, number: int) -> tuple[Image, tuple[float, float]]:
    """Page `number` of a file in grey, as a viewer shows it, and its size in the units of its boxes."""
    require_ocr()
    if _is_pdf(path):
        from laser_hf.reading.pdf import pdf_picture

        return pdf_picture(path, number)
    from laser_hf.reading.images import pictures

    [picture] = pictures(path, only=number)
    return picture
