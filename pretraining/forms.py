"""Generated forms: memos, cover sheets, applications, reports with tables."""

from dataclasses import replace

from laser_hf.layout_prior import Role, Trait
from pretraining.sheet import Font, Piece, Sheet
from pretraining.wording import Wording

WIDTH, HEIGHT = 780, 1000
TRAITS = {
    "date": Trait.DATE,
    "person": Trait.PERSON,
    "company": Trait.COMPANY,
    "place": Trait.ADDRESS,
    "phone": Trait.PHONE,
    "code": Trait.CODE,
    "money": Trait.MONEY,
}


class Form:
    """Each method sets one part between `left` and `right` from `y` down, and returns where it ends."""

    def __init__(self, text: Wording) -> None:
        self.text, self.sheet = text, Sheet(text, WIDTH)
        size, typed = text.uniform(9, 15), text.chance(0.35)
        leading = text.uniform(1.0, 1.35)
        self.print = Font(size, text.uniform(0.45, 0.62), typed, text.chance(0.45), leading)
        self.entry = Font(
            size * text.uniform(0.9, 1.25),
            text.uniform(0.48, 0.62),
            typed or text.chance(0.6),
            text.chance(0.2),
            leading,
        )
        if text.chance(0.35):
            self.entry = replace(self.print, capitals=text.chance(0.2))
        self.small = replace(self.print, size=size * text.uniform(0.7, 1), capitals=text.chance(0.15))
        self.row = size * text.choice([text.uniform(1.05, 1.5), text.uniform(1.4, 2.8)])
        self.colons, self.filled = text.choice([0, 0.1, 0.5, 0.9, 1, 1]), text.uniform(0.4, 1.1)
        self.drift = text.choice([0, 0.1, 0.3])

    def draw(self) -> Sheet:
        text = self.text
        left, right = text.uniform(30, 120), WIDTH - text.uniform(30, 110)
        y, end = self.letterhead(left, right, text.uniform(30, 110)), text.uniform(550, 900)
        parts = [
            self.listed,
            self.inline,
            self.captioned,
            self.long_answer,
            self.options,
            self.table,
            self.notice,
            self.columns,
        ]
        weights = [weight * text.uniform(0.1, 1) ** 2 for weight in (8, 6, 2, 4, 2, 3, 1, 2)]
        sections = text.choice([0, 0, 0.2, 0.6])
        while y < end:
            if text.chance(sections):
                y = self.heading(left, right, y)
            y = text.choices(parts, weights)[0](left, right, y) + self.row * text.uniform(0, 1.8)
        self.margins(left, right, max(y, text.uniform(850, 960)))
        return self.sheet

    def key(self, kind: str, x: float, y: float, **placing: float) -> Piece:
        text = self.text
        words = text.key(kind)
        if text.chance(self.colons) and not words.endswith("?"):
            words += text.choices([":", " :", " -"], [30, 1, 1])[0]
        if text.chance(0.03):
            words = f"{text.choice(['{}.', '({})']).format(text.randint(1, 12))} {words}"
        return self.sheet.put(Role.KEY, words, x, y, self.print, **placing)

    def value(self, kind: str, key: Piece, x: float, y: float, width: float, *, may_be_block: bool = False) -> float:
        text = self.text
        if width < 25 or not text.chance(self.filled):
            return y
        kind = kind if text.chance(0.9) else text.kind()
        words: str | list[str] = text.value(kind)
        if may_be_block and kind == "place" and text.chance(0.4):
            words = [*[text.company()] * text.chance(0.5), *text.address()]
        elif may_be_block and kind == "person" and text.chance(0.2):
            people = [text.person() for _ in range(text.randint(2, 6))]
            words = people if text.chance(0.6) else ", ".join(people)
        font = (
            replace(self.entry, size=self.entry.size * text.uniform(1.2, 2), pitch=0.4)
            if text.chance(0.05)
            else self.entry
        )
        y += self.print.size - font.size + text.gauss(-0.5, 1) * self.drift * self.print.size
        return self.sheet.put(
            Role.VALUE, words, x, y, font, width=width, key=key, trait=TRAITS.get(kind, Trait.NONE)
        ).bottom

    def letterhead(self, left: float, right: float, y: float) -> float:
        text, put = self.text, self.sheet.put
        x, align = text.choice([((left + right) / 2, 0.5)] * 3 + [(left, 0)])
        large = replace(self.print, size=self.print.size * text.uniform(1, 1.9), capitals=text.chance(0.75))
        if text.chance(0.25):
            corner = left
            for words in text.sample(
                [text.date(), text.time(), text.phone(), text.company(), f"P.{text.digits(1, 3)}"], 4
            ):
                corner = put(Role.MARGIN, words, corner, y - 25, self.small).right + text.uniform(15, 90)
        if text.chance(0.5):
            y = (
                put(
                    Role.SENDER,
                    text.company(),
                    x,
                    y,
                    large,
                    align=align,
                    width=text.uniform(200, 600),
                    trait=Trait.COMPANY,
                ).bottom
                + 4
            )
            if text.chance(0.5):
                lines = [*text.address(), *[text.phone()] * text.chance(0.5)]
                y = put(
                    Role.ADDRESS,
                    lines if text.chance(0.7) else " ".join(lines),
                    x,
                    y,
                    self.small,
                    align=align,
                    trait=Trait.ADDRESS,
                ).bottom
            y += text.uniform(0, 40)
        if text.chance(0.3):
            y = self.listed(right - text.uniform(150, 220), right, y, most=2)
        if text.chance(0.9):
            title = [text.title(), text.title()] if text.chance(0.2) else text.title()
            y = put(Role.HEADING, title, x, y, large, align=align, width=text.uniform(250, 600)).bottom + 3
        if text.chance(0.2):
            y = put(
                Role.PROSE,
                text.choice([text.one("hints"), text.date(), text.phrase(2, 6)]),
                x,
                y,
                self.small,
                align=align,
            ).bottom
        return y + text.uniform(10, 50)

    def heading(self, left: float, right: float, y: float) -> float:
        text = self.text
        x, align = text.choice([((left + right) / 2, 0.5), (left, 0), (left - 15, 0)])
        font = replace(self.print, size=self.print.size * text.uniform(1, 1.25), capitals=text.chance(0.7))
        words = text.choice(["", "", "", "I. ", "B. ", "3. "]) + text.section() + ":" * text.chance(0.3)
        return self.sheet.put(Role.HEADING, words, x, y + 5, font, align=align).bottom + self.row * text.uniform(0.2, 1)

    def listed(self, left: float, right: float, y: float, most: int = 8) -> float:
        """A key and its value on each line."""
        text = self.text
        tab = min(text.uniform(70, 300), (right - left) * 0.6)
        tabbed, flush_right = text.chance(0.6), text.chance(0.08)
        same_kind = text.kind() if text.chance(0.15) else None
        for _ in range(text.randint(1, most)):
            kind = same_kind or text.kind()
            width = tab if tabbed and self.row > 1.5 * self.print.size else right - left
            key = self.key(kind, left + tab * flush_right, y, width=width, align=flush_right)
            x = max(key.boxes[-1][2] + self.print.size * text.uniform(0.4, 2.5), (left + tab + 10) * tabbed)
            bottom = self.value(kind, key, x, key.boxes[-1][1], right - x, may_be_block=True)
            if text.chance(0.03):
                bottom = self.sheet.put(
                    Role.PROSE, text.one("hints"), x, max(bottom, key.bottom) + 2, self.small
                ).bottom
            y = max(bottom, key.bottom) + self.row - self.print.size
        return y

    def inline(self, left: float, right: float, y: float) -> float:
        """Several keys and values on each line."""
        text = self.text
        count, kinds = text.choice([2, 2, 2, 3, 3, 4]), None
        for _ in range(text.randint(1, 5)):
            if kinds is None or text.chance(0.7):
                kinds = [text.kind() for _ in range(count)]
            x, bottom = left, y
            for column, kind in enumerate(kinds):
                x, end = max(x, left + (right - left) * column / count), left + (right - left) * (column + 1) / count
                if x > right - 40:
                    break
                key = self.key(kind, x, y, width=max(end - x, 120))
                x = key.right + self.print.size * text.uniform(0.4, 3)
                bottom = max(bottom, key.bottom, self.value(kind, key, x, y, end - x))
                x = self.sheet.pieces[-1].right + self.print.size * text.uniform(0.8, 3)
            y = bottom + self.row - self.print.size
        return y

    def captioned(self, left: float, right: float, y: float) -> float:
        """Boxes with the key above the value, or lines to sign with the key beneath."""
        text = self.text
        beneath, step = text.chance(0.35), self.entry.size * text.uniform(1.15, 1.8)
        for _ in range(text.randint(1, 4)):
            count, bottom = text.randint(1, 4), y
            width = (right - left) / count
            for column in range(count):
                kind, x = (
                    text.choice(["person", "date", text.kind()]) if beneath else text.kind(),
                    left + column * width,
                )
                key = self.key(kind, x, y + step * beneath, width=width - 15)
                value_y = y if beneath else key.bottom + step - self.print.size
                bottom = max(
                    bottom,
                    key.bottom,
                    self.value(
                        kind, key, x + text.uniform(0, 25), value_y, 1e3 if beneath and count == 1 else width - 30
                    ),
                )
            y = max(bottom, y + 2 * step) + self.row * 0.5
        return y

    def long_answer(self, left: float, right: float, y: float) -> float:
        text = self.text
        key = self.key("text", left, y, width=right - left)
        if not text.chance(self.filled + 0.2):
            return key.bottom + self.row * 2
        font = replace(self.entry, leading=text.choice([self.entry.leading, text.uniform(1.2, 2)]))
        x, y, wrap_to = left + text.choice([0, 0, 20, 50]), key.bottom + self.row * text.uniform(0.1, 0.9), None
        if text.chance(0.5) and key.right < right - 200:
            x, y, wrap_to = key.right + text.uniform(6, 60), key.boxes[-1][1], text.choice([None, left])
        for number in range(1, text.choice([1, 1, 1, 1, 2, 3]) + 1):
            words = text.choice(["", "", "", "", f"{number}. ", "- "]) + text.prose(text.choice([1, 1, 2, 2, 3, 5]))
            y = self.sheet.put(Role.VALUE, words, x, y, font, width=right - x, wrap_to=wrap_to, key=key).bottom
            y += font.size * (font.leading + text.uniform(-0.3, 0.5))
        return y

    def options(self, left: float, right: float, y: float) -> float:
        text, put = self.text, self.sheet.put
        box, stacked, tick_after = text.choice(["☐ ", "☐ ", "", ""]), text.chance(0.3), text.chance(0.4)
        choices = [
            text.choice([text.one("options"), text.one("options"), text.key("other")])
            for _ in range(text.randint(2, 5))
        ]
        if text.chance(0.3):
            choices = ["Yes", "No"]
        tab, space = left + text.uniform(0, 300), text.uniform(22, 60)
        for _ in range(1 if stacked else text.randint(1, 4)):
            x = max(self.key("other", left, y).right + 25, tab)
            for words in choices:
                ticked = text.chance(0.3)
                option = put(Role.KEY, ("☑ " if box and ticked and text.chance(0.5) else box) + words, x, y, self.print)
                if ticked and not option.words[0].startswith("☑"):
                    mark = text.choice(["X", "X", "x", "☑", "✓"])
                    put(Role.VALUE, mark, option.right + 8 if tick_after else x - 16, y, self.entry, key=option)
                x, y = (x, y + self.row) if stacked else (option.right + space, y)
                if x > right - 40:
                    break
            y += self.row
        return y

    def table(self, left: float, right: float, y: float) -> float:
        text, put = self.text, self.sheet.put
        count, has_stub, align = text.randint(2, 8), text.chance(0.5), text.choice([0, 0.5, 0.5, 1])
        kinds = [text.choice(["number"] * 4 + ["money", "code", "date", "other", text.kind()]) for _ in range(count)]
        kinds[0] = text.choice(["other", "company", "person", "code", "place"])
        shares = [2 if kind in ("other", "company", "person", "text", "place") else 1 for kind in kinds]
        widths = [(right - left) * share / sum(shares) for share in shares]
        xs = [left + sum(widths[:column]) + (align * widths[column] * 0.85 if column else 0) for column in range(count)]
        aligns = [0] + [align] * (count - 1)
        head_font = replace(self.print, leading=min(self.print.leading, 1.15))
        heads = [
            put(Role.KEY, " ".join(text.key(kind).split()[:4]), x, y, head_font, width=width * 0.8, align=own_align)
            for kind, x, width, own_align in zip(kinds, xs, widths, aligns, strict=True)
        ]
        y, step = max(head.bottom for head in heads) + text.uniform(3, 18), self.entry.size * text.uniform(0.05, 1.2)
        first, filled = len(self.sheet.pieces), text.choice([1, 1, 0.9, 0.6])
        for _ in range(text.choice([0, 1, 2, 3, 4, 5, 6, 8, 12])):
            bottom = y
            for column, (kind, x, width, head) in enumerate(zip(kinds, xs, widths, heads, strict=True)):
                if has_stub and not column:
                    bottom = put(
                        Role.KEY, text.key(text.choice(["number", "other", "money"])), x, y, self.print, width=width
                    ).bottom
                elif text.chance(filled):
                    cell = put(
                        Role.VALUE,
                        " ".join(text.value(kind).split()[:5]),
                        x,
                        y,
                        self.entry,
                        width=width * 0.9,
                        align=aligns[column],
                        key=head,
                        trait=TRAITS.get(kind, Trait.NONE),
                    )
                    bottom = max(bottom, cell.bottom)
            y = bottom + step
        if text.chance(0.35):
            self.sheet.pieces[first:] = sorted(
                self.sheet.pieces[first:], key=lambda piece: heads.index(piece.key or heads[0])
            )
        return y

    def notice(self, left: float, right: float, y: float) -> float:
        text = self.text
        x, align = text.choice([((left + right) / 2, 0.5), (left, 0), (left, 0)])
        words = f"{text.one('notices')} {text.phrase(0, 6)}. {text.prose(text.choice([0, 0, 1, 2, 4]))}"
        return self.sheet.put(Role.PROSE, words, x, y, self.small, width=right - left, align=align).bottom + self.row

    def columns(self, left: float, right: float, y: float) -> float:
        middle, headed = (left + right) / 2 + self.text.uniform(-40, 40), self.text.chance(0.4)
        sides = [(left, middle - 20), (middle + 10, right)]
        return max(self.listed(*side, self.heading(*side, y) if headed else y) for side in sides)

    def margins(self, left: float, right: float, y: float) -> None:
        text, put = self.text, self.sheet.put
        if text.chance(0.25):
            y = self.notice(left, right, y - 20)
        for x, align in [(left, 0), ((left + right) / 2, 0.5), (right, 1)]:
            if text.chance(0.3):
                notes = [
                    f"Form {text.code()}",
                    f"Rev. {text.date()}",
                    f"Page {text.digits(1, 1)} of 3",
                    text.code(),
                    text.company(),
                ]
                put(
                    Role.MARGIN,
                    text.choice(notes),
                    x,
                    text.choice([y, y, 25]) + text.uniform(0, 15),
                    self.small,
                    align=align,
                )
        if text.chance(0.6):
            # An archive's stamp, often along the edge.
            stamp = put(
                Role.MARGIN,
                text.digits(7, 10),
                text.uniform(520, 660),
                text.uniform(y - 20, y + 20),
                Font(text.uniform(13, 20)),
            )
            if text.chance(0.5):
                x, top = text.uniform(right - 30, WIDTH - 20), text.uniform(650, 850)
                stamp.boxes = [[x, top, x + text.uniform(14, 22), top + text.uniform(70, 110)]]
