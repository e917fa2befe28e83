"""The one schema of every data set, and your own documents in it."""

import sys
from collections.abc import Iterable

from datasets import Dataset, Features, List, Value

from laser_hf.labels import read_labelled
from laser_hf.page import Page
from laser_hf.reading.sources import PathLike

_TEXT, _NUMBER = Value("string"), Value("float64")
FEATURES = Features(
    id=_TEXT,
    width=_NUMBER,
    height=_NUMBER,
    words=List(_TEXT),
    boxes=List(List(_NUMBER)),
    entities=List({"label": _TEXT, "word_indices": List(Value("int32"))}),
    typed_labels=List(_TEXT),
    unknown_labels=List(_TEXT),
    value_formats=List({"label": _TEXT, "kind": _TEXT, "day_first": Value("bool"), "decimal_mark": _TEXT}),
)


def from_pages(pages: Iterable[Page]) -> Dataset:
    return Dataset.from_list([page.to_dict() for page in pages], FEATURES)


def from_documents(documents: PathLike | Iterable[PathLike], labels: PathLike | None = None) -> Dataset:
    """The pages that `laser-hf train` would train on, ready for `Trainer`. Prints what was found to stderr."""
    labelled = read_labelled(documents, labels)
    print(labelled.report(), file=sys.stderr)
    return from_pages(labelled.pages)
