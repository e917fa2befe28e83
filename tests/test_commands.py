import csv
import json
import shutil

import pytest
from parts import python, write_labelled

from laser_cli.main import main
from laser_hf.results import ResultFile
from laser_hf.samples import draw_invoice


def test_scans_and_a_table_are_all_that_is_needed(run, scans, backbone, tmp_path):
    folder, table = scans
    status, _, said = run("train", folder, "--labels", table, "-o", tmp_path / "model", "--backbone", backbone)
    assert (status, "total: found 3 of 3" in said) == (0, True)
    assert run("extract", tmp_path / "model", folder, "-o", tmp_path / "out.csv")[0] == 0
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as found, table.open() as typed:
        assert [row["total"] for row in csv.DictReader(found)] == [row["total"] for row in csv.DictReader(typed)]
    # The results are labels too.
    report = json.loads(run("evaluate", tmp_path / "model", folder, "--labels", tmp_path / "out.csv", "--json")[1])
    assert (report["accuracy"], report["trained_on"]) == (1, 3)


def test_evaluate_lists_the_mistakes(run, model_folder, tmp_path):
    documents, table = write_labelled(tmp_path, [203])
    total = draw_invoice(203).values["total"]
    table.write_text(table.read_text().replace(total, "1.23"))
    _, printed, _ = run("evaluate", model_folder, documents, "--labels", table)
    assert [line.split()[:3] for line in printed.splitlines() if "invoice-203" in line] == [
        ["invoice-203", "total", "1.23"]
    ]
    assert "3 of 4 (75.0%)" in printed


def test_evaluate_scores_the_entities_of_a_page_file(run, model_folder, page_file):
    report = json.loads(run("evaluate", model_folder, page_file, "--json")[1])
    assert report["f1"] > 0.7
    assert report["per_label"]["total"]["support"] == 10


def test_a_bad_document_gets_an_error_and_the_rest_go_on(run, model_folder, page_file, tmp_path):
    (tmp_path / "a.pdf").touch()
    first, second, *_ = page_file.read_text().splitlines()
    (tmp_path / "b.jsonl").write_text(f"\ufeff{first}\r\n{{oops\r\n\r\n{second}")
    status, printed, said = run("extract", model_folder, tmp_path)
    records = [json.loads(line) for line in printed.splitlines()]
    assert (status, ["error" in record for record in records]) == (1, [True, False, True, False])
    assert "a.pdf: The file is empty" in said


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv"])
@pytest.mark.parametrize("kept", [0, 0.002, 0.37, 0.8, 1])
def test_an_interrupted_run_resumes_to_the_same_file(run, model_folder, page_file, tmp_path, name, kept):
    shutil.copy(page_file, tmp_path / "a.jsonl")
    shutil.copy(page_file, tmp_path / "same ids.jsonl")
    command = ("extract", model_folder, tmp_path, "-o", output := tmp_path / name)
    run(*command)
    whole = output.read_bytes()
    output.write_bytes(whole[: int(len(whole) * kept)])
    assert run(*command, "--resume")[0] == 0
    assert output.read_bytes() == whole


def test_nothing_is_overwritten_without_a_flag(run, model_folder, page_file, tmp_path):
    (output := tmp_path / "out.jsonl").write_text("precious")
    for arguments in (
        ("extract", model_folder, page_file, "-o", output),
        ("extract", model_folder, page_file, "-o", output, "--resume"),
        ("extract", model_folder, output, "-o", output, "--overwrite"),
        ("train", page_file, "-o", tmp_path),
        ("train", page_file, "-o", tmp_path, "--overwrite"),
        ("demo", "-o", tmp_path),
    ):
        assert run(*arguments)[0] == 2
        assert output.read_text() == "precious"
    assert run("extract", model_folder, page_file, "-o", output, "--overwrite")[0] == 0
    assert len(output.read_text().splitlines()) == 10


def test_text_stays_text_in_a_csv(tmp_path):
    texts = ["=SUM(A1)", " @cmd", "+1", "-2+3", "-12.50", 'a;b,"c"\nd']
    with ResultFile(tmp_path / "out.csv", ["a"]) as results:
        for text in texts:
            results.write({"document": "=x.pdf", "fields": {"a": {"text": text, "score": 1}}})
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [row["a"] for row in rows] == ["'=SUM(A1)", "'@cmd", "'+1", "'-2+3", "-12.50", 'a;b,"c" d']
    assert rows[0]["file"] == "'=x.pdf"


def test_help_and_a_mistyped_argument_import_nothing_heavy():
    code = """
import contextlib, sys
from laser_cli.main import main
for arguments in (["--help"], ["extrakt"], ["train", "missing", "-o", "m"]):
    with contextlib.suppress(SystemExit):
        main(arguments)
print("\\n", {"torch", "transformers", "laser_hf", "numpy"} & set(sys.modules))
"""
    assert python(code).split()[-1] == "set()"


def test_a_percentage_is_no_precision(page_file, capsys):
    with pytest.raises(SystemExit):
        main(["calibrate", "model", str(page_file), "--precision", "95"])
    assert "such as 0.95" in capsys.readouterr().err


def test_a_missing_model_is_named(run, page_file, tmp_path):
    for name in (tmp_path / "nowhere", tmp_path, "nowhere"):
        status, _, said = run("extract", name, page_file)
        assert (status, str(name) in said) == (2, True)


def test_without_the_ocr_extra_page_files_run_and_a_scan_names_it(model_folder, page_file, scans):
    code = """
import sys
sys.modules.update(dict.fromkeys(["cv2", "openvino", "pillow_heif", "pypdfium2", "rapidocr", "timm"]))
from laser_cli.main import main
main(["extract", *sys.argv[1:]])
"""
    records = [json.loads(line) for line in python(code, model_folder, page_file, scans[0]).splitlines()]
    assert all(record["entities"] for record in records[:10])
    assert ["'ocr' extra" in record["error"] for record in records[10:]] == [True] * 3


def test_extraction_holds_only_a_few_documents_at_a_time(ner, pages):
    taken = []
    results = ner(taken.append(number) or pages[0] for number in range(100_000))
    next(results)
    assert len(taken) < 2000


@pytest.mark.weights
def test_the_demo_reads_unseen_invoices(run, tmp_path):
    status, printed, _ = run("demo", "-o", tmp_path / "demo")
    assert status == 0
    assert int(printed.split("All")[-1].split()[0]) >= 32
    assert (tmp_path / "demo/review.html").exists()
