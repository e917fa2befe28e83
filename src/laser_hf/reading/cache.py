"""Keeps what was read from a file, so that OCR runs once for each content."""

import hashlib
import json
import os
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import platformdirs
from PIL import Image
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from laser_hf.page import Page


def cache_folder() -> Path:
    return Path(os.environ.get("LASER_HF_CACHE") or platformdirs.user_cache_dir("laser-hf")) / "ocr"


def entry_for(digest: str, engine: str) -> Path:
    return cache_folder() / f"{hashlib.sha256(f'{digest} {engine}'.encode()).hexdigest()}.safetensors"


def load_pages(entry: Path) -> list[Page] | None:
    try:
        with safe_open(entry, "numpy") as file:
            rows = json.loads(file.metadata()["pages"])
            arrays = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118 - not a dict
    except FileNotFoundError, SafetensorError:
        return None
    pages = []
    for index, row in enumerate(rows):
        page = replace(Page.from_dict(row), quarter_turns=row["quarter_turns"])
        if f"{index}.steps" in arrays:
            page.ocr_steps = np.split(arrays[f"{index}.steps"], arrays[f"{index}.ends"][:-1])
        if f"{index}.thumbnail" in arrays:
            page.thumbnail = Image.fromarray(arrays[f"{index}.thumbnail"])
        pages.append(page)
    return pages


def store_pages(entry: Path, pages: list[Page]) -> None:
    arrays = {}
    for index, page in enumerate(pages):
        if page.ocr_steps:
            arrays[f"{index}.steps"] = np.concatenate(page.ocr_steps)
            arrays[f"{index}.ends"] = np.cumsum([len(steps) for steps in page.ocr_steps])
        if page.thumbnail is not None:
            arrays[f"{index}.thumbnail"] = np.asarray(page.thumbnail)
    rows = [page.to_dict() | {"quarter_turns": page.quarter_turns} for page in pages]
    entry.parent.mkdir(parents=True, exist_ok=True)
    entry.parent.chmod(0o700)
    with tempfile.NamedTemporaryFile(dir=entry.parent, delete=False) as file:
        file.write(save(arrays, {"pages": json.dumps(rows)}))
    Path(file.name).replace(entry)
