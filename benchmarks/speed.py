"""Our speed beside the stock parts, in one run on the same pages. Run it on an idle machine."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch
from PIL import Image

from benchmarks.invoices import write_invoices
from benchmarks.runs import RUNS, parse_options, publish, trained
from benchmarks.samples import all_pages, few_pages, receipts, write_pages
from benchmarks.scans import sroie_extractor
from benchmarks.taggers import Tagger
from laser_hf import DocumentNerPipeline, Page, Reader, calibrate, iter_sources, load_model
from laser_hf.hardware import cpu_has_bf16, fast_dtype

ROUNDS = 3
COMMAND = [sys.executable, "-m", "laser_cli"]

type Row = tuple[str, ...]


def side_by_side(inputs: Sequence[Any], *ways: Callable[[list[Any]], object]) -> list[float]:
    """Seconds an input. After a warm-up the ways take turns, so that a slow minute costs all alike."""
    warm_up, timed = list(inputs[:2]), inputs[2:]
    totals = [0.0] * len(ways)
    for way in ways:
        way(warm_up)
    for first in range(ROUNDS):
        for number, way in enumerate(ways):
            start = time.perf_counter()
            way(list(timed[first::ROUNDS]))
            totals[number] += time.perf_counter() - start
    return [total / len(timed) for total in totals]


def row(work: str, ours: float, other: str, theirs: float) -> Row:
    return work, f"{1000 * ours:.0f} ms", other, f"{1000 * theirs:.0f} ms", f"{theirs / ours:.2f}"


def pipeline_of(name: str) -> DocumentNerPipeline:
    model, processor = load_model(RUNS / "models" / name)
    return DocumentNerPipeline(model=model, processor=processor)


def receipt_scans(data: Path) -> list[Path]:
    return sorted((data / "sroie/test/img").iterdir())[::7]


def words(data: Path, tagger: Tagger) -> list[Row]:
    def under_autocast(pages: list[dict[str, Any]]) -> object:
        with torch.autocast(tagger.device.type, torch.bfloat16):
            return [tagger(Page(**page)) for page in pages]

    rows = []
    for name, title in [("funsd", "forms"), ("cord", "receipts")]:
        pages = [
            {key: getattr(page, key) for key in ("words", "boxes", "width", "height")}
            for page in all_pages(data, name, "test")
        ]
        ways = [pipeline_of("funsd-5-1"), lambda pages: [tagger(Page(**page)) for page in pages], under_autocast]
        ours, *theirs = side_by_side(pages, *ways[: 2 + (fast_dtype(tagger.device) == torch.bfloat16)])
        others = zip(("fp32 tagger", "tagger under bf16 autocast"), theirs, strict=False)
        rows += [row(f"Words to entities, {title}", ours, *other) for other in others]
    return rows


def scans(data: Path, tagger: Tagger) -> list[Row]:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    from rapidocr import RapidOCR

    ocr = RapidOCR(params={"Global.log_level": "error"})

    def stock(paths: list[Path]) -> None:
        for path in paths:
            read = [word for line in ocr(path, return_word_box=True).word_results for word in line if word]
            corners = [torch.tensor(box, dtype=torch.float) for _, _, box in read]
            boxes = [(*box.amin(0).clamp(min=0).tolist(), *box.amax(0).tolist()) for box in corners]
            tagger(Page([text for text, _, _ in read], boxes, *Image.open(path).size))

    work = [
        ("receipts", "sroie-50-1", receipt_scans(data)),
        ("forms", "funsd-5-1", sorted((data / "funsd/testing_data/images").iterdir())[:26]),
    ]
    rows = []
    for title, model, images in work:
        ours, theirs = side_by_side(images, pipeline_of(model), stock)
        rows.append(row(f"Scan to fields, {title}", ours, "RapidOCR + fp32 tagger", theirs))
    return rows


def confidence(data: Path) -> Row:
    plain, calibrated = pipeline_of("sroie-50-1"), pipeline_of("sroie-50-1")
    calibrate(calibrated.model, calibrated.processor, receipts(data, "train", 60, draw=2))
    images = receipt_scans(data)
    # Both share one OCR, and the first to meet a picture's shape would pay for its kernels.
    plain(images)
    without, judged = side_by_side(images, plain, calibrated)
    return row("Receipt scans with confidence", judged, "ours without", without)


def pdfs(data: Path, tagger: Tagger) -> list[Row]:
    ner = pipeline_of("sroie-50-1")
    with tempfile.TemporaryDirectory() as folder:
        write_invoices(Path(folder, "pdfs"), range(62))
        given = {
            Path(document.name): [page.to_dict() for page in document.pages]
            for document in Reader().read_all(iter_sources(folder))
        }
        ours, from_words = side_by_side(
            [*given], ner, lambda paths: ner([page for path in paths for page in given[path]])
        )
    return [row("Digital PDF to fields", ours, "ours from its words", from_words)]


def measure(*arguments: object) -> tuple[float, float]:
    """A whole command's seconds, and its peak memory in GB."""
    start = time.perf_counter()
    process = subprocess.Popen([*COMMAND, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status and arguments != ("extrakt",):
        raise RuntimeError(f"laser-hf {arguments} failed")
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e9


def commands(data: Path, folder: Path) -> list[Row]:
    pages = write_pages(folder / "five.jsonl", few_pages(data, "funsd", 5, 1))
    rows = [
        (f"`laser-hf {argument}`", f"{statistics.median(measure(argument)[0] for _ in range(5)):.2f} s", "")
        for argument in ("--help", "extrakt")
    ]
    timed = {"`train`, 5 FUNSD pages": partial(measure, "train", pages, "-o", folder / "model")}
    images = sorted((data / "sroie").glob("*/img/*.jpg"))
    for count in (100, 1000) if cpu_has_bf16() else ():
        (linked := folder / str(count)).mkdir()
        for number in range(count):
            (linked / f"{number}.jpg").symlink_to(images[number * len(images) // count].absolute())
        timed[f"`extract`, {count} receipt scans"] = partial(
            measure, "extract", RUNS / "models/sroie-50-1", linked, "-o", folder / f"{count}.jsonl"
        )
    return rows + [(work, *("{:.0f} s|{:.2f} GB".format(*run()).split("|"))) for work, run in timed.items()]


if __name__ == "__main__":
    options = parse_options(__doc__, ["ratios", "commands"])
    trained("funsd-5-1", few_pages(options.data, "funsd", 5, 1))
    sroie_extractor(options.data, 50, 1)
    precision = "bf16" if cpu_has_bf16() else "fp32"
    if "commands" in options.only:
        with tempfile.TemporaryDirectory() as scratch:
            publish(
                f"commands-{precision}",
                [("Command", "Time", "Peak memory"), *commands(options.data, Path(scratch))],
                "speed.md",
            )
    if "ratios" in options.only:
        stock_tagger = Tagger("LayoutLM", ["header", "question", "answer"])
        measured = [line for part in (words, pdfs, scans) for line in part(options.data, stock_tagger)]
        measured.append(confidence(options.data))
        publish(
            f"ratios-{precision}", [("Work", "Ours", "Beside", "Its time", "Our speed over its"), *measured], "speed.md"
        )
