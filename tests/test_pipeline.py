import json
import random

import pytest
import torch
from parts import line_page, typeset
from transformers import pipeline

import laser_hf
from laser_hf import InputError
from laser_hf.samples import draw_invoice


@pytest.fixture(scope="module")
def sample():
    return draw_invoice(203)


def values(entities):
    return {entity["label"]: entity.get("value", entity["text"]) for entity in entities}


def places(entities):
    return [(entity["label"], entity["word_indices"]) for entity in entities]


def test_words_an_image_and_a_file_give_the_fields(ner, sample, tmp_path):
    sample.image.save(tmp_path / "scan.png")
    sample.image.save(tmp_path / "scan.pdf")
    inputs = [sample.page.to_dict(), sample.image, tmp_path / "scan.png", str(tmp_path / "scan.pdf")]
    found = ner(inputs)
    assert [values(entities) for entities in found] == [sample.values] * 4
    assert found == [ner(one) for one in inputs] == list(ner(iter(inputs)))
    assert json.loads(json.dumps(found)) == found
    assert ner([]) == []


def test_an_entity_names_its_words_box_and_page(ner, sample):
    for entity in ner(sample.page):
        assert entity["text"] == sample.page.text_of(entity["word_indices"])
        assert entity["box"] == [*sample.page.box_of(entity["word_indices"])]
        assert entity["page"] == 1
        assert 0 < entity["score"] <= 1


@pytest.mark.parametrize("scale", [1 / 96, 1 / 850, 37.5])
def test_the_unit_of_the_boxes_does_not_matter(ner, pages, scale):
    for page in pages[20:24]:
        boxes = [[side * scale for side in box] for box in page.boxes]
        scaled = {"words": page.words, "boxes": boxes, "width": page.width * scale, "height": page.height * scale}
        assert places(ner(scaled)) == places(ner(page))


def test_boxes_are_clipped_and_their_corners_sorted(ner, sample):
    tidy, untidy = sample.page.to_dict(), sample.page.to_dict()
    tidy["boxes"][-1] = [0, 880, 850, 900]
    untidy["boxes"] = [box[2:] + box[:2] for box in untidy["boxes"][:-1]] + [[-5, 880, 9000, 901]]
    assert ner(untidy) == ner(tidy)


def test_shuffled_words_are_reordered_and_indices_stay_the_callers(ner, sample):
    shuffled = sample.page.select(random.Random(0).sample(range(len(sample.page.words)), len(sample.page.words)))
    found = ner(shuffled, reorder=True)
    assert values(found) == sample.values
    assert all(entity["text"] == shuffled.text_of(entity["word_indices"]) for entity in found)


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_a_long_page_loses_no_word_and_odd_words_keep_their_places(backbone, preset):
    page = line_page(
        "\n".join(["Total [SEP] 9.50 \u200b 税 \ud800 extraordinarily"] * 60),
        entities=[{"label": "word", "word_indices": [0]}],
    )
    model, processor = laser_hf.new_model([page], preset, backbone, entity_threshold=0.0)
    if preset == "paper":
        with torch.no_grad():
            model.head.gate.bias -= 5
    found = pipeline("document-ner", model=model, processor=processor)(page)
    assert [index for entity in found for index in entity["word_indices"]] == [*range(420)]
    assert " ".join(entity["text"] for entity in found) == " ".join(page["words"])


def test_a_blank_page_has_no_entities(ner):
    record = ner({"words": [], "boxes": [], "width": 10, "height": 10}, records=True)
    assert record["entities"] == []
    assert record["fields"] == dict.fromkeys(["company", "invoice number", "date", "total"])


def test_a_field_is_chosen_across_pages(ner, tmp_path):
    source = "= Alder Tools Ltd\nInvoice no. 4711 \\ Date: 14.03.2025\n#pagebreak()\n"
    source += "Subtotal #h(5cm) 10.00\n\nTax #h(5.8cm) 2.00\n\nTotal #h(5.5cm) 12.00"
    record = ner(typeset(tmp_path / "two.pdf", source), records=True)
    assert [(record["fields"][label]["value"], record["fields"][label]["page"]) for label in ("date", "total")] == [
        ("2025-03-14", 1),
        ("12.00", 2),
    ]
    assert len(record["entities"]) == len({entity["label"] for entity in record["entities"]})


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"words": ["a"]}, "no 'boxes'"),
        ({"words": ["a"], "boxes": [], "width": 1, "height": 1}, "1 words but 0 boxes"),
        ({"words": ["a"], "boxes": [[0, 0, 1, float("nan")]], "width": 1, "height": 1}, "Box 0 must be four numbers"),
        ({"words": ["a"], "boxes": [[0, 0, 1, 1]]}, "needs a 'width'"),
        ({"words": [1]}, "Word 0 must be text"),
        ({"words": ["a"] * 20_001}, "LASER_HF_MAX_WORDS"),
        ("missing.png", "missing.png: The file cannot be opened"),
        (7, "but got int"),
    ],
)
def test_bad_input_names_its_cause(ner, given, message):
    with pytest.raises(InputError, match=message):
        ner(given)


def test_an_unknown_option_raises(ner, sample):
    with pytest.raises(TypeError, match="no option 'top_k'"):
        ner(sample.page, top_k=3)


def test_the_pipeline_follows_its_model_and_leaves_it_in_fp32(backbone, pages):
    model, processor = laser_hf.new_model(pages[:2], backbone=backbone, entity_threshold=0.01)
    ner = pipeline("document-ner", model=model, processor=processor)
    before = ner(pages[0])
    laser_hf.train(model, processor, pages[:2], max_steps=10)
    assert before != ner(pages[0]) == pipeline("document-ner", model=model, processor=processor)(pages[0])
    assert {weight.dtype for weight in model.parameters()} == {torch.float32}
