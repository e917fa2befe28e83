"""Reads each public data set's own files into pages."""

import json
from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from laser_hf.errors import InputError
from laser_hf.labels import Labelled, read_labelled
from laser_hf.page import Page


def _files(folder: Path, pattern: str) -> list[Path]:
    if not (files := sorted(folder.glob(pattern))):
        raise InputError(f"{folder} has no files like {pattern}. See docs/data-sets.md for the folder's layout.")
    return files


def _page(name: str, size: tuple[int, int], segments: list[tuple[str | None, list[tuple[str, list[int]]]]]) -> Page:
    words: list[str] = []
    boxes, entities = [], []
    for label, segment in segments:
        start = len(words)
        for text, box in segment:
            if text.strip():
                words.append(text)
                boxes.append(box)
        if label is not None and len(words) > start:
            entities.append({"label": label, "word_indices": range(start, len(words))})
    return Page.from_dict(
        {"id": name, "width": size[0], "height": size[1], "words": words, "boxes": boxes, "entities": entities}
    )


def funsd_pages(folder: Path, split: str) -> Iterator[Page]:
    folder /= {"train": "training_data", "test": "testing_data"}[split]
    for path in _files(folder, "annotations/*.json"):
        with Image.open(folder / "images" / f"{path.stem}.png") as image:
            size = image.size
        segments = [
            (None if part["label"] == "other" else part["label"], [(w["text"], w["box"]) for w in part["words"]])
            for part in json.loads(path.read_bytes())["form"]
        ]
        yield _page(path.stem, size, segments)


def cord_pages(folder: Path, split: str) -> Iterator[Page]:
    for path in _files(folder / {"validation": "dev"}.get(split, split), "json/*.json"):
        receipt = json.loads(path.read_bytes())
        size = receipt["meta"]["image_size"]
        segments: list[tuple[str | None, list[tuple[str, list[int]]]]] = [
            # "sub_total.tax_price" is "sub" at the first level, as the LASER paper names it.
            (line["category"].split(".")[0].split("_")[0], [(w["text"], _around(w["quad"])) for w in line["words"]])
            for line in receipt["valid_line"]
        ]
        yield _page(path.stem, (size["width"], size["height"]), segments)


def _around(quad: dict[str, int]) -> list[int]:
    xs, ys = ([quad[f"{axis}{corner}"] for corner in "1234"] for axis in "xy")
    return [min(xs), min(ys), max(xs), max(ys)]


def sroie_values(folder: Path, split: str) -> dict[Path, dict[str, str]]:
    """Each receipt's image, and the values that were typed in from it."""
    return {
        image: json.loads((folder / split / "entities" / f"{image.stem}.txt").read_bytes())
        for image in _files(folder / split, "img/*.jpg")
    }


def sroie_documents(folder: Path, split: str) -> Labelled:
    values = sroie_values(folder, split)
    return read_labelled(values, {image.name: row for image, row in values.items()})
