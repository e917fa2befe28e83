"""Made-up invoices in varied layouts, for the demo and the tests."""

import csv
import random
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from PIL import Image, ImageDraw, ImageFilter, ImageFont

from laser_hf.page import Entity, Page

WIDTH, HEIGHT = 850, 900
_NAMES = "Alder Birch Copper Dune Ember Fjord Granite Heron Indigo Juniper Kestrel Lantern Meadow Nimbus Orchard Pebble"
_TRADES = "Printing Tools Catering Logistics Ceramics Textiles Electrical Gardens Software Bakery Timber Optics"
_GOODS = "Paper rolls,Steel brackets,Desk lamp,Delivery,Cable set,Oak shelf,Consulting hours,Ink cartridge"
_FAMILIES = ("DejaVuSans", "DejaVuSerif", "DejaVuSansMono")


@cache
def _font(name: str, size: int) -> ImageFont.FreeTypeFont:
    # matplotlib brings these fonts to every system.
    package = find_spec("matplotlib")
    assert package is not None and package.origin is not None
    return ImageFont.truetype(Path(package.origin).parent / "mpl-data/fonts/ttf" / f"{name}.ttf", size)


@dataclass
class Sample:
    """An invoice as a picture, as a labelled page, and as the values that someone would type in from it."""

    family: str
    page: Page
    image: Image.Image = field(default_factory=lambda: Image.new("L", (WIDTH, HEIGHT), 255))
    values: dict[str, str] = field(default_factory=dict)

    def put(
        self, text: str, x: float, y: float, label: str = "", *, size: int = 17, bold: bool = False, align: float = 0
    ) -> float:
        """Set a line of text, and return where it ends. `align` is 0 to start at `x` and 1 to end there."""
        font, first = _font(self.family + "-Bold" * bold, size), len(self.page.words)
        x -= align * font.getlength(text)
        ImageDraw.Draw(self.image).text((x, y), text, 20, font)
        assert self.page.boxes is not None
        for word in text.split():
            self.page.words.append(word)
            self.page.boxes.append((round(x), round(y), round(x + font.getlength(word)), round(y + 1.15 * size)))
            x += font.getlength(f"{word} ")
        self.page.entities += [Entity(label, tuple(range(first, len(self.page.words))))] if label else []
        return x


def draw_invoice(seed: int) -> Sample:
    draw = random.Random(seed)
    sample = Sample(draw.choice(_FAMILIES), Page([], [], WIDTH, HEIGHT, f"invoice-{seed}"))
    put, left, right = sample.put, draw.randint(40, 80), WIDTH - draw.randint(40, 80)

    def firm() -> str:
        return " ".join(map(draw.choice, [_NAMES.split(), _TRADES.split(), ["Ltd", "Inc.", "GmbH", "& Co"]]))

    def street() -> str:
        return f"{draw.randint(1, 199)} {draw.choice(_NAMES.split())} {draw.choice(['Street', 'Road', 'Lane'])}"

    x, align = draw.choice([(left, 0), (WIDTH / 2, 0.5), (right, 1)])
    y, company = draw.randint(35, 70), firm()
    put(company, x, y, "company", size=draw.randint(22, 30), bold=True, align=align)
    put(f"{street()}, {draw.choice(_NAMES.split())}ton", x, y + 42, size=15, align=align)
    put(draw.choice(["INVOICE", "Invoice", "Tax Invoice"]), left, y := y + draw.randint(90, 120), size=24, bold=True)

    issued = date(2025, 1, 1) + timedelta(draw.randrange(700))
    date_form, colon = (
        draw.choice(["%d/%m/%Y", "%d.%m.%Y", "%Y-%m-%d", "%d %B %Y", "%b %d, %Y"]),
        draw.choice([":", ":", ""]),
    )
    number = draw.choice(["INV-{}", "{}", "A{}", "26/{}"]).format(draw.randint(1000, 99999))
    details = [
        (draw.choice(["Invoice no.", "Invoice number", "Number"]), number, "invoice number"),
        (draw.choice(["Date", "Invoice date", "Issued"]), issued.strftime(date_form), "date"),
        (draw.choice(["Due", "Due date", "Pay by"]), (issued + timedelta(30)).strftime(date_form), ""),
        (draw.choice(["Customer ID", "Order", "Account"]), str(draw.randint(100, 99999)), ""),
    ]
    details[:2] = draw.sample(details[:2], 2)
    customer_x, details_x = draw.choice([(left, 430), (520, left)])
    tab = draw.choice([0, 170])
    for row, line in enumerate([draw.choice(["Bill to", "Customer"]) + colon, firm(), street()]):
        put(line, customer_x, y + 55 + 27 * row, bold=not row)
    for row, (key, value, label) in enumerate(details[: draw.randint(3, 4)]):
        put(value, max(put(key + colon, details_x, y + 55 + 27 * row) + 6, details_x + tab), y + 55 + 27 * row, label)

    y += draw.randint(195, 230)
    currency, subtotal = draw.choice(["$", "€", "£", ""]), 0.0
    rows = [("Description", "Qty", "Price", "Amount")]
    for good in draw.sample(_GOODS.split(","), draw.randint(1, 6)):
        count, price = draw.randint(1, 9), draw.randint(200, 40000) / 100
        subtotal += count * price
        rows.append((good, str(count), f"{price:,.2f}", f"{count * price:,.2f}"))
    for row, cells in enumerate(rows):
        for cell, x in zip(cells, (left, right - 290, right - 150, right), strict=True):
            put(cell, x, y, bold=not row, align=x != left)
        y += 31
    ImageDraw.Draw(sample.image).line((left, y, right, y), 90)
    tax = round(subtotal * draw.choice([0.07, 0.1, 0.2]), 2)
    sums = [("Subtotal", subtotal, ""), (draw.choice(["VAT", "Tax"]), tax, "")]
    for key, amount, label in [
        *sums,
        (draw.choice(["Total", "TOTAL", "Total due", "Amount due"]), subtotal + tax, "total"),
    ]:
        put(key + colon, right - 300, y := y + 30, bold=bool(label))
        put(f"{currency}{amount:,.2f}", right, y, label, bold=bool(label), align=1)
    put(
        draw.choice(["Thank you for your order.", "Payable within 30 days.", "Late payments cost 15.00 extra."]),
        left,
        y + 70,
        size=15,
    )
    sample.values = {
        "company": company,
        "invoice number": number,
        "date": issued.isoformat(),
        "total": f"{subtotal + tax:.2f}",
    }
    return sample


def write_scans(folder: Path, seeds: range) -> Path:
    """Write invoices into a new folder, slightly skewed and blurred, and their values into a CSV beside it."""
    folder.mkdir(parents=True)
    rows = []
    for seed in seeds:
        sample, name = draw_invoice(seed), f"invoice-{seed}.jpg"
        skewed = sample.image.rotate(random.Random(seed).uniform(-1.2, 1.2), Image.Resampling.BICUBIC, fillcolor=255)
        skewed.filter(ImageFilter.GaussianBlur(0.4)).save(folder / name, quality=70)
        rows.append({"file": name} | sample.values)
    with (table := folder.with_suffix(".csv")).open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return table
