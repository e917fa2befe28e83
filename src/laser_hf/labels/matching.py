"""Finds the places on a page where a typed value stands. These only serve training: `is_right` judges."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from rapidfuzz import fuzz

from laser_hf.labels.dates import date_readings
from laser_hf.labels.values import ValueFormat, is_right, letters_and_digits
from laser_hf.page import Page

LEAST_LIKENESS = 80
SHORTEST_FUZZY_TEXT = 6

type Place = tuple[int, range]


def find_places(pages: Sequence[Page], typed: str, typed_as: ValueFormat, printed_as: ValueFormat) -> list[Place]:
    """Each place as the index of its page and its words."""
    if typed_as.kind != "text" and not isinstance(typed_as.key(typed), str):
        return [
            (index, words) for index, page in enumerate(pages) for words in _by_value(page, typed, typed_as, printed_as)
        ]
    alike = [
        (likeness, (index, words)) for index, page in enumerate(pages) for likeness, words in _by_letters(page, typed)
    ]
    best = max((likeness for likeness, _ in alike), default=0)
    return [place for likeness, place in alike if likeness == best]


def _by_value(page: Page, typed: str, typed_as: ValueFormat, printed_as: ValueFormat) -> Iterator[range]:
    def holds(words: range) -> bool:
        text = page.text_of(words)
        if typed_as.kind == "date" and printed_as.day_first is None:
            return bool(set(date_readings(text)) & set(date_readings(typed_as.value(typed) or typed)))
        return is_right(text, printed_as, typed, typed_as)

    most_words = 6 if typed_as.kind == "date" else 4
    taken_to = 0
    for end in range(1, len(page.words) + 1):
        if not any(map(str.isdigit, page.words[end - 1])):
            continue
        # The shortest run of words that ends here and holds the value.
        for start in range(end - 1, max(taken_to, end - most_words) - 1, -1):
            words = range(start, end)
            if typed_as.kind == "amount" and not _close_together(page, words):
                break
            if holds(words):
                yield words
                taken_to = end
                break


def _close_together(page: Page, words: range) -> bool:
    """Unlike a quantity and a price, which would read as one number with a space in it."""
    return page.boxes is None or all(
        right[0] - left[0] > 0 and right[0] - left[2] < 2.5 * (right[2] - right[0]) / max(len(word), 1)
        for (left, right), word in zip(
            pairwise(page.boxes[words.start : words.stop]), page.words[words.start + 1 : words.stop], strict=True
        )
    )


def _by_letters(page: Page, typed: str) -> list[tuple[float, range]]:
    wanted = letters_and_digits(typed)
    if not wanted:
        return [(100, range(index, index + 1)) for index, word in enumerate(page.words) if word == typed]
    kept = [(index, letters) for index, word in enumerate(page.words) if (letters := letters_and_digits(word))]
    text = "".join(letters for _, letters in kept)
    offsets = [0, *accumulate(len(letters) for _, letters in kept)]

    def best_around(start: int, end: int, reach: int) -> tuple[float, range]:
        first, last = bisect_right(offsets, start) - 1, bisect_left(offsets, end)
        likeness, _, first, last = max(
            (fuzz.ratio(wanted, text[offsets[a] : offsets[b]]), a - b, a, b)
            for a in range(max(0, first - reach), min(first + reach + 1, len(kept)))
            for b in range(max(a + 1, last - reach), min(max(a + 1, last + reach), len(kept)) + 1)
        )
        return likeness, range(kept[first][0], kept[last - 1][0] + 1)

    found = []
    start = text.find(wanted)
    while start >= 0:
        found.append(best_around(start, start + len(wanted), 0))
        start = text.find(wanted, start + len(wanted))
    if len(wanted) < SHORTEST_FUZZY_TEXT:
        return [place for place in found if place[0] >= LEAST_LIKENESS]
    if not found and (aligned := fuzz.partial_ratio_alignment(wanted, text, score_cutoff=LEAST_LIKENESS - 10)):
        found = [
            place for place in [best_around(aligned.dest_start, aligned.dest_end, 2)] if place[0] >= LEAST_LIKENESS
        ]
    return found
