"""Splits a line of text into words, also where a key and its value touch."""

import re
from collections.abc import Iterator
from itertools import pairwise

_JOINT = re.compile(
    r"""
      (?<=[^\d\s][:：])(?=[^/\\:：])              # Date:|12.05.2024, but no time or URL
    | (?<=^[:：])(?=\w)                           # :|12.05.2024
    | (?<=[^\W\d_]{4})(?=\d+[.,]\d\d(?!\d))       # Total|9.50
    | (?<=\d[/.-]\d\d[/.-]\d{4})(?=\d\d?:\d\d)    # 12/05/2024|10:22
    | (?<=\d[/.-]\d\d[/.-]\d\d)(?=\d\d:\d\d)      # 12/05/24|10:22
    | (?<=[._]{3})(?=[^\W_])                      # Name....|Smith
    """,
    re.VERBOSE,
)


def word_spans(text: str) -> Iterator[tuple[int, int]]:
    for word in re.finditer(r"\S+", text):
        start, end = word.span()
        if word[0].isalpha():
            yield start, end
        else:
            yield from pairwise([start, *(start + joint.start() for joint in _JOINT.finditer(word[0])), end])
