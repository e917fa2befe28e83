"""Made-up invoices as digital PDFs, set by Typst: three layouts, in English and German, some of several pages."""

import csv
import json
import random
from datetime import date, timedelta
from pathlib import Path

import typst

MONTHS = "Januar Februar März April Mai Juni Juli August September Oktober November Dezember"
WORDS = {
    "en": "Invoice|Invoice number|Invoice date|Due date|Bill to|Description|Qty|Price|Amount|Subtotal|VAT 19%|"
    "Total due|Please pay within 14 days.",
    "de": "Rechnung|Rechnungs-Nr.|Datum|Zahlungsziel|An|Bezeichnung|Menge|Einzelpreis|Betrag|Nettobetrag|"
    "zzgl. 19% USt.|Rechnungsbetrag|Bitte überweisen Sie den Betrag innerhalb von 14 Tagen.",
}
TEMPLATE = Path(__file__).with_name("invoice.typ")


def write_invoices(folder: Path, seeds: range) -> Path:
    """Write the PDFs into a new folder, and their values into a CSV beside it."""
    folder.mkdir(parents=True)
    with (table := folder.with_suffix(".csv")).open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["file", "sender", "number", "date", "total"])
        for seed in seeds:
            content, values = _invoice(seed)
            (folder / f"{seed}.pdf").write_bytes(typst.compile(str(TEMPLATE), sys_inputs={"invoice": content}))
            writer.writerow([f"{seed}.pdf", *values])
    return table


def _invoice(seed: int) -> tuple[str, list[str]]:
    draw, german = random.Random(seed), seed % 2
    words = WORDS["de" if german else "en"].split("|")

    def money(amount: float) -> str:
        return f"{amount:,.2f} €".translate(str.maketrans(",.", ".,")) if german else f"£{amount:,.2f}"

    def written(day: date) -> str:
        if german:
            return (
                f"{day.day}. {MONTHS.split()[day.month - 1]} {day.year}" if seed % 5 < 2 else day.strftime("%d.%m.%Y")
            )
        return day.strftime("%B %d, %Y" if seed % 5 < 2 else "%d/%m/%Y")

    def firm() -> str:
        name = draw.choice(["Nordlicht", "Quarry", "Lindenhof", "Saffron", "Talblick", "Westbrook", "Möwe", "Cobalt"])
        trade = draw.choice(["Media", "Technik", "Supplies", "Bau"])
        return f"{name} {trade} {draw.choice(['GmbH', 'AG'] if german else ['Ltd', 'LLP'])}"

    issued, number, sender = (
        date(2024, 1, 1) + timedelta(draw.randrange(900)),
        f"{draw.choice(['RE-', '', 'N'])}{draw.randint(1000, 99999)}",
        firm(),
    )
    lines = [(draw.randint(1, 9), draw.randint(300, 90000) / 100) for _ in range(draw.choice([1, 2, 4, 6, 9, 45]))]
    net = sum(count * price for count, price in lines)
    goods = ["Wartung", "Druckerpapier A4", "Support hours", "Network switch", "Beratung vor Ort"]
    content = {
        "sender": sender,
        "street": f"Hafenstraße {draw.randint(1, 99)}, 20457 Hamburg"
        if german
        else f"{draw.randint(1, 99)} Mill Road, Leeds",
        "customer": f"{firm()}\n{draw.randint(1, 99)} Ring\n{draw.randint(10000, 99999)} Neustadt",
        "details": [*zip(words[1:4], [number, written(issued), written(issued + timedelta(14))], strict=True)],
        "items": [(draw.choice(goods), str(count), money(price), money(count * price)) for count, price in lines],
        "sums": [money(net), money(net * 0.19), money(net * 1.19)],
    }
    content |= {"words": words, "style": seed % 3, "size": draw.randint(9, 12)}
    return json.dumps(content), [sender, number, issued.isoformat(), f"{net * 1.19:.2f}"]
