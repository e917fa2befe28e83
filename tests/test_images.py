import stat
import struct
import zlib

import numpy as np
import pytest
from parts import python, read
from PIL import Image, ImageDraw, ImageFont

from laser_hf import Reader, iter_sources
from laser_hf.reading.cache import cache_folder
from laser_hf.reading.words import word_spans
from laser_hf.samples import write_scans

LINES = ["Harbour Cafe and Bakery", "Date:14.03.2025", "Total amount 19.50", "Thank you for coming"]
WORDS = [
    "Harbour",
    "Cafe",
    "and",
    "Bakery",
    "Date:",
    "14.03.2025",
    "Total",
    "amount",
    "19.50",
    "Thank",
    "you",
    "for",
    "coming",
]


@pytest.fixture(scope="module")
def upright():
    image = Image.new("L", (420, 260), 255)
    ImageDraw.Draw(image).multiline_text((30, 30), "\n".join(LINES), 0, ImageFont.load_default(28), spacing=26)
    return image


def transparent(image):
    return Image.merge("RGBA", [*[Image.new("L", image.size, 0)] * 3, image.point(lambda level: 255 - level)])


@pytest.mark.parametrize(
    ("name", "convert"),
    [
        ("grey.png", lambda image: image),
        ("colour.JPG", lambda image: image.convert("RGB")),
        ("cmyk.jpg", lambda image: image.convert("CMYK")),
        ("palette.png", lambda image: image.convert("P")),
        ("transparent.png", transparent),
        ("deep.png", lambda image: Image.fromarray(np.asarray(image).astype(np.uint16) * 200 + 3000)),
        ("fax.tiff", lambda image: image.convert("1", dither=Image.Dither.NONE)),
        ("счёт 請求書.webp", lambda image: image),
        ("phone.heic", lambda image: image.convert("RGB")),
    ],
)
def test_every_kind_of_image_reads_the_same(upright, tmp_path, name, convert):
    import laser_hf.reading.images  # noqa: F401 - teaches Pillow to write HEIC

    convert(upright).save(tmp_path / name)
    assert read(tmp_path / name).pages[0].words == WORDS


@pytest.mark.parametrize("turns", range(4))
def test_a_turned_scan_reads_upright_with_boxes_on_the_page_as_shown(upright, tmp_path, turns):
    upright.rotate(90 * turns, expand=True).save(tmp_path / "turned.png")
    [page] = read(tmp_path / "turned.png").pages
    assert page.words == WORDS
    canvas = ImageDraw.Draw(shown := upright.rotate(90 * turns, expand=True))
    for index in range(len(WORDS)):
        canvas.rectangle(page.box_of([index]), 255)
    assert (np.asarray(shown) < 128).sum() < 0.1 * (np.asarray(upright) < 128).sum()


@pytest.mark.parametrize("suffix", ["jpg", "tiff", "png"])
def test_an_exif_orientation_is_applied(upright, tmp_path, suffix):
    (exif := Image.Exif())[0x0112] = 6
    upright.rotate(90, expand=True).save(tmp_path / f"photo.{suffix}", exif=exif)
    [page] = read(tmp_path / f"photo.{suffix}").pages
    assert (page.words, page.shown_size, page.quarter_turns) == (WORDS, upright.size, 0)


def test_each_page_of_a_tiff_is_read_and_a_blank_one_has_no_words(upright, tmp_path):
    upright.save(tmp_path / "three.tif", save_all=True, append_images=[Image.new("L", (300, 300), 255), upright])
    assert [page.words for page in read(tmp_path / "three.tif").pages] == [WORDS, [], WORDS]


@pytest.mark.parametrize("size", [(1, 1), (1, 3000), (3000, 2)])
def test_a_sliver_of_an_image_has_no_words(tmp_path, size):
    Image.effect_noise(size, 80).save(tmp_path / "sliver.png")
    assert read(tmp_path / "sliver.png").pages[0].words == []


