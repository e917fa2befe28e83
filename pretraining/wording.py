"""Random text of the kinds that stand on business documents."""

import datetime
import random
import tomllib
from collections.abc import Callable
from pathlib import Path

import torch
from torch.nn import functional

WIDENED = (
    "first_names",
    "last_names",
    "places",
    "brands",
    "jobs",
    "nouns",
    "adjectives",
    "verbs",
    "goods",
    "other_keys",
)
KINDS = {
    "date": 14,
    "person": 18,
    "company": 8,
    "place": 6,
    "phone": 6,
    "code": 11,
    "money": 6,
    "number": 12,
    "text": 7,
    "other": 16,
}


class Wording(random.Random):
    def __init__(self, seed: int, vocabulary: list[str], embeddings: torch.Tensor) -> None:
        super().__init__(seed)
        seeds = tomllib.loads(Path(__file__).with_name("words.toml").read_text(encoding="utf-8"))
        self.lists = {name: [entry.replace("_", " ") for entry in text.split()] for name, text in seeds.items()}
        whole = [index for index, word in enumerate(vocabulary) if word.isascii() and word.isalpha() and len(word) > 2]
        self.lists["any"] = [vocabulary[index] for index in whole]
        directions = functional.normalize(embeddings[whole] - embeddings[whole].mean(0), dim=1)
        place = {word: index for index, word in enumerate(self.lists["any"])}
        for name in WIDENED:
            known = [place[word.lower()] for word in self.lists[name] if word.lower() in place]
            near = (directions[known] @ directions.T).topk(14).indices.unique().tolist()
            case = str.title if self.lists[name][0].istitle() else str.lower
            self.lists[name] = self.lists[name] * 6 + [case(self.lists["any"][index]) for index in near]

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def one(self, *names: str) -> str:
        return self.choice(self.lists[self.choice(names)])

    def digits(self, fewest: int, most: int) -> str:
        return "".join(self.choices("0123456789", k=self.randint(fewest, most)))

    def letters(self, fewest: int, most: int) -> str:
        return "".join(self.choices("ABCDEFGHIJKLMNOPRSTVW", k=self.randint(fewest, most)))

    def foreign_word(self) -> str:
        return "".join(self.choice("bcdgjklmnprst") + self.choice("aaeiou") for _ in range(self.randint(2, 4)))

    def noun(self) -> str:
        return self.foreign_word() if self.chance(0.04) else self.one("nouns", "nouns", "nouns", "any")

    def kind(self) -> str:
        return self.choices(list(KINDS), list(KINDS.values()))[0]

    def key(self, kind: str) -> str:
        key = self.one(f"{kind}_keys")
        if kind in ("other", "number") and self.chance(0.35):
            key = self.noun().title()
        return self.choices(
            [
                key,
                f"{self.one('key_modifiers')} {key}",
                f"{self.noun().title()} {key}",
                f"{key} {self.choice(['of', 'of', 'for', 'in', '/', '&', 'per', 'and'])} {self.noun().title()}",
                f"{self.one('key_modifiers')} {self.noun().title()} {key}",
                f"{key} ({self.one('units', 'nouns')})",
                f"{key} {self.one('hints')}",
                f"{key} {self.one('verbs').title()}",
                f"{self.phrase(3, 8).capitalize()}{self.choice(['?', '', ''])}",
            ],
            [55, 11, 12, 6, 4, 3, 2, 3, 4],
        )[0]

    def date(self) -> str:
        day, month, year = self.randint(1, 28), self.randint(1, 12), self.randint(1960, 2030)
        name = self.lists["months"][month - 1]
        return self.choice(
            [
                f"{month}/{day}/{year % 100:02}", f"{month}/{day}/{year % 100:02}", f"{day:02}/{month:02}/{year}",
                f"{month}-{day}-{year % 100:02}", f"{name} {day}, {year}", f"{name} {day}, {year}", f"{name} {year}",
                f"{day} {name[:3]} {year}", f"{name[:3]}. {day}, {year}", f"{day:02}.{month:02}.{year}",
                f"{month}/{day}", f"{year}-{month:02}-{day:02}",
            ]
        )  # fmt: skip

    def printed_date(self) -> str:
        """As a machine prints it."""
        day = datetime.date(1995, 1, 1) + datetime.timedelta(self.randrange(13_000))
        mark = self.choice("///--.")
        patterns = ["%d_%m_%Y"] * 4 + [
            "%d_%m_%y",
            "%d_%m_%y",
            "%m_%d_%Y",
            "%m_%d_%y",
            "%Y_%m_%d",
            "%d %b %Y",
            "%d %b %y",
        ]
        pattern = self.choice([*patterns, "%d_%b_%Y", "%d. %B %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y"])
        return day.strftime(pattern.replace("_", mark))

    def time(self) -> str:
        return f"{self.randint(1, 12)}:{self.randint(0, 59):02}{self.choice(['', ' AM', ' PM', ' p.m.', ':07'])}"

    def person(self) -> str:
        first, last = self.one("first_names"), self.one("last_names")
        if self.chance(0.3):
            last = self.foreign_word().title() + self.choice(["", "son", "er", "ski", "man"])
        initial, middle = self.letters(1, 1), self.letters(1, 1)
        return self.choice(
            [
                f"{first} {last}", f"{first} {last}", f"{first} {middle}. {last}", f"{initial}. {last}",
                f"{initial}. {middle}. {last}", f"{initial}. {middle}. {last}", f"{last}, {first}", last,
                f"{self.choice(['Mr.', 'Dr.', 'Ms.', 'Mrs.'])} {self.choice([first, f'{initial}. {middle}.'])} {last}",
                f"{first} {last}, {self.one('jobs')}",
            ]
        )  # fmt: skip

    def company(self) -> str:
        name = self.choice(
            [self.one("brands", "last_names", "places"), self.foreign_word().title(), self.letters(2, 4)]
        )
        middle = self.choice(["", self.noun().title(), self.noun().title(), f"& {self.one('last_names')}"])
        if self.chance(0.3):
            extras = [self.foreign_word(), self.noun(), self.one("goods"), f"({self.one('places')})"]
            middle += f" {self.choice(extras).title()}"
        # Each country has its own legal forms.
        legal_form = self.choice(
            [self.one("company_ends")] * 2 + [f"{self.letters(2, 3)} {self.letters(2, 3)}".title()]
        )
        return f"{name} {middle} {legal_form if self.chance(0.65) else ''}"

    def registration(self) -> str:
        return self.choice(
            [self.digits(5, 9), f"{self.digits(5, 8)}-{self.letters(1, 1)}", self.letters(2, 3) + self.digits(5, 8)]
        )

    def contact(self) -> str:
        return self.choice(["www.{}.com", "{0}@{0}.com", "Email: info@{}.net"]).format(self.foreign_word())

    def postal_address(self) -> list[str]:
        """Lines as many countries write them."""
        if self.chance(0.3):
            return self.address()

        def name(most: int) -> str:
            words = (
                self.foreign_word() if self.chance(0.7) else self.one("places", "brands")
                for _ in range(self.randint(1, most))
            )
            return " ".join(words).title()

        house = self.digits(1, 3) + self.choice(
            ["", "", "", self.letters(1, 1), f"-{self.digits(1, 2)}", f" & {self.digits(1, 2)}"]
        )
        street = self.choice(
            [f"{name(2)} {self.one('streets')}", name(3), f"{name(3)} {self.digits(1, 2)}/{self.digits(1, 2)}"]
        )
        parts = [f"{self.one('premises')} {house}" if self.chance(0.6) else house, street]
        if self.chance(0.25):
            parts = [f"{street} {house}"]
        if self.chance(0.2):
            parts.insert(
                self.randint(0, 1), self.choice(["Ground Floor", "1st Floor", f"{name(2)} Mall", f"{name(1)} Building"])
            )
        parts += [name(3) for _ in range(self.choice([0, 1, 1, 2]))]
        parts += [f"{self.digits(4, 5)} {name(2)}", *(name(2) for _ in range(self.choice([0, 1, 1, 2])))]
        lines, comma = [parts[0]], self.choice([",", ",", ""])
        for part in parts[1:]:
            if len(lines[-1]) < 8 or (len(lines[-1]) < 22 and self.chance(0.6)):
                lines[-1] += f"{comma} {part}"
            else:
                lines[-1:] = [lines[-1] + comma * self.chance(0.8), part]
        return [*lines[:-1], lines[-1] + "." * self.chance(0.3)]

    def address(self) -> list[str]:
        street = f"{self.digits(1, 4)} {self.one('last_names', 'places', 'brands')} {self.one('streets')}"
        town = f"{self.one('places')}, {self.one('states', 'places')} {self.digits(5, 5)}"
        return [
            street,
            *[f"{self.choice(['Suite', 'P.O. Box', 'Floor'])} {self.digits(1, 4)}"] * self.chance(0.3),
            town,
        ]

    def phone(self) -> str:
        form = self.choice(["({}) {}-{}", "{}-{}-{}", "{}/{}-{}", "{} {} {}", "{}-{} {}", "+{} {}{}", "{}-{}{}"])
        return form.format(self.digits(3, 3), self.digits(3, 3), self.digits(4, 4))

    def code(self) -> str:
        parts = [
            self.choice([self.digits(2, 6), self.digits(1, 4), self.letters(1, 3)]) for _ in range(self.randint(0, 2))
        ]
        return self.choice(["-", "-", "", " ", "/"]).join([*parts, self.digits(2, 5)])

    def money(self) -> str:
        amount = 10 ** self.uniform(0, 6)
        return self.choice(["$", "$", "$ ", "", ""]) + self.choice([f"{amount:,.2f}", f"{amount:,.0f}"])

    def number(self) -> str:
        number = f"{10 ** self.uniform(-0.3, 3):.{self.choice([0, 0, 0, 1, 1, 2, 3])}f}"
        return self.choices(
            [number, f"{number} {self.one('units')}", f"{number}%", f"{number} - {self.digits(1, 2)}"], [12, 4, 2, 1]
        )[0]

    def phrase(self, fewest: int, most: int) -> str:
        words: list[str] = []
        length = self.randint(fewest, most)
        while len(words) < length:
            words += self.choices(
                [
                    [self.one("function_words"), self.noun()],
                    [self.one("function_words"), self.one("function_words", "adjectives"), self.noun()],
                    [self.one("verbs")],
                    [self.noun() + self.choice(["", "", ","])],
                    [self.value(self.choice(["date", "person", "company", "number", "code"]))],
                ],
                [5, 4, 4, 3, 1],
            )[0]
        return " ".join(words)

    def prose(self, sentences: int) -> str:
        return " ".join(f"{text[0].upper()}{text[1:]}." for text in (self.phrase(4, 18) for _ in range(sentences)))

    def name_of_thing(self) -> str:
        words = [self.one("brands", "adjectives", "any", "nouns", "places") for _ in range(self.randint(1, 4))]
        if self.chance(0.3):
            words.insert(self.randint(1, len(words)), self.choice([self.digits(1, 3), "-", self.letters(2, 3), "&"]))
        return " ".join(word[0].upper() + word[1:] for word in words)

    def value(self, kind: str) -> str:
        makers: dict[str, Callable[[], str]] = {
            "place": lambda: self.choice([self.one("places"), self.one("states"), *self.address()]),
            "text": lambda: self.choice([self.name_of_thing(), self.phrase(2, 9).capitalize(), self.prose(1)]),
            "other": lambda: self.choice(
                [self.name_of_thing(), self.name_of_thing(), self.one("short_values", "jobs")]
            ),
        }
        return self.one("short_values") if self.chance(0.04) else (makers.get(kind) or getattr(self, kind))()

    def title(self) -> str:
        if self.chance(0.2):
            return self.one("titles")
        words = [self.one("nouns", "nouns", "adjectives", "brands", "key_modifiers") for _ in range(self.randint(1, 4))]
        return " ".join([*words, self.one("title_ends", "title_ends", "nouns")]).title()

    def section(self) -> str:
        words = [self.one("nouns", "adjectives", "key_modifiers") for _ in range(self.choice([0, 1, 1, 2]))]
        return " ".join([*words, self.one("section_ends", "nouns")]).title()
