import subprocess
import sys
from dataclasses import replace

import pytest
import torch
from parts import line_page, write_tiny_backbone
from transformers import Trainer, pipeline

import laser_hf
from laser_hf import Entity, InputError, LaserDataCollator, Page, new_model, training_arguments
from laser_hf.scoring import EntityCounts


def f1(model, processor, pages):
    counts = EntityCounts()
    for page, found in zip(pages, pipeline("document-ner", model=model, processor=processor)(pages), strict=True):
        counts.add(
            [(e["label"], tuple(e["word_indices"])) for e in found], [(e.label, e.word_indices) for e in page.entities]
        )
    return counts.scores()["f1"]


def test_the_stock_trainer_learns_from_a_dataset(backbone, pages):
    rows = laser_hf.datasets.from_pages(pages[:10])
    model, processor = new_model(rows, backbone=backbone)
    assert f1(model, processor, pages[20:]) < 0.2
    Trainer(model, training_arguments(model.config, len(rows)), LaserDataCollator(processor), rows).train()
    assert f1(model, processor, pages[20:]) > 0.75


@pytest.mark.parametrize(("preset", "rate"), [("default", 2e-4), ("paper", 2e-3)])
def test_text_without_boxes_is_learned(tmp_path, preset, rate):
    lines = [
        Page(f"{start} to {name} by date".split(), entities=[Entity("buyer name", (2,))])
        for start in ("pay", "bill")
        for name in "abc"
    ]
    model, processor = new_model(lines, preset, write_tiny_backbone(tmp_path, boxes=False))
    laser_hf.train(model, processor, lines, max_steps=150, learning_rate=rate)
    assert f1(model, processor, lines) == 1


def test_an_unknown_value_teaches_nothing_about_its_label(backbone):
    page = Page.from_dict(
        line_page(
            "Total 9.50\nDate 01.02.2024",
            typed_labels=["total", "date"],
            entities=[{"label": "total", "word_indices": [1]}],
        )
    )
    model, processor = new_model([page], backbone=backbone)
    collate = LaserDataCollator(processor, augment=False)
    unknown, absent = (
        model.eval()(**collate([replace(page, unknown_labels=labels)])).loss for labels in (["date"], [])
    )
    assert unknown < absent


def test_the_seed_decides_the_model(backbone, pages):
    def weights(seed):
        model, processor = new_model(pages[:2], backbone=backbone, seed=seed)
        laser_hf.train(model, processor, pages[:2], max_steps=4, seed=seed)
        return torch.cat([weight.flatten() for weight in model.parameters()])

    assert torch.equal(weights(1), weights(1))
    assert not torch.equal(weights(1), weights(2))


@pytest.mark.parametrize(
    ("entities", "message"),
    [
        ([], "nothing to learn"),
        ([{"label": "a", "word_indices": [0, 1]}, {"label": "b", "word_indices": [1]}], "'9.50', is in two entities"),
    ],
)
def test_unusable_labels_are_refused(backbone, entities, message):
    with pytest.raises(InputError, match=message):
        new_model([line_page("Total 9.50", entities=entities)], backbone=backbone)


def test_two_processes_save_one_model_about_as_good(backbone, page_file, pages, tmp_path):
    launch = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--rdzv-backend=c10d",
        "--rdzv-endpoint=127.0.0.1:0",
        "--local-addr=127.0.0.1",
    ]
    command = ["-m", "laser_cli", "train", page_file, "-o", tmp_path / "model", "--backbone", backbone]
    done = subprocess.run([*launch, *command], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    assert [path.name for path in tmp_path.iterdir()] == ["model"]
    assert f1(*laser_hf.load_model(tmp_path / "model"), pages[:10]) > 0.7


@pytest.mark.weights
def test_five_pages_are_enough_on_the_real_backbone(pages):
    model, processor = new_model(pages[:5])
    laser_hf.train(model, processor, pages[:5])
    assert f1(model, processor, pages[5:]) > 0.8
