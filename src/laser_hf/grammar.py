"""Entities <-> the target sequence, and which tokens may come next.

`Total 9.50 thanks` with one entity is `[START] Total [B] 9.50 [E] amount due [T] thanks [END]`. Token ids are the six
below, then the words of the label names, then the page's words by position.
"""

from collections.abc import Iterable, Sequence
from enum import Enum, auto
from typing import NamedTuple

PAD, START, END, BEGIN_ENTITY, END_ENTITY, END_LABEL = range(6)
MARKERS = ("[PAD]", "[START]", "[END]", "[B]", "[E]", "[T]")


class Span(NamedTuple):
    """The words from `start` up to, and without, `end`; `label` indexes the model's labels."""

    start: int
    end: int
    label: int


class Phase(Enum):
    OUTSIDE = auto()
    INSIDE = auto()
    NAMING = auto()
    DONE = auto()


class State(NamedTuple):
    phase: Phase = Phase.OUTSIDE
    # The next word to copy.
    cursor: int = 0
    entity_start: int = 0
    name_so_far: tuple[int, ...] = ()


class Grammar:
    def __init__(self, labels: Sequence[str]) -> None:
        self.label_words = list(dict.fromkeys(word for label in labels for word in label.split()))
        self.first_source_token = len(MARKERS) + len(self.label_words)
        self.names = [tuple(len(MARKERS) + self.label_words.index(word) for word in label.split()) for label in labels]

    def legal_tokens(self, state: State, word_count: int) -> list[int]:
        copy = [self.first_source_token + state.cursor] if state.cursor < word_count else []
        match state.phase:
            case Phase.OUTSIDE:
                return [*copy, BEGIN_ENTITY] if copy else [END]
            case Phase.INSIDE:
                return [*copy, END_ENTITY] if state.cursor > state.entity_start else copy
            case Phase.NAMING:
                return list(self.labels_by_next_token(state.name_so_far))
            case Phase.DONE:
                return [PAD]

    def labels_by_next_token(self, name_so_far: tuple[int, ...]) -> dict[int, list[int]]:
        """For each token that can carry this name on, the labels that it leaves open."""
        open_labels: dict[int, list[int]] = {}
        for label, name in enumerate(self.names):
            if name[: len(name_so_far)] == name_so_far:
                open_labels.setdefault((*name, END_LABEL)[len(name_so_far)], []).append(label)
        return open_labels

    def advance(self, state: State, token: int, word_count: int) -> State:
        """An illegal token ends the sequence: beam search carries dead rows along."""
        if token in (PAD, END) or token not in self.legal_tokens(state, word_count):
            return state._replace(phase=Phase.DONE)
        if token >= self.first_source_token:
            return state._replace(cursor=state.cursor + 1)
        if token == BEGIN_ENTITY:
            return State(Phase.INSIDE, state.cursor, state.cursor)
        if token == END_ENTITY:
            return state._replace(phase=Phase.NAMING)
        if token == END_LABEL:
            return State(Phase.OUTSIDE, state.cursor)
        return state._replace(name_so_far=(*state.name_so_far, token))

    def states(self, tokens: Sequence[int], word_count: int) -> list[State]:
        """The state after each token of a sequence that opens with [START]."""
        states = [State()]
        for token in tokens[1:]:
            states.append(self.advance(states[-1], token, word_count))
        return states

    def encode(self, spans: Iterable[Span], word_count: int) -> list[int]:
        words = range(self.first_source_token, self.first_source_token + word_count)
        tokens, cursor = [START], 0
        for start, end, label in sorted(spans):
            if not cursor <= start < end <= word_count:
                raise ValueError(f"The span of words {start} to {end} overlaps another or leaves the page.")
            tokens += [*words[cursor:start], BEGIN_ENTITY, *words[start:end], END_ENTITY, *self.names[label], END_LABEL]
            cursor = end
        return [*tokens, *words[cursor:], END]

    def decode(self, tokens: Sequence[int], word_count: int) -> list[Span]:
        return [
            Span(state.entity_start, state.cursor, self.names.index(state.name_so_far))
            for state, token in zip(self.states(tokens, word_count), tokens[1:], strict=False)
            if token == END_LABEL and state.phase is Phase.NAMING and state.name_so_far in self.names
        ]

    def longest_sequence(self, word_count: int) -> int:
        return 2 + word_count * (4 + max(map(len, self.names), default=0))

    def spell(self, tokens: Iterable[int], words: Sequence[str]) -> str:
        vocabulary = [*MARKERS, *self.label_words, *words]
        return " ".join(vocabulary[token] for token in tokens if token > END)
