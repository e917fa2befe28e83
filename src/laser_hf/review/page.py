"""Chooses the fields to show, and writes them into the page with their pictures."""

import base64
import hashlib
import io
import json
import math
import os
import random
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import Any

from PIL import Image
from tqdm import tqdm

from laser_hf.errors import InputError
from laser_hf.hardware import core_count
from laser_hf.reading import page_picture
from laser_hf.reading.sources import SCAN_SUFFIXES, PathLike
from laser_hf.results import Record, read_records

PICTURE_PIXELS = 900_000
AUDIT_SHARE, FEWEST_AUDITED = 0.02, 5

type Item = dict[str, Any]


@dataclass
class ReviewSummary:
    doubtful: int
    audited: int
    without_picture: list[str] = field(default_factory=list)


def write_review(results: PathLike, output: PathLike, *, overwrite: bool = False) -> ReviewSummary:
    results, output = Path(results), Path(output)
    if output.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The name of the review page must end in .html, but is {output.name}.")
    if output.exists() and not overwrite:
        raise InputError(f"{output} exists. Give --overwrite to replace it.")
    records = list(read_records(results))
    digest = hashlib.sha256(results.read_bytes()).hexdigest()
    items = [item for number, record in enumerate(records) for item in _items(number, record)]
    doubtful = sorted((item for item in items if not item["accepted"]), key=lambda item: item["score"] or 0)
    accepted = [item for item in items if item["accepted"]]
    audited = random.Random(digest).sample(
        accepted, min(len(accepted), max(FEWEST_AUDITED, round(AUDIT_SHARE * len(accepted))))
    )
    for place, item in enumerate(doubtful + audited):
        item["place"] = place
    summary = ReviewSummary(len(doubtful), len(audited))
    data = {
        "id": digest[:16],
        "documents": [record["document"] for record in records],
        "errors": [[record["document"], record["error"]] for record in records if "error" in record],
        "labels": list(dict.fromkeys(item["label"] for item in items)),
        "marksEntities": any(not item["field"] for item in items),
        "items": items,
    }
    pages = sorted({(item["document"], item["page"]) for item in doubtful + audited})

    def picture(page: tuple[int, int]) -> str:
        name = records[page[0]]["document"]
        # Names are relative to where `extract` ran, which is often where the results lie.
        path = next((path for path in (Path(name), results.parent / name) if os.path.isfile(path)), None)  # noqa: PTH113
        try:
            if path is not None:
                return _picture_element(path, *page)
            if Path(name).suffix.lower() in SCAN_SUFFIXES:
                raise InputError("there is no such file here. Run this in the folder where `extract` ran.")
        except (InputError, IndexError) as error:
            summary.without_picture.append(f"{name}: {error}")
        return ""

    template, style, script = (
        files(__package__).joinpath(f"review.{kind}").read_text(encoding="utf-8") for kind in ("html", "css", "js")
    )
    output.absolute().parent.mkdir(parents=True, exist_ok=True)
    with (
        tempfile.TemporaryDirectory(prefix=".", dir=output.absolute().parent) as scratch,
        ThreadPoolExecutor(core_count()) as pool,
    ):
        with (draft := Path(scratch, output.name)).open("w", encoding="utf-8") as file:
            file.write(f"{template}<style>\n{style}</style>\n")
            file.writelines(
                tqdm(
                    pool.map(picture, pages, buffersize=16),
                    "Drawing",
                    len(pages),
                    unit="page",
                    leave=False,
                    disable=None,
                )
            )
            file.write(
                f'<script type="application/json" id="data">{json.dumps(data).replace("<", r"\u003c")}</script>\n'
            )
            file.write(f'<script type="module">\n{script}</script>\n')
        draft.replace(output)
    return summary


def _items(document: int, record: Record) -> list[Item]:
    """One for each field, found or not, and for each entity of the other labels."""
    fields = record.get("fields", {})
    others = [entity for entity in record.get("entities", []) if entity != fields.get(entity["label"])]
    return [
        {
            "document": document,
            "label": label,
            "field": label in fields,
            # A second entity of a label that has one value goes into no table.
            "spare": label in fields and entity != (fields[label] or {}),
            "text": entity.get("value") or entity.get("text", ""),
            "printed": entity.get("text", ""),
            "score": entity.get("score"),
            "accepted": entity.get("accepted", False),
            "page": entity.get("page", 1),
            "box": entity.get("box"),
            "words": entity.get("word_indices", []),
        }
        for label, entity in [
            *((label, entity or {}) for label, entity in fields.items()),
            *((entity["label"], entity) for entity in others),
        ]
    ]


def _picture_element(path: Path, document: int, number: int) -> str:
    """The browser decodes only the picture that it shows, since the others are plain text to it."""
    image, (width, height) = page_picture(path, number)
    scale = min(1.0, math.sqrt(PICTURE_PIXELS / (image.width * image.height)))
    size = (max(1, round(image.width * scale)), max(1, round(image.height * scale)))
    image.resize(size, Image.Resampling.BILINEAR, reducing_gap=2).save(
        encoded := io.BytesIO(), "JPEG", quality=45, optimize=True
    )
    attributes = f'id="picture-{document}-{number}" data-width="{width}" data-height="{height}"'
    return f'<script type="text/plain" {attributes}>{base64.b64encode(encoded.getvalue()).decode()}</script>\n'
