import json
import re
import shutil

import pytest
from huggingface_hub import ModelCard
from parts import python

import laser_hf
from laser_hf import InputError, load_model, save_model

WITHOUT_IMPORT = """
import json, sys
from transformers import AutoModel, AutoProcessor, pipeline
folder, copy, page = sys.argv[1:]
if "by-model" in copy:
    model, processor = (auto.from_pretrained(folder, trust_remote_code=True) for auto in (AutoModel, AutoProcessor))
    model.save_pretrained(copy), processor.save_pretrained(copy)
    ner = pipeline("document-ner", model=model, processor=processor)
else:
    ner = pipeline("document-ner", model=folder, trust_remote_code=True)
    ner.save_pretrained(copy)
print(json.dumps(ner(json.loads(page))))
"""


def test_new_processes_load_save_and_load_again_without_an_import(calibrated_folder, pages, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_MODULES_CACHE", str(tmp_path / "modules"))
    page = pages[0].to_dict()
    expected = laser_hf.DocumentNerPipeline(model=(loaded := load_model(calibrated_folder))[0], processor=loaded[1])(
        page
    )
    assert any(entity["accepted"] for entity in expected)
    folder = calibrated_folder
    for name in ("by-pipeline", "by-model", "by-pipeline-again"):
        assert json.loads(python(WITHOUT_IMPORT, folder, folder := tmp_path / name, json.dumps(page))) == expected


def test_a_folder_holds_no_pickle_and_nothing_of_the_documents(calibrated_folder, pages, backbone):
    files = [path for path in calibrated_folder.rglob("*") if path.is_file()]
    assert {path.suffix for path in files} == {".json", ".md", ".py", ".safetensors", ".png"}
    private = {
        page.text_of(entity.word_indices) for page in pages for entity in page.entities if entity.label == "company"
    }
    private |= {"invoice-1", str(calibrated_folder.parents[1]), backbone}
    assert not [(path.name, text) for path in files for text in private if text.encode() in path.read_bytes()]


def test_a_failed_save_leaves_the_old_model(model_folder, tmp_path):
    shutil.copytree(model_folder, folder := tmp_path / "model")
    model, _ = load_model(folder)
    with pytest.raises(AttributeError):
        save_model(model, None, folder, overwrite=True)
    with pytest.raises(AttributeError):
        save_model(model, None, tmp_path / "other")
    assert [path.name for path in tmp_path.iterdir()] == ["model"]
    assert load_model(folder)[0].config.labels == model.config.labels


def test_only_a_model_is_overwritten_and_only_when_asked(model_folder, tmp_path):
    model, processor = load_model(model_folder)
    save_model(model, processor, folder := tmp_path / "model")
    with pytest.raises(InputError, match="--overwrite"):
        save_model(model, processor, folder)
    (folder / ".git").mkdir()
    (card := folder / "README.md").write_text(f"{card.read_text()}\nOur own note.\n")
    save_model(model, processor, folder, overwrite=True)
    assert (folder / ".git").is_dir()
    assert (card.read_text().count("Our own note."), card.read_text().count("## Labels")) == (1, 1)
    (folder / "thesis.docx").touch()
    with pytest.raises(InputError, match=r"thesis\.docx"):
        save_model(model, processor, folder, overwrite=True)


def test_a_later_format_and_a_damaged_folder_are_named(model_folder, tmp_path):
    shutil.copytree(model_folder, folder := tmp_path / "model")
    (folder / "model.safetensors").write_bytes(b"cut")
    with pytest.raises(InputError, match="damaged or incomplete"):
        load_model(folder)
    (config := folder / "config.json").write_text(json.dumps(json.loads(config.read_text()) | {"format_version": 99}))
    with pytest.raises(InputError, match="format version 99"):
        load_model(folder)


def test_the_card_has_metadata_scores_the_certificate_and_a_snippet_that_runs(calibrated_folder, monkeypatch, capsys):
    card = ModelCard.load(calibrated_folder / "README.md")
    assert card.data.library_name == "laser-hf"
    assert "document-ner" in card.data.tags
    assert all(
        part in card.text
        for part in ("| invoice number |", "Expected calibration error", "at least 90.0%", "certified")
    )
    monkeypatch.chdir(calibrated_folder)
    exec(re.search(r"```python\n(.*?)```", card.text, re.DOTALL)[1], {})
    assert capsys.readouterr().out.startswith("[")
