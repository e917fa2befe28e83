"""Documents -> result records. The command, the pipeline, Ray and the benchmarks all come through here."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from laser_hf.certificate import number_type, reading_of, weights_digest
from laser_hf.errors import InputError
from laser_hf.evidence import predicted_fields
from laser_hf.findings import Finding, findings
from laser_hf.modeling_laser import LaserForGenerativeNER
from laser_hf.prediction import Predictor
from laser_hf.processing_laser import LaserProcessor
from laser_hf.reading import Document, Reader, Source

type Record = dict[str, Any]


class VoidCertificateWarning(UserWarning):
    """Nothing is accepted, because the model runs under other conditions than it was calibrated under."""


class Extractor:
    """Extracts with a model as it is now. After further training or calibration, make a new one."""

    def __init__(self, model: LaserForGenerativeNER, processor: LaserProcessor) -> None:
        self.config, self.judge = model.config, model.confidence_model
        self.predictor = Predictor(model, processor)
        self.certificate = model.certificate
        self._weights = weights_digest(model) if self.certificate else ""

    def run(
        self, sources: Iterable[Source], reader: Reader | None = None, batch_size: int | None = None
    ) -> Iterator[Record]:
        """One record a source, in order. Only a few documents are in memory at a time."""
        for documents in (reader or Reader()).read_batches(sources):
            yield from self.records(documents, batch_size)

    def records(self, documents: Sequence[Document], batch_size: int | None = None) -> list[Record]:
        return [self.record(*pair) for pair in zip(documents, self.find(documents, batch_size), strict=True)]

    def find(self, documents: Sequence[Document], batch_size: int | None = None) -> list[list[Finding]]:
        """Each document's entities. One that the model cannot take gets an `error`."""
        for document in documents:
            if self.config.uses_boxes and any(page.words and page.boxes is None for page in document.pages):
                document.pages = []
                document.error = InputError("The page has no 'boxes', and the model was trained with them.")
        predictions = iter(self.predictor([page for document in documents for page in document.pages], batch_size))
        return [
            findings(document.pages, list(islice(predictions, len(document.pages))), self.config)
            for document in documents
        ]

    def record(self, document: Document, found: Sequence[Finding]) -> Record:
        if document.error is not None:
            return {"document": document.name, "error": str(document.error)}
        if self.judge is None:
            scores = [finding.scored.probability for finding in found]
        else:
            scores = self.judge.score(predicted_fields(found, document.pages)).tolist()
        entities = [_entity(finding, score, document.given_order) for finding, score in zip(found, scores, strict=True)]
        fields = {
            label: max(
                (entity for entity in entities if entity["label"] == label),
                key=lambda entity: entity["score"],
                default=None,
            )
            for label in self.config.field_labels
        }
        record = {"document": document.name, "entities": entities, "fields": fields}
        if self.certificate is None:
            return record
        if objection := self.certificate.objection(
            self._weights, number_type(self.predictor.dtype), reading_of(document)
        ):
            warnings.warn(
                f"The certificate is void, so nothing is accepted: {objection}. Calibrate again.",
                VoidCertificateWarning,
                1,
            )
        for entity, score in zip(entities, scores, strict=True):
            # A date that reads two ways needs a person, however well it was read.
            has_value = entity.get("value", "") is not None
            entity["accepted"] = not objection and has_value and self.certificate.accepts(entity["label"], score)
        all_accepted = bool(entities) and all(entity["accepted"] for entity in entities) and None not in fields.values()
        return record | {"needs_review": not all_accepted}


def _entity(finding: Finding, score: float, given_order: list[int] | None) -> dict[str, Any]:
    box = finding.box
    entity = {
        "label": finding.label,
        "text": finding.text,
        "score": round(score, 5),
        "page": finding.page_number,
        "box": None if box is None else [round(side, 6) for side in box],
        "word_indices": [*finding.words] if given_order is None else [given_order[index] for index in finding.words],
    }
    return entity if finding.printed_as.kind == "text" else entity | {"value": finding.value}
