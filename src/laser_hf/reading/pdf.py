"""PDF files -> pages: from the text layer where it is usable, and by OCR for the rest."""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as pdfium_c
from PIL import Image, ImageDraw
from rapidfuzz import fuzz

from laser_hf.errors import InputError, Limit
from laser_hf.page import Page
from laser_hf.reading.order import reading_order
from laser_hf.reading.text_layer import looks_like_language, read_text_layer

DOTS_PER_POINT = 200 / 72
LEAST_PIXELS, MOST_PIXELS = 1_000_000, 16_000_000
# A path of this many pieces may be lettering drawn as outlines; rules and boxes have few.
LETTERING_SEGMENTS = 24

# PDFium keeps global state and allows one thread at a time.
_pdfium = threading.RLock()


def read_pdf(path: Path) -> Iterator[Page]:
    with _opened(path) as document:
        with _pdfium:
            count = len(document)
        Limit.MAX_PAGES.check(count)
        for index in range(count):
            with _page(document, index) as page:
                yield _read_page(page)


def pdf_picture(path: Path, number: int) -> tuple[Image.Image, tuple[float, float]]:
    with _opened(path) as document, _page(document, number - 1) as page, _pdfium:
        return _render(page), page.get_size()


@contextmanager
def _opened(path: Path) -> Iterator[pdfium.PdfDocument]:
    try:
        with _pdfium:
            document = pdfium.PdfDocument(path)
            document.init_forms()
        try:
            yield document
        finally:
            with _pdfium:
                document.close()
    except pdfium.PdfiumError as error:
        if error.err_code == pdfium_c.FPDF_ERR_PASSWORD:
            raise InputError("The PDF is locked with a password. Save a copy without one.") from error
        raise InputError(f"The PDF is damaged or cut off: {error}") from error


@contextmanager
def _page(document: pdfium.PdfDocument, index: int) -> Iterator[pdfium.PdfPage]:
    with _pdfium:
        page = document[index]
        # What was typed into a form joins the text layer only once the page is flattened, in memory.
        if pdfium_c.FPDFPage_GetAnnotCount(page) and pdfium_c.FPDFPage_Flatten(page, 0) == pdfium_c.FLATTEN_SUCCESS:
            page.close()
            page = document[index]
    try:
        yield page
    finally:
        with _pdfium:
            page.close()


def _read_page(source: pdfium.PdfPage) -> Page:
    with _pdfium:
        page = read_text_layer(source)
        trusted = looks_like_language(page.words)
        picture = None if trusted and not _may_hide_words(source) else _render(source)
    if picture is not None:
        from laser_hf.reading.ocr import read_picture  # Digital PDFs never load the networks.

        if not trusted:
            scanned = read_picture(picture, page.shown_size)
            if not page.words or _contradicts(scanned, page):
                return scanned
        page = _with_pictured_words(page, picture)
    return page.select(reading_order(page.words, page.boxes or []))


def _may_hide_words(page: pdfium.PdfPage) -> bool:
    """Whether the page has pictures or outlines, and no invisible text that an earlier OCR laid over them."""
    pictured = False
    invisible = visible = 0
    pending = [pdfium_c.FPDFPage_GetObject(page, index) for index in range(pdfium_c.FPDFPage_CountObjects(page))]
    while pending:
        item = pending.pop()
        match pdfium_c.FPDFPageObj_GetType(item):
            case pdfium_c.FPDF_PAGEOBJ_TEXT:
                hidden = pdfium_c.FPDFTextObj_GetTextRenderMode(item) == pdfium_c.FPDF_TEXTRENDERMODE_INVISIBLE
                invisible, visible = invisible + hidden, visible + (not hidden)
            case pdfium_c.FPDF_PAGEOBJ_IMAGE:
                pictured = True
            case pdfium_c.FPDF_PAGEOBJ_PATH:
                pictured |= pdfium_c.FPDFPath_CountSegments(item) >= LETTERING_SEGMENTS
            case pdfium_c.FPDF_PAGEOBJ_FORM:
                count = pdfium_c.FPDFFormObj_CountObjects(item)
                pending += [pdfium_c.FPDFFormObj_GetObject(item, index) for index in range(count)]
    return pictured and invisible <= visible


def _render(page: pdfium.PdfPage) -> Image.Image:
    width, height = page.get_size()
    scale = max(DOTS_PER_POINT, math.sqrt(LEAST_PIXELS / (width * height)))
    # Each side is rounded up, hence the margin; the last bound is for a page like a ribbon.
    scale = min(scale, 0.99 * math.sqrt(MOST_PIXELS / (width * height)), 16_000 / max(width, height))
    bitmap = page.render(scale=scale, grayscale=True)
    picture = bitmap.to_pil().copy()
    bitmap.close()
    return picture


def _contradicts(scanned: Page, layer: Page) -> bool:
    """Whether OCR is sure of other text than the layer's. It is unsure of scripts that it does not know."""
    if not scanned.ocr_steps or np.mean([steps[:, 0].min() for steps in scanned.ocr_steps]) < 0.6:
        return not any(map(str.isalnum, "".join(layer.words)))
    return fuzz.token_sort_ratio(" ".join(scanned.words[:2000]), " ".join(layer.words[:2000])) < 60


def _with_pictured_words(page: Page, picture: Image.Image) -> Page:
    """Add the words that OCR finds once those of the text layer are painted out."""
    from laser_hf.reading.ocr import read_picture

    assert page.boxes is not None
    picture = picture.rotate(90 * page.quarter_turns, expand=True)
    scale = picture.width / page.width
    canvas = ImageDraw.Draw(picture)
    for left, top, right, bottom in page.boxes:
        canvas.rectangle((left * scale - 2, top * scale - 2, right * scale + 2, bottom * scale + 2), fill=255)
    extra = read_picture(picture, (page.width, page.height))
    if len(extra.words) > 5 * len(page.words):
        # A scan with a stamp or a page number on top: the scan decides which way is up.
        page = page.turned(extra.quarter_turns)
        page.thumbnail = extra.thumbnail
    else:
        extra = extra.turned(-extra.quarter_turns)
    page.ocr_steps = [np.zeros((0, 6), np.float16)] * len(page.words) + (extra.ocr_steps or [])
    page.words, page.boxes = page.words + extra.words, (page.boxes or []) + (extra.boxes or [])
    Limit.MAX_WORDS.check(len(page.words))
    return page
