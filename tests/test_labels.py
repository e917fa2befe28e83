import json
import math

import pytest
from parts import line_page

from laser_hf import InputError, read_labelled

PAGES = {
    "Müller 1.pdf": "Müller GmbH\nDatum 07.05.2014\nSumme 4.904,94",
    "b.png": "Birch, Inc.\nDate 25 May 2014\nTotal 12.00",
}
CLEAN = 'file,company,date,total\nMüller 1.pdf,Müller GmbH,2014-05-07,4904.94\nb.png,"Birch, Inc.",2014-05-25,12.00\n'


@pytest.fixture
def place(tmp_path):
    (tmp_path / "pages.jsonl").write_text(
        "\n".join(json.dumps(line_page(text, id=name)) for name, text in PAGES.items())
    )

    def place(labels, name="values.csv", encoding="utf-8"):
        (tmp_path / name).write_text(labels, encoding, newline="")
        return read_labelled(tmp_path / "pages.jsonl", tmp_path / name)

    return place


def texts(labelled):
    return [{entity.label: page.text_of(entity.word_indices) for entity in page.entities} for page in labelled.pages]


def test_values_are_placed_and_reported(place):
    labelled = place(CLEAN)
    assert texts(labelled)[0] == {"company": "Müller GmbH", "date": "07.05.2014", "total": "4.904,94"}
    assert "total: found 2 of 2" in labelled.report()


@pytest.mark.parametrize(
    "table",
    [
        "\ufeffInvoices 2014;;;\r\n\r\nFile;company;date;total\r\nMüller 1;Müller GmbH;07.05.2014;4904,94\r\n"
        ";;;\r\nB;Birch, Inc.;25.05.2014;12\r\n",
        "sep=\t\nfile\tcompany\tdate\ttotal\nC:\\scans\\Mu\u0308ller 1.PDF\tMüller GmbH\t5/7/2014\t€4,904.94\n"
        "b.png\tBirch, Inc.\t5/25/2014\t$12.00",
        "company, date, total, file,\n Müller GmbH , 07/05/2014, 4 904.94, Müller 1.pdf,\n"
        '"Birch, Inc.", 25/05/2014, 12.0, b.png,',
        'file,company,date,total\nMüller 1.pdf,Müller GmbH,41766,4.90494E+03\nb.png,"Birch, Inc.",41784,1.2E+01',
    ],
)
def test_a_table_as_people_save_it_places_the_same(place, table):
    assert texts(place(table)) == texts(place(CLEAN))


def test_a_spreadsheets_error_is_unknown_and_a_five_digit_number_stays_one(place):
    [document] = place("file,number,total\nb.png,41766,#N/A").documents
    assert {label: cell for label, (cell, _) in document.typed.items()} == {"number": "41766"}


def test_a_blank_or_missing_value_is_unknown_and_none_is_absent(place):
    labelled = place("file,company,date,total\nb.png,(none),,99.00\nc.png,x,,1.00")
    assert labelled.pages[0].unknown_labels == ["date", "total"]
    assert all(
        part in labelled.report()
        for part in ("total: found 0 of 1; not in b.png", "no labels: Müller 1.pdf", "no such document: c.png")
    )


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("name,total\nb.png,12.00", "needs a heading row with a 'file' column"),
        ("file,total\nb.png,12,00", "line 2: a cell stands under no heading"),
        ("file,total\nb.png,12.00\nb.png,13.00", "line 3: 'b.png' has an earlier row"),
        ("file,total,total\nb.png,1,2", "two columns named 'total'"),
        ('file,company\nb.png,"Birch\nc.png,Alder\nd.png,Oak', "never closed"),
        ("file,total\nz.png,12.00", "No name in the labels"),
    ],
)
def test_an_ambiguous_table_says_why(place, table, message):
    with pytest.raises(InputError, match=message):
        place(table)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_names_the_fix(place, encoding):
    with pytest.raises(InputError, match="CSV UTF-8"):
        place(CLEAN, encoding=encoding)


def export(*values, image="/data/upload/3/1a2b3c4d-b.png"):
    results = [
        {"id": str(number), "original_width": 900, "original_height": 100, "value": part}
        for number, (shape, label) in enumerate(values)
        for part in (shape, shape | {"labels": [label]})
    ]
    return json.dumps([{"data": {"ocr": image}, "annotations": [{"result": results}]}])


def rectangle(x, y, width, height, rotation=0):
    return {"x": x / 9, "y": y, "width": width / 9, "height": height, "rotation": rotation}


def test_a_label_studio_box_covers_its_words_and_the_inner_one_wins(place):
    regions = export(
        (rectangle(5, 48, 130, 18), "line"), (rectangle(55, 48, 60, 18), "total"), (rectangle(800, 5, 20, 20), "stamp")
    )
    labelled = place(regions, "export.json")
    assert texts(labelled) == [{"line": "Total", "total": "12.00"}]
    assert "stamp: found 0 of 1" in labelled.report()


@pytest.mark.parametrize(
    ("degrees", "corner", "size"), [(90, (105, 48), (18, 50)), (180, (105, 66), (50, 18)), (-10, (55, 52), (50, 18))]
)
def test_a_rotated_box_turns_about_its_stored_corner(place, degrees, corner, size):
    assert math.prod(size) == 900
    assert texts(place(export((rectangle(*corner, *size, degrees), "total")), "export.json")) == [{"total": "12.00"}]


def test_another_json_file_is_refused(place):
    with pytest.raises(InputError, match="not a Label Studio export"):
        place('[{"image": "b.png", "label": []}]', "export.json")
