import json
import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from laser_hf import InputError, read_labelled
from laser_hf.review import write_review
from laser_hf.samples import draw_invoice


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        path = shutil.which("chromium") or shutil.which("chromium-browser")
        yield playwright.chromium.launch(executable_path=path, chromium_sandbox=os.geteuid() != 0 and path is not None)


@pytest.fixture
def review(browser, tmp_path):
    context = browser.new_context()
    tab, problems = context.new_page(), []
    tab.on("pageerror", lambda error: problems.append(error))
    tab.on(
        "request", lambda request: request.url.startswith(("file:", "data:", "blob:")) or problems.append(request.url)
    )

    def review(records):
        (tmp_path / "results.jsonl").write_text("".join(f"{json.dumps(record)}\n" for record in records))
        write_review(tmp_path / "results.jsonl", tmp_path / "review.html")
        tab.goto((tmp_path / "review.html").as_uri())
        return tab

    yield review
    context.close()
    assert not problems


def entity(label, text, score, accepted=False, box=(100, 200, 300, 250), words=(0,)):
    return {
        "label": label,
        "text": text,
        "score": score,
        "accepted": accepted,
        "page": 1,
        "box": box,
        "word_indices": words,
    }


def record(name, *entities, **missing):
    return {"document": str(name), "entities": entities, "fields": {one["label"]: one for one in entities} | missing}


def exported(tab, folder):
    with tab.expect_download() as download:
        tab.keyboard.press("Control+s")
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path


def test_corrections_by_keyboard_survive_a_reload_and_come_back_as_labels(review, scans, tmp_path):
    first, second, _ = sorted(scans[0].iterdir())
    total = draw_invoice(100).values["total"]
    tab = review(
        [
            record(first, entity("total", "1.00", 0.2), entity("company", "Oak", 0.9)),
            record(second, entity("total", "7.00", 0.5), company=None),
        ]
    )
    expect(tab.locator("#queue li span")).to_have_text(["not found", "1.00", "7.00", "Oak"])
    tab.keyboard.press("Alt+x")
    tab.keyboard.type(total)
    tab.keyboard.press("Enter")
    tab.keyboard.type("8.")
    tab.reload()
    expect(tab.locator("#count")).to_have_text("2 of 4 checked")
    expect(tab.locator("#value")).to_have_value("8.")
    tab.keyboard.press("Escape")
    expect(tab.locator("#value")).to_have_value("7.00")
    labelled = read_labelled(scans[0], exported(tab, tmp_path))
    assert [{label: text for label, (text, _) in truth.typed.items()} for truth in labelled.documents] == [
        {"total": total},
        {"company": ""},
    ]
    assert labelled.found["total"] == [str(first)]


def test_the_box_lies_on_its_place_in_the_picture(review, scans):
    tab = review([record(next(scans[0].iterdir()), entity("total", "1.00", 0.2))])
    tab.wait_for_function("() => document.getElementById('picture').naturalWidth > 0")
    picture, box = (tab.locator(name).bounding_box() for name in ("#picture", "#boxes div"))
    scale = 850 / picture["width"]
    assert [
        (box["x"] - picture["x"]) * scale,
        (box["y"] - picture["y"]) * scale,
        box["width"] * scale,
    ] == pytest.approx([100, 200, 200], abs=1)


def test_a_few_accepted_fields_follow_as_an_audit_and_rows_stay_few(review):
    tab = review([record(number, entity("date", "d", 0.4), entity("total", "t", 0.99, True)) for number in range(500)])
    expect(tab.locator("#count")).to_have_text("0 of 510 checked")
    assert tab.locator("#queue li").count() < 100
    expect(tab.locator("#queue")).not_to_contain_text("audit")


def test_text_stays_text(review, tmp_path):
    text = "</script><b>bold</b><!--"
    tab = review(
        [
            record("<i>name", entity("<u>label", text, 0.1), entity("total", "=SUM(A1)", 0.2)),
            {"document": "<s>", "error": text},
        ]
    )
    expect(tab.locator("#value")).to_have_value(text)
    assert tab.locator("b, i, u, s").count() == 0
    tab.keyboard.press("ArrowDown")
    tab.keyboard.press("Enter")
    assert '"\'=SUM(A1)"' in exported(tab, tmp_path).read_text()


@pytest.mark.parametrize("is_scan", [True, False])
def test_repeated_labels_come_back_as_marked_entities(review, scans, page_file, is_scan, tmp_path):
    documents = scans[0] if is_scan else page_file
    document = read_labelled(documents, scans[1] if is_scan else None).documents[0].document
    [page] = document.pages
    entities = [
        entity(label, page.words[index], index / 10, False, page.box_of([index]), [index])
        for index, label in enumerate("aab")
    ]
    tab = review([{"document": document.name, "entities": entities, "fields": {}}])
    tab.keyboard.press("Alt+x")
    tab.select_option("#label", "b")
    tab.keyboard.press("Enter")
    [page] = read_labelled(documents, exported(tab, tmp_path)).pages
    assert [(one.label, one.word_indices) for one in page.entities] == [("b", (1,)), ("b", (2,))]


def test_no_results_give_a_page_that_says_so(review, tmp_path):
    expect(review([]).locator("#note")).to_have_text("There is nothing to check.")
    with pytest.raises(InputError, match="--overwrite"):
        write_review(tmp_path / "results.jsonl", tmp_path / "review.html")
    with pytest.raises(InputError, match="line 1: this is not a result"):
        write_review(Path(__file__), tmp_path / "other.html")
