"""Accuracy from images alone: FUNSD's scans, and SROIE with its table of typed values."""

from pathlib import Path

from benchmarks.runs import Result, kept, parse_options, publish, spread, trained
from benchmarks.samples import all_pages, few_pages, receipts
from laser_hf import Extractor, Reader, evaluate, iter_sources
from laser_hf.labels import LabelledDocument, ValueFormat, letters_and_digits
from laser_hf.labels.matching import find_places
from laser_hf.scoring import EntityCounts

FIELDS = ("company", "date", "address", "total")


def funsd_scans(data: Path, sample: int) -> Result:
    """An entity is right if its label and its letters and digits are."""
    extractor = Extractor(*trained(f"funsd-5-{sample}", few_pages(data, "funsd", 5, sample)))
    records = extractor.run(iter_sources(data / "funsd/testing_data/images"), Reader(cache=True))
    counts = EntityCounts()
    for record, page in zip(records, all_pages(data, "funsd", "test"), strict=True):
        counts.add(
            [(entity["label"], letters_and_digits(entity["text"])) for entity in record["entities"]],
            [(entity.label, letters_and_digits(page.text_of(entity.word_indices))) for entity in page.entities],
        )
    return counts.scores()


def sroie_extractor(data: Path, count: int, draw: int) -> Extractor:
    pages = [page for truth in receipts(data, "train", count, draw) for page in truth.document.pages]
    return Extractor(*trained(f"sroie-{count}-{draw}", pages))


def sroie(data: Path, count: int, draw: int) -> Result:
    test = {truth.document.name: truth for truth in receipts(data, "test")}
    report = evaluate(sroie_extractor(data, count, draw), [*test.values()])
    misread = sum(not _was_read(test[mistake["document"]], mistake["label"]) for mistake in report["mistakes"])
    by_field = {label: scores["accuracy"] for label, scores in report["fields"].items()}
    return {
        "accuracy": report["accuracy"],
        "ocr_share": misread / len(report["mistakes"]),
        "documents": len(test),
    } | by_field


def _was_read(truth: LabelledDocument, label: str) -> bool:
    """Whether any run of the OCR's words would have been right."""
    typed, typed_as = (truth.typed or {})[label]
    [page] = truth.document.pages
    printed_as = ValueFormat(typed_as.kind).on([page])
    places = find_places([page], typed, typed_as, printed_as)
    return any(
        typed_as.kind != "text" or typed_as.key(page.text_of(words)) == typed_as.key(typed) for _, words in places
    )


if __name__ == "__main__":
    options = parse_options(__doc__, ["funsd", "sroie"])
    data = options.data
    if "funsd" in options.only:
        runs = [kept(f"funsd-scans-{sample}", lambda sample=sample: funsd_scans(data, sample)) for sample in (1, 2, 3)]
        cells = (spread(runs, key) for key in ("precision", "recall", "f1"))
        publish(
            "funsd-scans",
            [("Training pages", "Samples", "Precision", "Recall", "F1"), (5, sum(map(bool, runs)), *cells)],
        )
    if "sroie" in options.only:
        rows = []
        for count, draws in [(5, 3), (50, 1), (626, 1)]:
            runs = [
                kept(f"sroie-{count}-{draw}", lambda count=count, draw=draw: sroie(data, count, draw))
                for draw in range(1, draws + 1)
            ]
            rows.append(
                (count, sum(map(bool, runs)), *(spread(runs, key) for key in ("accuracy", *FIELDS, "ocr_share")))
            )
        publish("sroie", [("Receipts", "Draws", "Fields right", *FIELDS, "OCR's share of the mistakes"), *rows])
