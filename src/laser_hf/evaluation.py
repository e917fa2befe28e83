"""Scores a model against labelled documents."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import batched
from typing import Any

from tqdm import tqdm

from laser_hf.configuration_laser import LaserConfig
from laser_hf.errors import InputError
from laser_hf.extraction import Extractor
from laser_hf.findings import Finding
from laser_hf.judging import judge, matches
from laser_hf.labels import LabelledDocument
from laser_hf.reading import Document
from laser_hf.scoring import EntityCounts


def findings_for(
    extractor: Extractor, labelled: Sequence[LabelledDocument]
) -> Iterator[tuple[LabelledDocument, list[Finding]]]:
    named = {
        label
        for truth in labelled
        for label in [*(truth.typed or ()), *(marked.label for marked in truth.marked or ())]
    }
    if named and not named & set(extractor.config.labels):
        raise InputError(f"The labels are {sorted(named)}, but the model knows only {extractor.config.labels}.")
    for batch in batched(tqdm(labelled, "Extracting", unit="document", leave=False), 16, strict=False):
        for truth, found in zip(batch, extractor.find([truth.document for truth in batch]), strict=True):
            if truth.document.error is not None:
                raise InputError(f"{truth.document.name}: {truth.document.error}")
            yield truth, found


def was_trained_on(document: Document, config: LaserConfig) -> bool:
    digests = [page.digest for page in document.pages if page.words]
    return bool(digests) and set(config.training_digests).issuperset(digests)


def evaluate(extractor: Extractor, labelled: Sequence[LabelledDocument]) -> dict[str, Any]:
    """Accuracy and mistakes for typed values; precision, recall and F1 for marked entities."""
    counts = EntityCounts()
    outcomes: dict[str, list[bool]] = defaultdict(list)
    mistakes, accepted = [], []
    for truth, found in findings_for(extractor, labelled):
        if truth.marked is not None:
            counts.add(*_comparable(truth, found))
        for label, (typed, _) in (truth.typed or {}).items():
            best = max(
                (one for one in found if one.label == label), key=lambda one: one.scored.probability, default=None
            )
            outcomes[label].append(not typed if best is None else bool(judge(best, truth)))
            if not outcomes[label][-1]:
                mistakes.append(
                    {"document": truth.document.name, "label": label, "expected": typed, "found": best and best.text}
                )
        if extractor.certificate is not None:
            entities = extractor.record(truth.document, found)["entities"]
            judged = [(entity["accepted"], judge(one, truth)) for entity, one in zip(entities, found, strict=True)]
            accepted += [right for is_accepted, right in judged if is_accepted and right is not None]
    report: dict[str, Any] = {
        "documents": len(labelled),
        "trained_on": sum(was_trained_on(truth.document, extractor.config) for truth in labelled),
    }
    if any(truth.marked is not None for truth in labelled):
        report |= counts.scores()
    if outcomes:
        report |= _accuracy([right for column in outcomes.values() for right in column])
        report |= {"fields": {label: _accuracy(column) for label, column in outcomes.items()}, "mistakes": mistakes}
    if extractor.certificate is not None:
        report["accepted"] = _accuracy(accepted)
    return report


def _accuracy(outcomes: list[bool]) -> dict[str, Any]:
    return {
        "accuracy": sum(outcomes) / len(outcomes) if outcomes else None,
        "right": sum(outcomes),
        "count": len(outcomes),
    }


def _comparable(
    truth: LabelledDocument, found: list[Finding]
) -> tuple[list[tuple[str, Hashable]], list[tuple[str, Hashable]]]:
    """On a given page an entity must have exactly the right words. On a scan, its text and place must match."""
    marks = truth.marked or []
    found = [one for one in found if one.label not in (truth.typed or ()) and one.label not in one.page.unknown_labels]
    if truth.document.is_page:
        return [(one.label, tuple(one.words)) for one in found], [(mark.label, mark.word_indices) for mark in marks]
    paired = [(one.label, next((mark for mark in marks if matches(one, mark)), None)) for one in found]
    return [*paired], [(mark.label, mark) for mark in marks]
