"""Whether time grows in line with the input: each interface on an input, and on one ten times its size."""

import json
import tempfile
import time
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path

import typst

import laser_hf
from benchmarks.runs import parse_options, publish, trained
from benchmarks.samples import all_pages, few_pages, write_pages
from laser_hf import DocumentNerPipeline, Extractor, Page, iter_sources
from laser_hf.review import write_review
from laser_hf.samples import write_scans


def long_page(forms: list[Page], count: int) -> Page:
    """Forms one below the other."""
    placed = (
        (word, (left, top + 1000 * number, right, bottom + 1000 * number))
        for number, form in enumerate(cycle(forms))
        for word, (left, top, right, bottom) in zip(form.words, form.boxes, strict=True)
    )
    words, boxes = map(list, zip(*islice(placed, count), strict=True))
    return Page(words, boxes, 1000, max(box[3] for box in boxes))


def seconds(work: Callable[..., object], *arguments: object, **options: object) -> float:
    start = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - start


def measure(data: Path, folder: Path) -> list[tuple[object, ...]]:
    forms = all_pages(data, "funsd", "test")
    model, processor = trained("funsd-5-1", few_pages(data, "funsd", 5, 1))
    paper, paper_processor = laser_hf.new_model(forms, "paper")
    ner = DocumentNerPipeline(model=model, processor=processor)
    paper_ner = DocumentNerPipeline(model=paper, processor=paper_processor)
    receipt_model = trained("cord-5-1", few_pages(data, "cord", 5, 1))
    write_scans(folder / "scans", range(1))
    [scanned] = Extractor(model, processor).run(iter_sources(folder / "scans"))

    def pdf(count: int) -> float:
        (path := folder / "long.pdf").write_bytes(
            typst.compile(("#lorem(200) #pagebreak(weak: true)" * count).encode())
        )
        return seconds(ner, path)

    def labelled(count: int) -> list[laser_hf.labels.LabelledDocument]:
        pages = all_pages(data, "cord", "train")[:count]
        return laser_hf.read_labelled(write_pages(folder / "pages.jsonl", pages)).documents

    def review(count: int) -> float:
        (path := folder / "results.jsonl").write_text(f"{json.dumps(scanned)}\n" * count)
        return seconds(write_review, path, folder / "review.html", overwrite=True)

    timings: list[tuple[str, str, int, Callable[[int], float]]] = [
        ("Pipeline, one page", "words", 2000, lambda count: seconds(ner, long_page(forms, count), reorder=True)),
        ("Pipeline, digital PDF", "pages", 20, pdf),
        ("Pipeline, `paper` head", "words", 100, lambda count: seconds(paper_ner, long_page(forms, count))),
        ("`generate()`", "words", 500, lambda count: seconds(model.generate, **processor(long_page(forms, count)))),
        (
            "`generate()`, `paper` head",
            "words",
            20,
            lambda count: seconds(paper.eval().generate, **paper_processor(long_page(forms, count))),
        ),
        (
            "`evaluate`",
            "pages",
            50,
            lambda count: seconds(laser_hf.evaluate, Extractor(*receipt_model), labelled(count)),
        ),
        ("`calibrate`", "pages", 50, lambda count: seconds(laser_hf.calibrate, *receipt_model, labelled(count))),
        ("`review`", "scans", 50, review),
    ]
    return [
        (work, *(f"{count:,} {unit}: {timed(count):.2f} s" for count in (small, 10 * small)))
        for work, unit, small, timed in timings
    ]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        rows = measure(parse_options(__doc__).data, Path(scratch))
    publish("growth", [("Work", "Small", "Ten times as much"), *rows], "speed.md")
