"""Labelled pages as `datasets` objects: your own documents, and FUNSD, CORD-Lv1 and SROIE."""

from laser_hf.datasets.builders import BUILDERS, export, load
from laser_hf.datasets.schema import FEATURES, from_documents, from_pages

__all__ = ["BUILDERS", "FEATURES", "export", "from_documents", "from_pages", "load"]
