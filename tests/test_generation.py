import random

import pytest
import torch
from transformers import Seq2SeqTrainer, Seq2SeqTrainingArguments

from laser_hf import Entity, LaserDataCollator, LaserLogitsProcessor, Page, new_model
from laser_hf.grammar import PAD, Span
from laser_hf.modeling_laser import sources
from laser_hf.prediction import Predictor

HEADS = [
    {"preset": "default"},
    {"preset": "paper"},
    {"preset": "paper", "loss_over_legal_tokens": False, "target_positions_at_cursor": False},
]


def random_pages(seed, count=3):
    draw = random.Random(seed)
    pages = []
    for _ in range(count):
        words = draw.choices(
            ["Total", "9.50", "date:", "[SEP]", "", "\u200b", "税", "INV-2024/001"], k=draw.randint(3, 14)
        )
        corners = [(draw.randrange(400), draw.randrange(400)) for _ in words]
        entities = [Entity("total", (0,)), Entity("total due", (1,)), Entity("due date", (2,))]
        pages.append(Page(words, [(x, y, x + 40, y + 12) for x, y in corners], 500, 500, entities=entities))
    return pages


@pytest.fixture(scope="module", params=HEADS, ids=["default", "paper", "literal paper"])
def untrained(request, backbone):
    model, processor = new_model(random_pages(0), backbone=backbone, **request.param)
    with torch.no_grad():
        for weight in model.head.parameters():
            weight += torch.randn_like(weight) * (0.002 if model.config.head == "span" else 0.02)
    return model.eval(), processor


@pytest.mark.parametrize("beams", [1, 3])
@pytest.mark.parametrize("seed", range(3))
def test_random_weights_give_a_legal_sequence_that_copies_each_word_once(untrained, beams, seed):
    model, processor = untrained
    pages = random_pages(seed)
    for page, row in zip(pages, model.generate(**processor(pages), num_beams=beams).tolist(), strict=True):
        count, first = len(page.words), model.grammar.first_source_token
        legal = model.grammar.encode(model.grammar.decode(row, count), count)
        assert row[: len(legal)] == legal
        assert [token - first for token in row if token >= first] == [*range(count)]


def test_cached_and_uncached_logits_agree(untrained):
    model, processor = untrained
    inputs = processor(random_pages(4))
    cached, uncached = (
        model.generate(**inputs, use_cache=cache, output_logits=True, return_dict_in_generate=True)
        for cache in (True, False)
    )
    assert cached.sequences.tolist() == uncached.sequences.tolist()
    real = cached.sequences[:, 1:] != PAD
    torch.testing.assert_close(
        torch.stack(cached.logits, 1)[real], torch.stack(uncached.logits, 1)[real], atol=1e-3, rtol=1e-3
    )


def test_a_page_gives_the_same_sequence_alone_and_in_a_batch(untrained):
    model, processor = untrained
    pages = random_pages(5)
    own = [LaserLogitsProcessor(model.config.labels, processor(pages)["word_counts"])]
    for page, row in zip(pages, model.generate(**processor(pages), logits_processor=own).tolist(), strict=True):
        assert model.generate(**processor(page))[0].tolist() == [token for token in row if token != PAD]


@pytest.mark.parametrize("seed", range(4))
def test_the_quick_route_finds_what_generate_finds(untrained, seed, monkeypatch):
    monkeypatch.setenv("LASER_HF_BF16", "0")
    model, processor = untrained
    pages = random_pages(seed)
    for page, found in zip(pages, Predictor(model, processor)(pages), strict=True):
        generated = model.grammar.decode(model.generate(**processor(page))[0].tolist(), len(page.words))
        assert [entity.span for entity in found.entities] == generated
        assert all(0 <= entity.probability <= 1 for entity in found.entities)


def test_the_source_never_sees_the_target_nor_a_token_its_future(backbone):
    [page] = random_pages(6, 1)
    model, processor = new_model([page], "paper", backbone)
    prefix = model.eval().head.prefix(model.backbone, sources(processor(page)))
    targets = [torch.tensor([model.grammar.encode([Span(1, 2, label)], len(page.words))[:6]]) for label in (0, 1)]
    one, other = (model.head.states(model.backbone, prefix, target, torch.zeros_like(target)) for target in targets)
    assert (targets[0] != targets[1]).tolist() == [[False] * 5 + [True]]
    assert torch.equal(one[:, :-1], other[:, :-1])
    assert not torch.equal(one[:, -1], other[:, -1])


def test_gold_targets_never_reach_generate(untrained, tmp_path):
    model, processor = untrained
    arguments = Seq2SeqTrainingArguments(
        tmp_path, predict_with_generate=True, use_cpu=True, remove_unused_columns=False, disable_tqdm=True
    )
    trainer = Seq2SeqTrainer(model, arguments, LaserDataCollator(processor, augment=False))
    pages = random_pages(7)
    predicted = trainer.predict(pages).predictions.tolist()
    unlabelled = model.generate(**processor(pages)).tolist()
    assert [[token for token in row if token > PAD] for row in predicted] == [
        [token for token in row if token > PAD] for row in unlabelled
    ]


def test_a_blank_page_generates_nothing(untrained):
    model, processor = untrained
    blank = {"words": [], "boxes": [], "width": 1, "height": 1}
    assert processor.decode_entities(model.generate(**processor(blank))[0], blank) == []


def test_beam_search_gives_a_typed_label_one_entity_at_most(backbone):
    pages = random_pages(8, 6)
    for page in pages:
        page.typed_labels = ["total", "total due", "due date"]
    model, processor = new_model(pages, backbone=backbone)
    for page, row in zip(pages, model.eval().generate(**processor(pages), num_beams=3), strict=True):
        labels = [entity["label"] for entity in processor.decode_entities(row, page)]
        assert 0 < len(labels) == len(set(labels))
