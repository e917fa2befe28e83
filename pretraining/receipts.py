"""Generated till receipts."""

from dataclasses import replace

from laser_hf.layout_prior import Role, Trait
from pretraining.sheet import Font, Sheet
from pretraining.wording import Wording

type SumRow = tuple[Role, str, float, Trait]


class Receipt:
    def __init__(self, text: Wording) -> None:
        self.text = text
        self.font = Font(20, text.uniform(0.4, 0.65), text.chance(0.8), text.chance(0.4), text.uniform(1.0, 1.5))
        self.pitch = self.font.pitch * self.font.size
        self.left = text.uniform(10, 200)
        self.right = self.left + self.pitch * text.choice([text.randint(28, 48)] * 5 + [text.randint(48, 80)])
        self.sheet = Sheet(text, self.right + text.uniform(10, 200))
        self.y = text.uniform(20, 400)
        # Photos are often cropped to the part that matters.
        self.whole = text.chance(0.62)
        self.money = text.choice(["{:,.2f}", "{:.2f}"] * (4 if self.whole else 1) + ["{:,.0f}", "{:,.0f}", "{:.0f}"])
        self.scale = 1 if "2f" in self.money else text.choice([100, 1000, 1000])
        self.marks = str.maketrans(",.", ".,") if text.chance(0.3) else {}
        self.currency = text.choice(["$", "€", "£", text.letters(2, 3), text.letters(2, 2), text.letters(2, 2).title()])
        self.currency += text.choice(["", " ", " "])
        self.foreign = text.choice([0, 0.2, 0.7])
        self.colon = text.choice([":", " :", ":", ""])
        self.head_align = text.choice([0.5, 0.5, 0.5, 0.5, 0])

    def draw(self) -> Sheet:
        text = self.text
        if not self.whole:
            self.sums(self.items())
            return self.sheet
        self.shop()
        dated_below = text.chance(0.25)
        self.details(dated=not dated_below or text.chance(0.2))
        self.column_heads()
        self.sums(total := self.items())
        if text.chance(0.5):
            self.tax_table(total)
        if dated_below:
            self.details(dated=True)
        for _ in range(text.randint(0, 4)):
            notes = [text.one("farewells"), text.one("farewells"), text.prose(1), text.contact(), text.code()]
            self.centred(Role.PROSE, text.choice(notes))
        return self.sheet

    def amount(self, value: float, currency: float = 0.0) -> str:
        return self.currency * self.text.chance(currency) + self.money.format(value * self.scale).translate(self.marks)

    def next_line(self) -> None:
        self.y = max(self.y + self.font.size, *(piece.bottom for piece in self.sheet.pieces[-4:]))
        self.y += self.font.size * (self.font.leading - 1)

    def centred(self, role: Role, words: str | list[str], font: Font | None = None, trait: Trait = Trait.NONE) -> None:
        width = self.right - self.left
        x = self.left + self.head_align * width
        self.sheet.put(role, words, x, self.y, font or self.font, width=width, align=self.head_align, trait=trait)
        self.next_line()

    def centred_row(self, *pieces: tuple[Role, str, Trait]) -> None:
        """Pieces on one line, with no more than a space between them."""
        spare = self.right - self.left - self.font.width(" ".join(words for _, words, _ in pieces))
        x, key = self.left + self.head_align * spare, None
        for role, words, trait in pieces:
            piece = self.sheet.put(role, words, x, self.y, self.font, key=key, trait=trait)
            x, key = piece.right + self.font.width(" "), piece if role is Role.KEY else None
        self.next_line()

    def shop(self) -> None:
        text, name = self.text, self.text.company()
        large = replace(self.font, size=20 * text.choice([1.3, 1.8, 2.5]))
        if text.chance(0.25):
            # A note by hand, or a filing number.
            note = text.choice([text.person().lower(), text.code(), text.digits(1, 8), text.letters(1, 2)])
            self.sheet.put(Role.MARGIN, note, text.uniform(self.left, self.right - 150), self.y, large)
            self.y += text.uniform(50, 120)
        if text.chance(0.3):
            logos = [name.split()[0], " ".join(name.split()[:2]), text.name_of_thing(), "Welcome"]
            self.centred(
                Role.HEADING, text.choice([*logos, text.one("receipt_titles")]), text.choice([large, self.font])
            )
        number = text.choice(["({})", "({})", "{}", "Reg. No. {}", "(Company No: {})"]).format(text.registration())
        if text.chance(0.25):
            self.centred_row((Role.SENDER, name, Trait.COMPANY), (Role.MARGIN, number, Trait.CODE))
        else:
            self.centred(Role.SENDER, name, text.choice([self.font, self.font, replace(large, size=26)]), Trait.COMPANY)
            if text.chance(0.45):
                self.centred(Role.MARGIN, number, trait=Trait.CODE)
        if text.chance(0.2):
            self.contact()
        if text.chance(0.12):
            self.centred(Role.PROSE, text.choice([text.name_of_thing(), f"({text.company()})"]))
        address = text.postal_address()
        self.centred(Role.ADDRESS, text.choice([address, address, " ".join(address)]), trait=Trait.ADDRESS)
        for _ in range(text.choice([0, 1, 1, 2, 2, 3])):
            self.contact()
        self.y += text.uniform(0, 30)
        if text.chance(0.65):
            self.centred(
                Role.HEADING, text.choice(["{}", "{}", "- {} -", "** {} **"]).format(text.one("receipt_titles"))
            )

    def contact(self) -> None:
        text, none = self.text, Trait.NONE

        def phone(key: str) -> list[tuple[Role, str, Trait]]:
            return [(Role.KEY, key + self.colon, none), (Role.VALUE, text.phone(), Trait.PHONE)]

        tax_id = [(Role.KEY, text.one("tax_id_keys") + self.colon, none), (Role.VALUE, text.digits(8, 12), Trait.CODE)]
        rows = [
            phone(text.choice(["Tel", "Tel.", "Phone", "Tel No"])),
            phone("Tel") + phone("Fax"),
            phone("")[1:],
            tax_id,
        ]
        self.centred_row(*text.choices([*rows, [(Role.MARGIN, text.contact(), none)]], [4, 2, 1, 5, 1.5])[0])

    def detail(self, name: str) -> list[tuple[str, Trait]]:
        text = self.text
        if name in text.lists["issue_date_keys"]:
            return [(text.printed_date(), Trait.ISSUE_DATE), *[(text.time(), Trait.TIME)] * text.chance(0.55)]
        if name in text.lists["number_of_document_keys"]:
            return [(text.code(), Trait.DOCUMENT_NUMBER)]
        if name in text.lists["due_date_keys"]:
            return [(text.printed_date(), Trait.DATE)]
        makers = {
            "Time": (text.time, Trait.TIME),
            "Cashier": (text.person, Trait.PERSON),
            "Server": (text.person, Trait.PERSON),
        }
        make, trait = makers.get(name, (text.code, Trait.CODE))
        return [(make(), trait)]

    def details(self, *, dated: bool) -> None:
        text, put = self.text, self.sheet.put
        names = [text.one("receipt_keys") for _ in range(text.randint(0, 5))]
        names += [text.one("issue_date_keys")] * dated + [text.one("number_of_document_keys")] * text.chance(0.8)
        names += [text.one("due_date_keys")] * text.chance(0.05)
        x, keyed, tab = self.left, text.choice([1, 1, 0.7, 0.2]), text.choice([0, 0, 12]) * self.pitch
        for name in text.sample(names, len(names)):
            key = put(Role.KEY, name + self.colon, x, self.y, self.font) if text.chance(keyed) else None
            x = max(key.right + self.pitch * text.choice([0.5, 1, 1, 3]), self.left + tab) if key else x
            for words, trait in self.detail(name):
                x = put(Role.VALUE, words, x, self.y, self.font, key=key, trait=trait).right + self.pitch
            x += self.pitch * text.choice([0, 1, 4, 8, 50, 50])
            if x > self.right - 14 * self.pitch:
                x = self.left
                self.next_line()
        self.next_line()
        self.y += text.uniform(0, 30)

    def cells(self, role: Role, texts: list[str], trait: Trait = Trait.NONE) -> None:
        for words, share in zip(texts, [0, 0.5, 0.74, 1], strict=True):
            if words:
                x = self.left + share * (self.right - self.left)
                self.sheet.put(role, words, x, self.y, self.font, align=share, trait=trait if share else Trait.NONE)
        self.next_line()

    def column_heads(self) -> None:
        if self.text.chance(0.6):
            last = self.text.choice(["Amount", "Total", f"Amount ({self.currency.strip()})"])
            self.cells(Role.KEY, [self.text.choice(["Item", "Description"]), "Qty", "Price", last])

    def tax_table(self, total: float) -> None:
        text, tax = self.text, self.text.choice(["VAT", "GST", "Tax"])
        self.y += text.uniform(0, 30)
        self.cells(
            Role.KEY, [f"{tax} {text.choice(['Summary', 'Code', 'Rate'])}", "", text.choice(["Amount", "Net"]), tax]
        )
        rate = text.randint(0, 20)
        for name in [f"{text.letters(1, 2)} {rate}%", *["Total"] * text.chance(0.4)]:
            self.cells(Role.VALUE, [name, "", self.amount(total), self.amount(total * rate / 100)], Trait.MONEY)

    def good(self) -> str:
        text = self.text
        words = [
            text.foreign_word() if text.chance(self.foreign) else text.one("goods", "goods", "goods_modifiers", "any")
            for _ in range(text.choice([1, 2, 2, 2, 3, 3, 4, 5]))
        ]
        if text.chance(0.2):
            words.append(
                text.choice(
                    ["(L)", "S", "500ml", "2 pcs", "+ " + text.one("goods"), text.digits(1, 3), text.letters(1, 3)]
                )
            )
        return " ".join(words).title()

    def items(self) -> float:
        text, put, left, right, pitch = self.text, self.sheet.put, self.left, self.right, self.pitch
        style = text.choice(["count first"] * 3 + ["count later", "count later", "two lines", "two lines", "no count"])
        count_form = text.choice(["{}", "{}", "{}", "{}x", "{} x", "x{}", "{}.00", "{}X"])
        has_unit_price, has_code = text.chance(0.8 if style == "two lines" else 0.3), text.chance(0.15)
        indent, currency, at = text.randint(1, 3) * pitch, text.choice([0, 0, 0, 1]), text.choice(["", "", "@", "@ "])
        tax_code = text.letters(1, 2) if self.whole and text.chance(0.3) else ""
        total = 0.0
        for _ in range(text.choice([1, 1, 2, 2, 3, 3, 4, 5, 7, 12])):
            count = text.choice([1, 1, 1, 1, 2, 2, 3, 10])
            price = (
                round(text.uniform(2, 90) * 2) / 2
                if self.scale > 1
                else round(10 ** text.uniform(0, 2), text.choice([0, 1, 2]))
            )
            total += count * price
            x, counted = left, count_form.format(count)
            if has_code:
                x = put(Role.ITEM_NUMBER, text.digits(4, 10), x, self.y, self.font, trait=Trait.CODE).right + pitch
            if style == "count first":
                x = put(Role.ITEM_NUMBER, counted, x, self.y, self.font).right + indent
            reserved = 0 if style == "two lines" else 9 + 9 * has_unit_price + 5 * (style == "count later")
            name = put(Role.ITEM, self.good(), x, self.y, self.font, width=right - x - reserved * pitch)
            if style == "two lines":
                self.next_line()
                x = put(Role.ITEM_NUMBER, counted, left + indent * 2, self.y, self.font).right
            elif style == "count later":
                x = max(right - (reserved - 1) * pitch, name.right + pitch)
                put(Role.ITEM_NUMBER, counted, x, self.y, self.font)
            if has_unit_price:
                place, align = (x + indent, 0) if style == "two lines" else (right - 9 * pitch, 1)
                put(Role.ITEM_NUMBER, at + self.amount(price), place, self.y, self.font, align=align, trait=Trait.MONEY)
            put(
                Role.ITEM_NUMBER,
                self.amount(count * price, currency),
                right,
                self.y,
                self.font,
                align=1,
                trait=Trait.MONEY,
            )
            if tax_code:
                put(Role.ITEM_NUMBER, tax_code, right + pitch, self.y, self.font)
            self.next_line()
            while text.chance(0.15):
                put(
                    Role.ITEM,
                    text.choice(["", "", "- ", "+"]) + self.good(),
                    name.boxes[0][0] + indent,
                    self.y,
                    self.font,
                )
                if text.chance(0.4):
                    put(
                        Role.ITEM_NUMBER,
                        self.amount(text.choice([0, 0, 2, 5])),
                        right,
                        self.y,
                        self.font,
                        align=1,
                        trait=Trait.MONEY,
                    )
                self.next_line()
        return total

    def sum_rows(self, total: float) -> list[SumRow]:
        text, money = self.text, Trait.MONEY
        tax = text.choice(["Tax", "VAT", "GST"])
        rows: list[SumRow] = []
        if text.chance(0.65):
            names = [
                *text.lists["sum_parts"][:4],
                *[f"Total {text.choice(['Excl.', 'before', 'excluding'])} {tax}"] * self.whole,
            ]
            rows.append((Role.SUM_PART, text.choice(names), total, money))
            for _ in range(text.choice([0, 1, 1, 2, 3])):
                name, part = text.choice(text.lists["sum_parts"][4:]), total * text.choice([0, 0.05, 0.06, 0.1])
                name = f"Total {tax}" if self.whole and text.chance(0.15) else name
                rows.append(
                    (Role.SUM_PART, name, part, Trait.TAX if any(map(name.count, ("Tax", "VAT", "GST"))) else money)
                )
                total += part
        inclusive = f"Total {text.choice(['', 'Sales ', 'Amount '])}"
        inclusive += f"{text.choice(['Incl.', 'Inclusive of', 'including', 'with'])} {tax}"
        name = inclusive if self.whole and text.chance(0.25) else text.one("sums")
        if self.whole and text.chance(0.3):
            rounded = round(total * 20) / 20
            rows += [
                (Role.SUM_PART, name, total, money),
                (Role.SUM_PART, text.one("roundings"), rounded - total, money),
            ]
            name, total = text.choice([text.one("sums"), text.one("sums"), "Total Rounded", "Rounded Total"]), rounded
        rows.append((Role.SUM, name, total, Trait.TOTAL))
        if text.chance(0.85):
            paid = text.choice([total, total // 50 * 50 + 50, total // 10 * 10 + 10])
            rows.append((Role.SUM, text.one("payments"), paid, money))
            rows += [(Role.SUM, text.one("changes"), paid - total, money)] * text.chance(0.75)
        if self.whole and text.chance(0.2):
            name = text.choice([f"{tax} included in total", "Total Savings", f"Total includes {tax}"])
            rows.append((Role.SUM_PART, name, total * 0.06, money))
        if text.chance(0.25):
            rows.insert(text.choice([0, len(rows), len(rows) - 1]), (Role.SUM, text.one("counts"), 0, Trait.NONE))
        return rows

    def sums(self, total: float) -> None:
        text, put = self.text, self.sheet.put
        x, align = text.choice(self.sum_places())
        colon, currency = text.choice(["", "", "", ":", ":", " :", "."]), text.choice([0, 0, 0.5, 1])
        self.y += text.uniform(0, 40)
        for role, words, value, trait in self.sum_rows(total):
            large = role is Role.SUM and text.chance(0.3 if trait is Trait.TOTAL else 0.08)
            font = replace(self.font, size=30, pitch=self.font.pitch * 0.7) if large else self.font
            words = text.foreign_word().title() if not self.whole and text.chance(self.foreign / 2) else words
            words += f" ({self.currency.strip()})" * (self.whole and text.chance(0.1))
            key = put(role, words + colon, x, self.y, font, align=align)
            if trait is Trait.NONE:
                amount = put(role, str(text.randint(1, 9)), key.right + self.pitch * text.randint(1, 9), self.y, font)
            else:
                printed = self.amount(value, currency)
                amount = put(
                    role,
                    printed,
                    max(self.right, key.right + font.width(f" {printed}")),
                    self.y,
                    font,
                    align=1,
                    trait=trait,
                )
            self.sheet.join(key, amount)
            self.next_line()
            self.y += text.choice([0, 0, 0, 20])

    def sum_places(self) -> list[tuple[float, float]]:
        """Where the names of the sums may stand, with their alignment."""
        return [(self.left, 0)] * 3 + [
            (self.left + 6 * self.pitch, 0),
            *[(self.right - 13 * self.pitch, 1)] * (1 + self.whole),
        ]