def test_each_word_has_the_recognisers_steps(upright, tmp_path):
    upright.save(tmp_path / "scan.png")
    [page] = read(tmp_path / "scan.png").pages
    for word, steps in zip(page.words, page.ocr_steps, strict=True):
        assert len(steps) >= len(word)
        assert (steps[:, :3].sum(1) <= 1.01).all()
        assert np.median(steps[:, 0]) > 0.9


@pytest.mark.parametrize("suffix", ["png", "jpg", "tiff", "webp"])
@pytest.mark.parametrize(("share", "message"), [(0, "empty"), (0.5, "damaged")])
def test_an_empty_or_cut_off_file_says_so(upright, tmp_path, suffix, share, message):
    upright.save(path := tmp_path / f"scan.{suffix}")
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    assert message in str(read(path).error)


def test_limits_refuse_before_decoding(upright, tmp_path):
    upright.save(path := tmp_path / "huge.png")
    header = b"IHDR" + struct.pack(">IIBBBBB", 20_000, 20_000, 8, 0, 0, 0, 0)
    path.write_bytes(path.read_bytes()[:12] + header + struct.pack(">I", zlib.crc32(header)) + path.read_bytes()[33:])
    assert "LASER_HF_MAX_PIXELS" in str(read(path).error)
    with path.open("wb") as file:
        file.truncate(200_000_001)
    assert "LASER_HF_MAX_FILE_MB" in str(read(path).error)
    (dot := Image.new("1", (1, 1))).save(path := tmp_path / "long.tif", save_all=True, append_images=[dot] * 500)
    assert "LASER_HF_MAX_PAGES" in str(read(path).error)


def test_system_files_in_a_folder_are_ignored(tmp_path):
    for name in (".DS_Store", "Thumbs.db", "._a.pdf", "b.PDF", "a.png"):
        (tmp_path / name).touch()
    assert [source.content.name for source in iter_sources(tmp_path)] == ["a.png", "b.PDF"]


def test_the_cache_is_private_and_gives_the_same_page(upright, tmp_path, monkeypatch):
    monkeypatch.setenv("LASER_HF_CACHE", str(tmp_path / "cache"))
    upright.rotate(90, expand=True).save(tmp_path / "scan.png")
    read(tmp_path / "scan.png")
    assert not cache_folder().exists()
    [first], [second] = (next(Reader(cache=True).read_all(iter_sources(tmp_path / "scan.png"))).pages for _ in range(2))
    assert [stat.S_IMODE(path.stat().st_mode) for path in (cache_folder(), *cache_folder().iterdir())] == [0o700, 0o600]
    assert (first.digest, first.box_of([0]), first.thumbnail) == (second.digest, second.box_of([0]), second.thumbnail)
    assert all(map(np.array_equal, first.ocr_steps, second.ocr_steps, strict=True))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Total9.50", "Total 9.50"),
        ("No:17", "No: 17"),
        ("10:22", "10:22"),
        ("https://a.b", "https://a.b"),
        ("AB12", "AB12"),
    ],
)
def test_a_key_is_split_from_its_value(text, words):
    assert [text[start:end] for start, end in word_spans(text)] == words.split()


def test_a_wide_space_parts_a_key_from_its_number(tmp_path):
    write_scans(tmp_path / "scans", range(11, 12))
    [page] = read(tmp_path / "scans/invoice-11.jpg").pages
    assert {"Issued", "12/10/2026", "by", "11/11/2026"} <= set(page.words)


def test_reading_a_document_opens_no_connection(model_folder, scans, monkeypatch):
    for variable in ("HF_HUB_OFFLINE", "CI"):
        monkeypatch.delenv(variable, raising=False)
    code = """
import os, sys
def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto", "os.fork"):
        print(event, arguments, file=sys.stderr, flush=True)
        os._exit(9)
sys.addaudithook(refuse)
from laser_cli.main import main
main(["extract", *sys.argv[1:]])
assert sys.modules["openvino_telemetry"] is None and "onnxruntime" not in sys.modules
"""
    assert len(python(code, model_folder, scans[0]).splitlines()) == 3
