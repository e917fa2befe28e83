import random

import evaluate
import pytest
from seqeval.metrics import classification_report
from seqeval.scheme import IOBES

import laser_hf


def random_entities(draw):
    entities, cursor = [], 0
    while (cursor := cursor + draw.choice([0, 0, 1])) < 12:
        length = draw.choice([1, 1, 2, 3])
        entities.append(
            {"label": draw.choice(["key", "value"]), "word_indices": [*range(cursor, cursor := cursor + length)]}
        )
    return entities


def tags(entities):
    row = ["O"] * 16
    for entity in entities:
        words = entity["word_indices"]
        for index, mark in zip(words, "S" if len(words) == 1 else f"B{'I' * (len(words) - 2)}E", strict=True):
            row[index] = f"{mark}-{entity['label']}"
    return row


@pytest.mark.parametrize("seed", range(3))
def test_the_metric_equals_seqevals_iobes_result(seed):
    draw = random.Random(seed)
    predictions, references = ([[], *(random_entities(draw) for _ in range(40))] for _ in range(2))
    ours = evaluate.load(laser_hf.metrics.__file__).compute(predictions=predictions, references=references)
    theirs = classification_report(
        [*map(tags, references)], [*map(tags, predictions)], output_dict=True, mode="strict", scheme=IOBES
    )
    assert ours["f1"] > 0
    for name, scores in [("micro avg", ours), *ours["per_label"].items()]:
        assert [scores[key] for key in ("precision", "recall", "f1", "support")] == pytest.approx(
            [*theirs[name].values()]
        )


def test_the_metric_takes_the_pipelines_output(ner, pages):
    references = [page.to_dict()["entities"] for page in pages[20:]]
    assert laser_hf.metrics.EntityF1().compute(predictions=ner(pages[20:]), references=references)["f1"] > 0.7
