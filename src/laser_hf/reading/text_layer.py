"""The words that a PDF page holds as text."""

import math
import re
import statistics
import unicodedata

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as pdfium_c

from laser_hf.errors import Limit
from laser_hf.page import Page
from laser_hf.reading.words import word_spans

# PDFium marks a hyphen at the end of a line with one of these, and drops the line break.
_LINE_END_HYPHENS = "\x02\ufffe"
_LIGATURE = re.compile("[\ufb00-\ufb06]")
# A word as a language spells it: one case or a capital first, with a vowel early and no long run without one.
_SYLLABLES = re.compile(r"(?:[^aeiouyà-ÿ]{0,4}[aeiouyà-ÿ])+[^aeiouyà-ÿ]{0,4}")
_ODD = re.compile("[\x00-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd]")


def read_text_layer(source: pdfium.PdfPage) -> Page:
    """The page's words, upright, in the order in which the file draws them."""
    layer = source.get_textpage()
    try:
        handle = layer.raw
        count = layer.count_chars()
        text = layer.get_text_range(errors="replace")
        if len(text) != count:
            text = "".join(chr(pdfium_c.FPDFText_GetUnicode(handle, index)) for index in range(count))
        spans = [span for start, end in word_spans(text) for span in _hyphen_parts(text, start, end)]
        Limit.MAX_WORDS.check(len(spans))
        corners: list[float] = []
        rectangle = pdfium_c.FS_RECTF()
        for start, end in spans:
            for index in (start, end - 1):
                pdfium_c.FPDFText_GetLooseCharBox(handle, index, rectangle)
                corners += (rectangle.left, rectangle.bottom, rectangle.right, rectangle.top)
        angles = [pdfium_c.FPDFText_GetCharAngle(handle, start) for start, _ in spans[:: len(spans) // 25 + 1]]
    finally:
        layer.close()

    left, bottom, right, top = source.get_bbox()
    width, height = right - left, top - bottom
    points = (np.array(corners).reshape(-1, 4, 2) - (left, top)) * (1, -1)
    boxes = np.concatenate([points.min(1), points.max(1)], 1).clip(0, [width, height] * 2).round(2)
    # Text outside the crop box is not shown, and has no area left.
    shown = np.flatnonzero((boxes[:, 2] > boxes[:, 0]) & (boxes[:, 3] > boxes[:, 1])).tolist()
    page = Page(
        words=[_spelled(text[slice(*spans[index])]) for index in shown],
        boxes=[tuple(box) for box in boxes[shown].tolist()],
        width=width,
        height=height,
        quarter_turns=source.get_rotation() // 90,
    )
    return page.turned(statistics.mode(round(angle / (math.pi / 2)) % 4 for angle in angles or [0]))


def _hyphen_parts(text: str, start: int, end: int) -> list[tuple[int, int]]:
    for hyphen in _LINE_END_HYPHENS:
        if (place := text.find(hyphen, start, end - 1)) > start:
            return [(start, place + 1), (place + 1, end)]
    return [(start, end)]


def _spelled(word: str) -> str:
    if word[-1] in _LINE_END_HYPHENS:
        word = f"{word[:-1]}-"
    if word.isascii():
        return word
    word = word.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return _LIGATURE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), word)


def looks_like_language(words: list[str]) -> bool:
    """False sends the page to OCR for a second opinion, so a wrong False costs only time."""
    text = " ".join(words[:1000])
    if len(_ODD.findall(text)) > 0.02 * len(text):
        return False
    long_words = re.findall(r"[^\W\d_]{4,}", text)
    spelled = [
        word
        for word in long_words
        if (word[1:].islower() or word.isupper()) and len(word) < 40 and _SYLLABLES.fullmatch(word.lower())
    ]
    letters = "".join(long_words).lower()
    vowels = sum(map(letters.count, "aeiouäöüéèáíóú"))
    return len(letters) > 0.15 * len(text) and len(spelled) > 0.8 * len(long_words) and vowels > 0.29 * len(letters)
