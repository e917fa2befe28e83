"""Reads a Label Studio export, and finds the words under its regions."""

import json
import math
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from laser_hf.errors import InputError
from laser_hf.labels.table import read_text
from laser_hf.page import Page


@dataclass(frozen=True, slots=True)
class Region:
    label: str
    # Corners as fractions of the page as shown.
    outline: np.ndarray
    page_index: int = 0
    transcription: str | None = None
    # Our review page names the words of a page file, which has no picture to draw on.
    word_indices: tuple[int, ...] = ()

    @property
    def area(self) -> float:
        x, y = self.outline.T
        return abs(float(x @ np.roll(y, 1) - y @ np.roll(x, 1))) / 2


def read_export(path: Path) -> dict[str, list[Region]]:
    """The labelled regions of each task's file. Tasks that nobody finished are left out."""
    try:
        tasks = json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise InputError(f"{path} is not JSON: {error}.") from error
    regions = {}
    try:
        for task in tasks:
            finished = [annotation for annotation in task["annotations"] if not annotation.get("was_cancelled")]
            if finished:
                chosen = max(
                    reversed(finished), key=lambda one: (bool(one.get("ground_truth")), one.get("updated_at") or "")
                )
                if (name := _file_name(task)) in regions:
                    raise InputError(f"{path} has two labelled tasks for {name!r}. Keep one.")
                regions[name] = _regions(chosen["result"])
    except (KeyError, TypeError, AttributeError, IndexError, StopIteration) as error:
        raise InputError(f"{path} is not a Label Studio export in its full 'JSON' format ({error!r}).") from error
    return regions


def _file_name(task: dict[str, Any]) -> str:
    texts = [value for value in task["data"].values() if isinstance(value, str)]
    address = task["data"].get("ocr") or task["data"].get("image") or next(iter(texts or [task["file_upload"]]))
    if address.startswith("/data/upload/"):
        # An upload gets eight hexadecimal digits before its name.
        return re.sub(r"^[0-9a-f]{8}-", "", unquote(address.rpartition("/")[2]))
    if address.startswith("/data/") or "://" in address:
        return unquote(address.rpartition("?d=")[2].partition("?")[0])
    return address


def _regions(results: list[dict[str, Any]]) -> list[Region]:
    # A region's shape, label and text are separate results with one id.
    merged: dict[str, dict[str, Any]] = defaultdict(dict)
    for number, result in enumerate(results):
        merged[result.get("id", number)] |= result | result.get("value", {})
    regions = []
    for region in merged.values():
        labels = region.get("labels") or region.get("rectanglelabels") or region.get("polygonlabels")
        if labels and ("points" in region or "x" in region):
            text = " ".join(region["text"]) if region.get("text") else None
            regions.append(
                Region(
                    " ".join(labels[0].split()),
                    _outline(region),
                    region.get("item_index") or 0,
                    text,
                    tuple(region.get("word_indices", ())),
                )
            )
    return regions


def _outline(region: dict[str, Any]) -> np.ndarray:
    if "points" in region:
        return np.array(region["points"], float) / 100
    # The rectangle turns clockwise about its stored corner, in pixels: percentages differ between the two axes.
    size = np.array([region.get("original_width") or 1, region.get("original_height") or 1])
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * (region["width"], region["height"]) * size
    angle = math.radians(region.get("rotation") or 0)
    turn = np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]])
    return (corners @ turn / size + (region["x"], region["y"])) / 100


def words_under(regions: list[Region], page: Page, given_order: list[int] | None = None) -> list[tuple[int, ...]]:
    """For each region, the words whose middles it holds. Of nested regions, the smallest gets the word."""
    from matplotlib.path import Path as Polygon  # Slow to import.

    boxes = np.array([page.shown_box(box) for box in page.boxes or []]).reshape(-1, 2, 2)
    middles = boxes.mean(1) / np.maximum(page.shown_size, 1e-9)
    owners = np.full(len(page.words), -1)
    for number in sorted(range(len(regions)), key=lambda number: -regions[number].area):
        if named := regions[number].word_indices:
            owners[np.isin(given_order or range(len(owners)), named)] = number
        elif page.boxes:
            owners[Polygon(regions[number].outline).contains_points(middles)] = number
    return [tuple(np.flatnonzero(owners == number).tolist()) for number in range(len(regions))]
