"""Documents plus a label file -> pages to train on, and the truth to judge predictions by."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from laser_hf.errors import InputError
from laser_hf.labels.amounts import is_only_an_amount, looks_like_money
from laser_hf.labels.dates import date_readings, day_comes_first, from_day_number
from laser_hf.labels.label_studio import Region, read_export, words_under
from laser_hf.labels.matching import find_places
from laser_hf.labels.names import pair_names
from laser_hf.labels.table import ABSENT, Table, read_table
from laser_hf.labels.values import ValueFormat
from laser_hf.page import Box, Entity, Page
from laser_hf.reading import Document, Reader, Source, iter_sources
from laser_hf.reading.sources import PathLike


class Marked(NamedTuple):
    """An entity that someone marked on a page."""

    label: str
    text: str
    page: int
    box: Box | None
    word_indices: tuple[int, ...]


@dataclass(slots=True)
class LabelledDocument:
    document: Document
    # Each known cell of its row, with its column's format; "" where the document has no such value.
    typed: dict[str, tuple[str, ValueFormat]] | None = None
    marked: list[Marked] | None = None


@dataclass(slots=True)
class Labelled:
    documents: list[LabelledDocument] = field(default_factory=list)
    # For each label, the documents in which each of its values or regions was found, and was not.
    found: dict[str, list[str]] = field(default_factory=dict)
    not_found: dict[str, list[str]] = field(default_factory=dict)
    without_labels: list[str] = field(default_factory=list)
    without_document: list[str] = field(default_factory=list)
    unreadable: list[Document] = field(default_factory=list)

    @property
    def pages(self) -> list[Page]:
        return [page for labelled in self.documents for page in labelled.document.pages]

    def note(self, label: str, document: Document, *, found: bool) -> None:
        for tally in (self.found, self.not_found):
            tally.setdefault(label, [])
        (self.found if found else self.not_found)[label].append(document.name)

    def report(self) -> str:
        lines = [f"{len(self.documents)} labelled documents, {len(self.pages)} pages"]
        for label, found in self.found.items():
            missed = self.not_found[label]
            lines.append(f"  {label}: found {len(found)} of {len(found) + len(missed)}" + _listed("; not in ", missed))
        lines += [f"Left out, unreadable: {document.name}: {document.error}" for document in self.unreadable]
        lines += [
            _listed("Left out, no labels: ", self.without_labels),
            _listed("Left out, no such document: ", self.without_document),
        ]
        return "\n".join(filter(None, lines))


def _listed(opening: str, names: list[str], most: int = 40) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return f"{opening}{', '.join(names[:most])}{more}" if names else ""


def read_labelled(
    documents: PathLike | Iterable[PathLike],
    labels: PathLike | Table | None = None,
    *,
    reader: Reader | None = None,
    formats: Mapping[str, ValueFormat] | None = None,
) -> Labelled:
    """Read files and folders, and place `labels` on them: a CSV of known values or a Label Studio export.

    Page files may bring their own entities instead. `formats` are those of a trained model, which then decides
    what is a date or an amount.
    """
    table: Table | None = None
    export = None
    if isinstance(labels, Mapping):
        table = labels
    elif labels is not None and Path(labels).suffix.lower() == ".json":
        export = read_export(Path(labels))
    elif labels is not None:
        table = read_table(Path(labels))
    sources = list(iter_sources(documents))
    if not sources:
        raise InputError("There are no documents in the given folders: no image, PDF or .jsonl page file.")
    result = Labelled()
    names, sources = _choose(sources, table if export is None else export, result)
    read = (reader or Reader(cache=True)).read_all(sources)
    named = {}
    for name, document in zip(names, tqdm(read, "Reading", len(sources), unit="document", leave=False), strict=True):
        if document.error is None:
            named[name] = document
        else:
            result.unreadable.append(document)
    if not named:
        raise InputError(f"No document could be read. {result.unreadable[0].name}: {result.unreadable[0].error}")
    if table is not None:
        _place_values({name: (document, table[name]) for name, document in named.items()}, formats, result)
    else:
        for name, document in named.items():
            result.documents.append(
                _own_entities(document, result) if export is None else _place_regions(document, export[name], result)
            )
    return result


def _choose(
    sources: list[Source], by_name: Mapping[str, object] | None, result: Labelled
) -> tuple[list[str], list[Source]]:
    """The sources that have labels, each with its key in the label file."""
    if by_name is None:
        keys = {
            number: str(number)
            for number, source in enumerate(sources)
            if isinstance(source.content, InputError)
            or (isinstance(source.content, Mapping) and "entities" in source.content)
        }
        if not keys:
            raise InputError("No document has labels. Give --labels, or a page file whose pages have 'entities'.")
    else:
        paired = pair_names(by_name, [source.name for source in sources])
        keys = {number: name for name, number in paired.items()}
        result.without_document = [name for name in by_name if name not in paired]
        if not keys:
            raise InputError(
                f"No name in the labels is that of a document. The labels have {list(by_name)[:3]}; "
                f"the documents are {[source.name for source in sources[:3]]}."
            )
    result.without_labels = [source.name for number, source in enumerate(sources) if number not in keys]
    return [keys[number] for number in sorted(keys)], [sources[number] for number in sorted(keys)]


def _marked(label: str, words: tuple[int, ...], page: Page, number: int, text: str | None = None) -> Marked:
    return Marked(label, text or page.text_of(words), number, page.box_of(words) if words else None, words)


def _own_entities(document: Document, result: Labelled) -> LabelledDocument:
    [page] = document.pages
    for entity in page.entities:
        result.note(entity.label, document, found=True)
    marked = [_marked(entity.label, entity.word_indices, page, 1) for entity in page.entities]
    if not page.typed_labels:
        return LabelledDocument(document, marked=marked)
    texts = {entity.label: entity.text for entity in reversed(marked)}
    known = (label for label in page.typed_labels if label not in page.unknown_labels)
    typed = {
        label: (texts.get(label, ""), ValueFormat(**page.value_formats.get(label, {})).on([page])) for label in known
    }
    return LabelledDocument(
        document, typed, [entity for entity in marked if entity.label not in page.typed_labels] or None
    )


def _place_regions(document: Document, regions: list[Region], result: Labelled) -> LabelledDocument:
    marked = []
    if beyond := [region.page_index + 1 for region in regions if region.page_index >= len(document.pages)]:
        raise InputError(f"{document.name} has {len(document.pages)} pages, but a region on page {beyond[0]}.")
    for index, page in enumerate(document.pages):
        own = [region for region in regions if region.page_index == index]
        page.entities = []
        for region, words in zip(own, words_under(own, page, document.given_order), strict=True):
            result.note(region.label, document, found=bool(words))
            marked.append(_marked(region.label, words, page, index + 1, region.transcription))
            page.entities += [Entity(region.label, words)] if words else []
    return LabelledDocument(document, marked=marked)


def _place_values(
    rows: dict[str, tuple[Document, dict[str, str]]], formats: Mapping[str, ValueFormat] | None, result: Labelled
) -> None:
    fields = list(dict.fromkeys(label for _, cells in rows.values() for label in cells))
    for document, _ in rows.values():
        result.documents.append(LabelledDocument(document, typed={}))
        for page in document.pages:
            page.entities, page.typed_labels, page.unknown_labels, page.value_formats = [], fields, [], {}
    for label in fields:
        column = _with_dates_restored([(document, cells.get(label, "")) for document, cells in rows.values()])
        known = [(document, cell) for document, cell in column if cell and cell.casefold() != ABSENT]
        typed_as, printed_as = _formats(known, None if formats is None else formats.get(label, ValueFormat()))
        for labelled, (document, cell) in zip(result.documents, column, strict=True):
            assert labelled.typed is not None
            absent, places = cell.casefold() == ABSENT, []
            if cell:
                labelled.typed[label] = ("" if absent else cell, typed_as)
            if cell and not absent:
                places = find_places(document.pages, cell, typed_as, printed_as.on(document.pages))
                result.note(label, document, found=bool(places))
            for index, words in places:
                document.pages[index].entities.append(Entity(label, tuple(words)))
            for page in document.pages:
                page.unknown_labels += [] if places or absent else [label]
                page.value_formats[label] = printed_as.to_dict()


def _with_dates_restored(column: list[tuple[Document, str]]) -> list[tuple[Document, str]]:
    """Numbers such as 45441 are dates if most of their documents print those dates."""
    dated = [(document, day) for document, cell in column if (day := from_day_number(cell))]
    if sum(map(bool, _printed(dated, ValueFormat("date")))) > len(dated) / 2:
        return [(document, from_day_number(cell) or cell) for document, cell in column]
    return column


def _formats(known: list[tuple[Document, str]], of_model: ValueFormat | None) -> tuple[ValueFormat, ValueFormat]:
    """How a column's values are typed, and how the documents print them."""
    cells = [cell for _, cell in known]
    typed_as = ValueFormat.of(cells)
    if of_model is not None and of_model.kind != typed_as.kind:
        typed_as = ValueFormat(of_model.kind)
    elif of_model is None and typed_as.kind == "text" and cells and all(map(is_only_an_amount, cells)):
        # Whole numbers are amounts if the documents print them as money.
        printed = _printed(known, ValueFormat("amount"))
        if sum(any(map(looks_like_money, texts)) for texts in printed) > len(cells) / 2:
            typed_as = ValueFormat("amount")
    if typed_as.kind != "date":
        return typed_as, ValueFormat(typed_as.kind)

    balance = 0
    for cell, texts in zip(cells, _printed(known, typed_as), strict=True):
        for readings in map(date_readings, texts):
            if len(readings) == 2 and (value := typed_as.value(cell)):
                balance += 1 if readings[0].isoformat() == value else -1
    words = (word for document, _ in known for page in document.pages for word in page.words)
    printed_as = ValueFormat("date", day_first=balance > 0 if balance else day_comes_first(words))
    if printed_as.day_first is None:
        printed_as = of_model or typed_as
    return typed_as, printed_as


def _printed(known: list[tuple[Document, str]], typed_as: ValueFormat) -> list[list[str]]:
    """The text of each value's places, however the page orders its dates."""
    return [
        [
            document.pages[index].text_of(words)
            for index, words in find_places(document.pages, cell, typed_as, ValueFormat(typed_as.kind))
        ]
        for document, cell in known
    ]
