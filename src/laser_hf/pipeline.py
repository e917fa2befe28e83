"""`pipeline("document-ner")`."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import torch
from PIL.Image import Image
from transformers import Pipeline

from laser_hf.errors import InputError
from laser_hf.extraction import Extractor, Record
from laser_hf.hub import PushesWholeFolder
from laser_hf.modeling_laser import LaserForGenerativeNER
from laser_hf.page import Page
from laser_hf.processing_laser import LaserProcessor
from laser_hf.reading import Document, Reader, Source
from laser_hf.reading.sources import PAGE_FILE_SUFFIXES

TASK = "document-ner"
# Of `preprocess`, `_forward` and `postprocess`.
OPTIONS: tuple[str, ...] = ("reorder", "batch_size", "records")


class DocumentNerPipeline(PushesWholeFolder, Pipeline):
    """Gives the entities of a file, an image or a page; of a list of them, a list; of another iterable, an iterator.

    Options: `records=True` gives what `laser-hf extract` writes, so a bad document has an `error` and raises none.
    `reorder=True` puts a page's words in reading order first. `batch_size` is the pages in one pass of the model.
    """

    model: LaserForGenerativeNER
    processor: LaserProcessor
    _load_processor: Any = True
    _load_tokenizer: Any = False
    _load_image_processor: Any = False
    _load_video_processor: Any = False
    _load_feature_extractor: Any = False
    _state: object = None

    def _sanitize_parameters(self, **options: Any) -> tuple[dict[str, Any], ...]:
        if unknown := options.keys() - OPTIONS:
            raise TypeError(f"{TASK} has no option {unknown.pop()!r}; it has records, reorder and batch_size.")
        return tuple({name: options[name]} if name in options else {} for name in OPTIONS)

    def __call__(self, inputs: Any, **options: Any) -> Any:  # type: ignore[override]
        reading, running, shaping = self._sanitize_parameters(**options)
        single = isinstance(inputs, str | bytes | os.PathLike | Image | Page | Mapping) or not isinstance(
            inputs, Iterable
        )
        results = (
            self.postprocess(record, **self._postprocess_params | shaping)
            for documents in self.preprocess([inputs] if single else inputs, **self._preprocess_params | reading)
            for record in self._forward(documents, **{"batch_size": self._batch_size} | running)
        )
        if single:
            return next(results)
        return list(results) if isinstance(inputs, list | tuple) else results

    def preprocess(self, inputs: Iterable[Any], reorder: bool = False) -> Iterator[list[Document]]:  # type: ignore[override]
        return Reader(reorder=reorder).read_batches(_source(number, given) for number, given in enumerate(inputs, 1))

    def _forward(self, documents: list[Document], batch_size: int | None = None) -> list[Record]:  # type: ignore[override]
        # The model may have been trained, calibrated or moved since the last call. Training moves every bias.
        with torch.no_grad():
            biases = float(torch.cat([weight for weight in self.model.parameters() if weight.ndim == 1]).abs().sum())
        state = (
            biases,
            self.model.device,
            self.model.confidence_model,
            [*map(self.model.config.threshold, self.model.config.labels)],
        )
        if state != self._state:
            self._state, self._extractor = state, Extractor(self.model, self.processor)
        return self._extractor.records(documents, batch_size)

    def postprocess(self, record: Record, records: bool = False) -> Any:  # type: ignore[override]
        if records:
            return record
        if "error" in record:
            raise InputError(f"{record['document']}: {record['error']}")
        return record["entities"]

    def save_pretrained(self, save_directory: str | os.PathLike[str], **kwargs: Any) -> None:
        # The stock one would copy this file into the folder.
        self.model.save_pretrained(save_directory, **kwargs)
        self.processor.save_pretrained(save_directory)


def _source(number: int, given: Any) -> Source:
    match given:
        case str() | os.PathLike():
            path = Path(given)
            if path.suffix.lower() in PAGE_FILE_SUFFIXES or os.path.isdir(path):  # noqa: PTH112 - no error for a long name
                return Source(
                    str(given), InputError("This holds many documents. Pass iter_sources(path), from laser_hf.")
                )
            return Source(str(given), path)
        case Source():
            return given
        case Page():
            return Source(given.id or f"input {number}", given)
        case Mapping():
            return Source(f"input {number}" if given.get("id") in (None, "") else str(given["id"]), given)
        case Image():
            return Source(f"input {number}", given)
    wanted = "a file's path, a PIL image, or a dict with 'words' and 'boxes'"
    return Source(f"input {number}", InputError(f"Expected {wanted}, but got {type(given).__name__}."))
