"""Entity F1 as an `evaluate` metric: `EntityF1()`, or `evaluate.load(laser_hf.metrics.__file__)`."""

import importlib
import typing

import datasets
import evaluate

# `evaluate.load` takes every import line for a package that it must find on its own.
_scoring = importlib.import_module("laser_hf.scoring")
_Pages = list[list[dict[str, typing.Any]]]


class EntityF1(evaluate.Metric):
    """An entity is right if its label and its words are. That is seqeval's strict IOBES score."""

    def _info(self) -> evaluate.MetricInfo:
        entities = datasets.List(
            {"label": datasets.Value("string"), "word_indices": datasets.List(datasets.Value("int32"))}
        )
        return evaluate.MetricInfo(
            description="Entity precision, recall and F1, overall and per label.",
            citation="",
            inputs_description="For each page, a list of entities with `label` and `word_indices`.",
            features=datasets.Features({"predictions": entities, "references": entities}),
        )

    def add_batch(self, *, predictions: _Pages, references: _Pages) -> None:
        """Also takes the pipeline's entities, for whose further keys the schema has no place."""
        predictions, references = (
            [[{key: entity[key] for key in ("label", "word_indices")} for entity in page] for page in side]
            for side in (predictions, references)
        )
        super().add_batch(predictions=predictions, references=references)

    def _compute(self, predictions: _Pages, references: _Pages) -> dict[str, typing.Any]:
        counts = _scoring.EntityCounts()
        for sides in zip(predictions, references, strict=True):
            counts.add(*([(entity["label"], frozenset(entity["word_indices"])) for entity in side] for side in sides))
        return counts.scores()
