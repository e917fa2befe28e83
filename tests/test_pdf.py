import tracemalloc

import numpy as np
import pypdfium2 as pdfium
import pytest
from parts import read, typeset
from PIL import Image, ImageDraw, ImageFont

from laser_hf.reading import page_picture

TEXT = "Harbour Cafe and Bakery\n\nInvoice number 4711\n\nTotal amount 19.50"
SOURCE = f"#set page(width: 12cm, height: 8cm)\n#set text(14pt)\n{TEXT}"


def handmade(path, content="", size="300 200", font="", page="", catalog="", trailer="", more=""):
    """PDFium rebuilds the missing cross-reference table."""
    path.write_bytes(
        f"""%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R{catalog}>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 {size}]/Contents 4 0 R/Resources<</Font<</F 5 0 R>>>>{page}>> endobj
4 0 obj {stream(content)} endobj
5 0 obj <</Type/Font/Subtype/Type1/BaseFont/Helvetica{font}>> endobj
{more}
trailer <</Root 1 0 R{trailer}>>
%%EOF""".encode()
    )
    return path


def stream(content):
    return f"<</Length {len(content)}>> stream\n{content}\nendstream"


def test_a_text_layer_is_used_without_ocr(tmp_path):
    [page] = read(typeset(tmp_path / "digital.pdf", f"{SOURCE}\n\nOffice Größe")).pages
    assert (page.words, page.ocr_steps) == ([*TEXT.split(), "Office", "Größe"], None)


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_boxes_lie_over_their_words_on_a_rotated_and_cropped_page(tmp_path, rotation):
    document = pdfium.PdfDocument(typeset(tmp_path / "plain.pdf", SOURCE))
    document[0].set_rotation(rotation)
    document[0].set_cropbox(15, 40, 300, 215)
    document.save(path := tmp_path / "turned.pdf")
    [page] = read(path).pages
    assert page.words == TEXT.split()
    picture, size = page_picture(path, 1)
    assert page.shown_size == pytest.approx(size)
    ink = (np.asarray(picture) < 128).sum()
    for index in range(len(page.words)):
        ImageDraw.Draw(picture).rectangle([side * picture.width / size[0] for side in page.box_of([index])], 255)
    assert (np.asarray(picture) < 128).sum() < 0.02 * ink


def test_a_name_that_is_only_in_a_picture_comes_from_ocr(tmp_path):
    logo = Image.new("L", (500, 90), 255)
    ImageDraw.Draw(logo).text((10, 10), "Kestrel Optics", 0, ImageFont.load_default(60))
    logo.save(tmp_path / "logo.png")
    source = f'{SOURCE}\n#place(bottom, image("logo.png", width: 5cm))\n#pagebreak()\n'
    source += f'#image("logo.png")\n#pagebreak()\n{TEXT}'
    mixed, scanned, digital = read(typeset(tmp_path / "mixed.pdf", source)).pages
    assert (mixed.words, scanned.words, digital.words) == (
        [*TEXT.split(), "Kestrel", "Optics"],
        ["Kestrel", "Optics"],
        TEXT.split(),
    )


@pytest.mark.parametrize("target", ["0024", "E041", "0044"])
def test_a_text_layer_of_nonsense_gives_way_to_ocr(tmp_path, target):
    mapping = f"1 begincodespacerange <00> <FF> endcodespacerange 1 beginbfrange <41> <7A> <{target}> endbfrange"
    content = f"BT /F 16 Tf 30 TL 20 170 Td {' '.join(f"({line}) '" for line in TEXT.split('\n\n'))} ET"
    path = handmade(tmp_path / "odd.pdf", content, font="/ToUnicode 6 0 R", more=f"6 0 obj {stream(mapping)} endobj")
    assert "Harbour" not in pdfium.PdfDocument(path)[0].get_textpage().get_text_range()
    assert read(path).pages[0].words == TEXT.split()


def test_what_was_typed_into_a_form_is_read(tmp_path):
    field = "6 0 obj <</Type/Annot/Subtype/Widget/FT/Tx/T(name)/V(Kestrel)/F 4"
    field += "/Rect[150 160 280 185]/DA(/F 14 Tf 0 g)>> endobj"
    form = "/AcroForm<</Fields[6 0 R]/NeedAppearances true/DR<</Font<</F 5 0 R>>>>>>"
    path = handmade(
        tmp_path / "form.pdf",
        "BT /F 14 Tf 20 168 Td (Customer name) Tj ET",
        page="/Annots[6 0 R]",
        catalog=form,
        more=field,
    )
    assert read(path).pages[0].words == ["Customer", "name", "Kestrel"]


def test_a_locked_or_cut_off_pdf_says_so(tmp_path):
    lock = f"/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'ab' * 32}>/U<{'cd' * 32}>>>"
    assert "locked with a password" in str(read(handmade(tmp_path / "locked.pdf", trailer=lock)).error)
    (path := typeset(tmp_path / "cut.pdf", SOURCE)).write_bytes(path.read_bytes()[:900])
    assert "damaged or cut off" in str(read(path).error)


def test_too_many_pages_are_refused_until_the_limit_is_raised(tmp_path, monkeypatch):
    path = typeset(tmp_path / "long.pdf", "#for _ in range(501) [Another invoice #pagebreak(weak: true)]")
    assert "501 pages in a document is past the limit of 500" in str(read(path).error)
    monkeypatch.setenv("LASER_HF_MAX_PAGES", "600")
    assert len(read(path).pages) == 501


def test_a_page_declared_huge_takes_little_memory(tmp_path):
    path = handmade(tmp_path / "huge.pdf", "0 0 5000 5000 re f", size="14400 14400")
    assert np.prod(page_picture(path, 1)[0].size) <= 16_000_000
    tracemalloc.start()
    document, (_, peak) = read(path), tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (document.error, peak < 300e6) == (None, True)
