"""Generated till receipts and short invoices."""

from dataclasses import replace

from laser_hf.layout_prior import Role
from pretraining.sheet import Font, Sheet
from pretraining.wording import Wording


class Receipt:
    def __init__(self, text: Wording) -> None:
        self.text = text
        self.font = Font(20, text.uniform(0.4, 0.65), text.chance(0.8), text.chance(0.45), text.uniform(1.0, 1.5))
        self.pitch = self.font.pitch * self.font.size
        self.left = text.uniform(10, 200)
        self.right = self.left + self.pitch * text.choice([text.randint(28, 48)] * 5 + [text.randint(60, 90)])
        self.sheet = Sheet(text, self.right + text.uniform(10, 200))
        self.y = text.uniform(20, 400)
        self.money = text.choice(["{:,.2f}", "{:.2f}", "{:,.0f}", "{:,.0f}", "{:.0f}"])
        self.scale = 1 if "2f" in self.money else text.choice([100, 1000, 1000])
        self.marks = str.maketrans(",.", ".,") if text.chance(0.35) else {}
        self.currency = text.choice(["$", "€", "£", text.letters(2, 3), text.letters(2, 2).title()]) + text.choice(
            ["", " ", " "]
        )
        self.foreign = text.choice([0, 0.2, 0.7])

    def draw(self) -> Sheet:
        # Photos are often cropped to the part that matters.
        whole = self.text.chance(0.45)
        if whole:
            self.shop()
        self.sums(self.items())
        if whole:
            for _ in range(self.text.randint(0, 3)):
                self.centred(Role.PROSE, self.text.choice([self.text.one("farewells"), self.text.prose(1)]))
        return self.sheet

    def amount(self, value: float, currency: float = 0.0) -> str:
        return self.currency * self.text.chance(currency) + self.money.format(value * self.scale).translate(self.marks)

    def next_line(self) -> None:
        self.y = max(self.y + self.font.size, *(piece.bottom for piece in self.sheet.pieces[-4:]))
        self.y += self.font.size * (self.font.leading - 1)

    def centred(self, role: Role, words: str | list[str], font: Font | None = None) -> None:
        middle, width = (self.left + self.right) / 2, self.right - self.left
        self.sheet.put(role, words, middle, self.y, font or self.font, width=width, align=0.5)
        self.next_line()

    def shop(self) -> None:
        text, put = self.text, self.sheet.put
        self.centred(Role.SENDER, text.company(), replace(self.font, size=20 * text.choice([1, 1, 1.3, 1.8])))
        if text.chance(0.4):
            self.centred(Role.MARGIN, text.choice(["({})", "Reg. No. {}", "{}"]).format(text.code()))
        self.centred(Role.ADDRESS, text.choice([text.address(), ", ".join(text.address() + [text.one("places")])]))
        for _ in range(text.randint(0, 2)):
            words = f"{text.choice(['Tel', 'Fax', 'Phone', 'VAT No', 'Tax ID'])}:"
            key = put(Role.KEY, words, (self.left + self.right) / 2 - 5 * self.pitch, self.y, self.font, align=1)
            put(Role.VALUE, text.phone(), key.right + self.pitch, self.y, self.font, key=key)
            self.next_line()
        self.y += text.uniform(0, 30)
        if text.chance(0.6):
            self.centred(Role.HEADING, text.choice(["Receipt", "Invoice", "Tax Invoice", "Sales Receipt", "Cash Sale"]))
        colon = text.choice([":", " :", ":", ""])
        for _ in range(text.randint(1, 5)):
            x = self.left
            while x < self.right - 14 * self.pitch:
                name = text.one("receipt_keys")
                key = put(Role.KEY, name + colon, x, self.y, self.font) if text.chance(0.85) else None
                words = {"Date": text.date, "Time": text.time, "Cashier": text.person}.get(name, text.code)()
                x = key.right + self.pitch * text.randint(1, 4) if key else x
                x = put(Role.VALUE, words, x, self.y, self.font, key=key).right + self.pitch * text.randint(2, 25)
            self.next_line()
        self.y += text.uniform(0, 30)
        if text.chance(0.6):
            for words, share in zip(
                [text.choice(["Item", "Description"]), "Qty", "Price", "Amount"], [0, 0.5, 0.72, 1], strict=True
            ):
                put(Role.KEY, words, self.left + share * (self.right - self.left), self.y, self.font, align=share)
            self.next_line()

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
        style = text.choice(["count first"] * 3 + ["count later", "two lines", "two lines", "no count"])
        count_form = text.choice(["{}", "{}", "{}", "{}x", "{} x", "x{}", "{}.00", "{}X"])
        has_unit_price, has_code = text.chance(0.8 if style == "two lines" else 0.25), text.chance(0.1)
        indent, currency, at = text.randint(1, 3) * pitch, text.choice([0, 0, 0, 1]), text.choice(["", "", "@", "@ "])
        total = 0.0
        for _ in range(text.choice([1, 1, 2, 2, 3, 3, 4, 5, 7, 12])):
            count, price = text.choice([1, 1, 1, 1, 2, 2, 3, 10]), round(text.uniform(2, 90) * 2) / 2
            total += count * price
            x, counted = left, count_form.format(count)
            if has_code:
                x = put(Role.ITEM_NUMBER, text.digits(4, 8), x, self.y, self.font).right + pitch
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
                put(Role.ITEM_NUMBER, at + self.amount(price), place, self.y, self.font, align=align)
            put(Role.ITEM_NUMBER, self.amount(count * price, currency), right, self.y, self.font, align=1)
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
                    put(Role.ITEM_NUMBER, self.amount(text.choice([0, 0, 2, 5])), right, self.y, self.font, align=1)
                self.next_line()
        return total

    def sums(self, total: float) -> None:
        text, put = self.text, self.sheet.put
        rows = []
        if text.chance(0.65):
            rows.append((Role.SUM_PART, text.choice(text.lists["sum_parts"][:4]), total))
            for _ in range(text.choice([0, 1, 1, 2, 3])):
                rows.append(
                    (
                        Role.SUM_PART,
                        text.choice(text.lists["sum_parts"][4:]),
                        part := total * text.choice([0, 0.05, 0.1]),
                    )
                )
                total += part
        rows.append((Role.SUM, text.one("sums"), total))
        if text.chance(0.85):
            paid = text.choice([total, total // 50 * 50 + 50])
            rows.append((Role.SUM, text.one("payments"), paid))
            rows += [(Role.SUM, text.one("changes"), paid - total)] * text.chance(0.75)
        if text.chance(0.25):
            rows.insert(text.choice([0, len(rows), len(rows) - 1]), (Role.SUM, text.one("counts"), -1))
        x, align = text.choice(
            [(self.left, 0)] * 3 + [(self.left + 6 * self.pitch, 0), (self.right - 13 * self.pitch, 1)]
        )
        colon, currency = text.choice(["", "", "", ":", " :", "."]), text.choice([0, 0, 0.5, 1])
        self.y += text.uniform(0, 40)
        for role, words, value in rows:
            font = (
                replace(self.font, size=30, pitch=self.font.pitch * 0.7)
                if role is Role.SUM and text.chance(0.15)
                else self.font
            )
            words = text.foreign_word().title() if text.chance(self.foreign / 2) else words
            key = put(role, words + colon, x, self.y, font, align=align)
            if value < 0:
                amount = put(role, str(text.randint(1, 9)), key.right + self.pitch * text.randint(1, 9), self.y, font)
            else:
                amount = put(role, self.amount(value, currency), self.right, self.y, font, align=1)
            self.sheet.join(key, amount)
            self.next_line()
            self.y += text.choice([0, 0, 0, 20])
