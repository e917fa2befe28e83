"""The training samples and test sets of the benchmarks."""

import json
import random
from functools import cache
from itertools import groupby
from pathlib import Path

from laser_hf import Entity, Page, read_labelled
from laser_hf.datasets.files import cord_pages, funsd_pages, sroie_values
from laser_hf.labels import LabelledDocument

# The same receipts as seven training images, though not all the same bytes.
SROIE_LEAKS = {
    "X51006328937",
    "X51006328967",
    "X51006329388",
    "X51006401853",
    "X51009008095",
    "X51009453729",
    "X51009568881",
}


@cache
def all_pages(data: Path, name: str, split: str) -> list[Page]:
    if name == "mit_movie":
        return _sentences(data / name / f"eng{split}.bio")
    return list({"funsd": funsd_pages, "cord": cord_pages}[name](data / name, split))


def few_pages(data: Path, name: str, shots: int, sample: int) -> list[Page]:
    """FUNSD's are the LASER authors' own. For MIT Movie, `shots` is the examples of each type."""
    pages = all_pages(data, name, "train")
    if name == "funsd" and shots < len(pages):
        chosen = json.loads((data / "funsd/few_shot_pages.json").read_bytes())[str(shots)][str(sample)]
        return [page for page in pages if page.id in map(str, chosen)]
    shuffled = random.Random(sample).sample(pages, len(pages))
    if name != "mit_movie":
        return shuffled[:shots]
    kept: list[Page] = []
    for label in sorted({entity.label for page in pages for entity in page.entities}):
        kept += [
            page for page in shuffled if page not in kept and any(entity.label == label for entity in page.entities)
        ][:shots]
    return kept


def write_pages(path: Path, pages: list[Page]) -> Path:
    path.write_text("".join(f"{json.dumps(page.to_dict())}\n" for page in pages))
    return path


def _sentences(path: Path) -> list[Page]:
    pages = []
    for is_sentence, lines in groupby(path.read_text().splitlines(), bool):
        if is_sentence:
            tags, words = zip(*map(str.split, lines), strict=True)
            spans: list[tuple[str, list[int]]] = []
            for index, tag in enumerate(tags):
                if tag.startswith("B-"):
                    spans.append((tag[2:].lower().replace("_", " "), [index]))
                elif tag != "O":
                    spans[-1][1].append(index)
            pages.append(Page(list(words), entities=[Entity(label, tuple(indices)) for label, indices in spans]))
    return pages


def receipts(
    data: Path, split: str, count: int | None = None, draw: int = 0, *, rest: bool = False
) -> list[LabelledDocument]:
    """SROIE from its images and typed values: all of a split, a draw of `count`, or the `rest` beside that draw."""
    values = {
        image: row
        for image, row in sroie_values(data / "sroie", split).items()
        if split == "train" or image.stem not in SROIE_LEAKS
    }
    drawn = set(random.Random(draw).sample(list(values), count or len(values)))
    chosen = [image for image in values if (image in drawn) != rest]
    return read_labelled(chosen, {image.name: values[image] for image in chosen}).documents
