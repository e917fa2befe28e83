"""Generated invoices on sheets of paper."""

from dataclasses import replace

from laser_hf.layout_prior import Role, Trait
from pretraining.receipts import Receipt, SumRow
from pretraining.sheet import Sheet
from pretraining.wording import Wording


class Invoice(Receipt):
    def __init__(self, text: Wording) -> None:
        super().__init__(text)
        self.font = replace(
            self.font, fixed=text.chance(0.15), capitals=text.chance(0.05), leading=text.uniform(1.1, 1.7)
        )
        self.right = self.left + self.pitch * text.randint(65, 115)
        self.sheet = Sheet(text, self.right + self.left)
        self.whole, self.money, self.scale = True, "{:,.2f}", text.choice([1, 1.01, 13])
        self.head_align = text.choice([0, 0, 0.5, 1])

    def draw(self) -> Sheet:
        text = self.text
        name = text.company()
        self.centred(Role.SENDER, name, replace(self.font, size=text.uniform(20, 40)), Trait.COMPANY)
        address = text.postal_address()
        self.centred(Role.ADDRESS, text.choice([address, " ".join(address)]), trait=Trait.ADDRESS)
        for _ in range(text.choice([0, 0, 1, 2])):
            self.contact()
        self.y += text.uniform(10, 80)
        self.head_align = text.choice([0, 0, 0.5, 1])
        self.centred(Role.HEADING, text.one("receipt_titles"), replace(self.font, size=text.uniform(20, 45)))
        top, middle = self.y + text.uniform(5, 50), (self.left + self.right) / 2
        bottoms = []
        for part, x in zip(
            text.sample([self.customer, self.references], 2), [self.left, middle + text.uniform(0, 100)], strict=True
        ):
            stacked = bottoms and text.chance(0.2)
            self.y = self.y + 30 if stacked else top
            part(self.left if stacked else x)
            bottoms.append(self.y)
        self.y, self.head_align = max(bottoms) + text.uniform(20, 80), 0
        self.column_heads()
        self.sums(self.items())
        self.y += text.uniform(20, 200)
        for _ in range(text.randint(0, 3)):
            self.centred(Role.PROSE, text.choice([text.prose(1), text.one("farewells"), f"{name} IBAN {text.code()}"]))
        return self.sheet

    def customer(self, x: float) -> None:
        text, put = self.text, self.sheet.put
        if text.chance(0.7):
            put(Role.KEY, text.one("customer_keys") + self.colon, x, self.y, self.font)
            self.next_line()
        name, trait = text.choice([(text.company(), Trait.COMPANY), (text.person(), Trait.PERSON)])
        put(Role.VALUE, name, x, self.y, self.font, width=30 * self.pitch, trait=trait)
        self.next_line()
        put(Role.VALUE, text.address(), x, self.y, self.font, width=30 * self.pitch, trait=Trait.ADDRESS)
        self.next_line()

    def references(self, x: float) -> None:
        text, put = self.text, self.sheet.put
        names = [
            text.one("number_of_document_keys"),
            text.one("issue_date_keys"),
            *[text.one("due_date_keys")] * text.chance(0.7),
        ]
        names += [text.one("code_keys") for _ in range(text.randint(0, 2))]
        tab = x + text.choice([0, 16]) * self.pitch
        for name in text.sample(names, len(names)) if text.chance(0.5) else names:
            key = put(Role.KEY, name + self.colon, x, self.y, self.font)
            words, trait = self.detail(name)[0]
            put(Role.VALUE, words, max(key.right + self.font.width(" "), tab), self.y, self.font, key=key, trait=trait)
            self.next_line()

    def sum_rows(self, total: float) -> list[SumRow]:
        text = self.text
        tax = text.choice(["VAT", "Tax", "Sales Tax", "MwSt.", "USt.", "TVA", "IVA"])
        tax += f" {text.choice(['', '19%', '(20%)', '7 %'])}"
        rows = [
            (Role.SUM_PART, text.choice(["Subtotal", "Net", "Zwischensumme", "Netto", "Total net"]), total, Trait.MONEY)
        ]
        rows += [(Role.SUM_PART, text.choice(["Shipping", "Discount"]), total / 20, Trait.MONEY)] * text.chance(0.2)
        rows.append((Role.SUM_PART, tax, total * 0.19, Trait.TAX))
        return [*rows[: 9 * text.chance(0.85)], (Role.SUM, text.one("sums"), total * 1.19, Trait.TOTAL)]

    def sum_places(self) -> list[tuple[float, float]]:
        return [(self.left, 0), *[(self.right - 32 * self.pitch, 0), (self.right - 16 * self.pitch, 1)] * 3]
