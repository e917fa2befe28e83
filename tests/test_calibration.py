import json
import shutil

import pytest
import torch
from parts import write_labelled
from transformers import pipeline

import laser_hf
from laser_hf.extraction import VoidCertificateWarning
from laser_hf.samples import draw_invoice


@pytest.fixture
def calibrated(calibrated_folder):
    return pipeline("document-ner", model=str(calibrated_folder))


def test_accepted_fields_keep_the_precision_on_unseen_documents(run, calibrated_folder, tmp_path):
    documents, table = write_labelled(tmp_path, range(300, 360))
    accepted = json.loads(run("evaluate", calibrated_folder, documents, "--labels", table, "--json")[1])["accepted"]
    assert accepted["count"] > 120
    assert accepted["accuracy"] >= 0.9


def test_a_document_needs_review_unless_every_field_is_accepted(calibrated, pages):
    records = calibrated([*pages, {"words": []}], records=True)
    assert {record["needs_review"] for record in records} == {True, False}
    for record in records:
        assert record["needs_review"] != all(field and field["accepted"] for field in record["fields"].values())


def test_training_documents_and_repeats_are_left_out_and_few_certify_nothing(run, model_folder, tmp_path):
    shutil.copytree(model_folder, folder := tmp_path / "model")
    documents, table = write_labelled(tmp_path, range(17, 30))
    again = json.loads(documents.read_text().splitlines()[-1]) | {"id": "again"}
    documents.write_text(documents.read_text() + json.dumps(again))
    table.write_text(table.read_text() + table.read_text().splitlines()[-1].replace("invoice-29", "again"))
    command = ("calibrate", folder, documents, "--labels", table)
    status, printed, _ = run(*command)
    assert status == 0
    assert "Fitted on 5 documents, and certified on 5" in printed
    assert "Left out 4" in printed
    assert "more documents" in printed
    assert {"reliability.png", "precision_coverage.png"} < {path.name for path in (folder / "hycedis").iterdir()}
    assert not any(entity["accepted"] for entity in pipeline("document-ner", model=str(folder))(again))
    assert (run(*command)[0], run(*command, "--overwrite")[0]) == (2, 0)


def test_train_with_a_precision_does_both_steps(run, backbone, tmp_path):
    documents, table = write_labelled(tmp_path, range(15))
    status, printed, _ = run(
        "train", documents, "--labels", table, "-o", tmp_path / "m", "--backbone", backbone, "--precision", "0.9"
    )
    model, _ = laser_hf.load_model(tmp_path / "m")
    assert (status, len(model.config.training_digests), model.certificate.precision) == (0, 5, 0.9)
    assert "certified on 5" in printed


def test_other_weights_void_the_certificate(calibrated, pages):
    assert any(entity["accepted"] for entity in calibrated(pages[0]))
    with torch.no_grad():
        calibrated.model.head.text.labels.bias += 0.001
    with pytest.warns(VoidCertificateWarning, match="weights"):
        assert not any(entity["accepted"] for entity in calibrated(pages[0]))


def test_another_way_of_reading_voids_the_certificate(calibrated):
    with pytest.warns(VoidCertificateWarning, match="not for scans"):
        assert not any(entity["accepted"] for entity in calibrated(draw_invoice(203).image))


def test_another_number_type_voids_the_certificate(calibrated, pages):
    saved = calibrated.model.confidence_model.config.certificate
    saved["number_type"] = {"bf16": "fp32", "fp32": "bf16"}[saved["number_type"]]
    with pytest.warns(VoidCertificateWarning, match="this machine runs"):
        assert calibrated(pages[0], records=True)["needs_review"]
