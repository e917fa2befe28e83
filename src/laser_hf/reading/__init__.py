"""Files -> pages: images, PDFs, OCR and reading order."""

from laser_hf.reading.order import reading_order
from laser_hf.reading.reader import Document, Reader, engine_name, page_picture
from laser_hf.reading.sources import Source, iter_sources

__all__ = ["Document", "Reader", "Source", "engine_name", "iter_sources", "page_picture", "reading_order"]
