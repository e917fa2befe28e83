import json
from pathlib import Path

import pytest
from datasets import load_dataset
from huggingface_hub import DatasetCard
from parts import write_funsd

import laser_hf
from laser_hf import InputError, Page
from laser_hf.samples import draw_invoice

CARDS = Path(__file__).parents[1] / "hub_cards"


def test_funsd_drops_empty_words_and_other_is_no_entity(tmp_path):
    splits = laser_hf.datasets.load("funsd", write_funsd(tmp_path))
    page, expected = Page.from_dict(splits["test"][0]), draw_invoice(2).page
    assert (page.words, page.boxes, page.entities, page.width) == (
        expected.words,
        expected.boxes,
        expected.entities,
        850,
    )


def test_cord_has_first_level_labels_and_a_changed_file_is_read_again(tmp_path):
    quad = {"x1": 10, "y1": 12, "x2": 50, "y2": 10, "x3": 52, "y3": 30, "x4": 11, "y4": 31}
    for category, label in [("sub_total.tax_price", "sub"), ("menu.nm", "menu")]:
        receipt = {
            "meta": {"image_size": {"width": 100, "height": 90}},
            "valid_line": [{"category": category, "words": [{"text": "Tax", "quad": quad}]}],
        }
        for split in ("train", "test"):
            (tmp_path / split / "json").mkdir(parents=True, exist_ok=True)
            (tmp_path / split / "json/receipt_00000.json").write_text(json.dumps(receipt))
        [row] = laser_hf.datasets.load("cord-lv1", tmp_path)["train"]
        assert (row["boxes"], row["entities"]) == ([[10, 10, 52, 31]], [{"label": label, "word_indices": [0]}])


def test_sroie_places_its_typed_values(tmp_path):
    sample = draw_invoice(100)
    for split in ("train", "test"):
        for part in ("img", "entities"):
            (tmp_path / split / part).mkdir(parents=True)
        sample.image.save(tmp_path / split / "img/X1.jpg")
        (tmp_path / split / "entities/X1.txt").write_text(json.dumps(sample.values))
    splits = laser_hf.datasets.load("sroie", tmp_path)
    assert splits["train"].features == laser_hf.datasets.FEATURES
    assert {entity["label"] for entity in splits["test"][0]["entities"]} == sample.values.keys()


def test_a_wrong_folder_is_named(tmp_path):
    with pytest.raises(InputError, match="has no files like"):
        laser_hf.datasets.load("funsd", tmp_path)


@pytest.mark.parametrize("name", laser_hf.datasets.BUILDERS)
def test_an_export_opens_with_the_stock_load_dataset(tmp_path, name):
    splits = laser_hf.datasets.load("funsd", write_funsd(tmp_path / "files"))
    laser_hf.datasets.export(splits, tmp_path / "export", CARDS / "datasets" / f"{name}.md")
    loaded = load_dataset(str(tmp_path / "export"), cache_dir=tmp_path / "cache")
    assert {split: rows.to_list() for split, rows in loaded.items()} == {
        split: rows.to_list() for split, rows in splits.items()
    }
    assert DatasetCard.load(tmp_path / "export/README.md").data.license
