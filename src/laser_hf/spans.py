"""From boundary and label scores to entities."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn import functional

from laser_hf.grammar import BEGIN_ENTITY, END_ENTITY, Grammar, Phase, Span, State

LONGEST_SPAN = 400
# The spans over a word have probabilities that sum to one, so this also bounds their number.
LEAST_SPAN_LOG_PROB = -6.5


def _edges(boundaries: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """The log-probability of a span as a term for its start plus a term for its end."""
    cut = functional.pad(functional.logsigmoid(boundaries[1:]), (1, 1))
    # In double precision, since spans are differences of these long sums.
    joined = functional.pad(functional.logsigmoid(-boundaries[1:]), (1, 0)).clamp(min=-30)
    joined = joined.cumsum(0, dtype=torch.float32 if boundaries.is_mps else torch.float64)
    return cut[:-1] - joined, cut[1:] + joined


def span_log_probabilities(boundaries: torch.Tensor, starts: torch.Tensor, ends: torch.Tensor) -> torch.Tensor:
    """Of a boundary before each span, one after it, and none inside. `boundaries` has a logit before each word."""
    opening, closing = _edges(boundaries)
    return (opening[starts] + closing[ends - 1]).float().clamp(max=0)


def likely_spans(boundaries: torch.Tensor, also: torch.Tensor | None = None) -> tuple[torch.Tensor, torch.Tensor]:
    """Starts and ends, in order. `also` holds further (start, end) rows."""
    opening, closing = _edges(boundaries)
    longest = min(len(boundaries), LONGEST_SPAN)
    by_length = functional.pad(closing, (0, longest - 1), value=-torch.inf).unfold(0, longest, 1)
    starts, extra_words = (by_length > LEAST_SPAN_LOG_PROB - opening[:, None]).nonzero(as_tuple=True)
    ends = starts + extra_words + 1
    if also is not None:
        size = len(boundaries) + 1
        keys = torch.cat([starts * size + ends, also[:, 0] * size + also[:, 1]]).unique()
        starts, ends = keys // size, keys % size
    return starts, ends


class Plan:
    """The set of entities with the most expected gain, and the worth of each step towards any other.

    An entity gains its probability less its label's threshold. `gains` has a row for each span and a column a label.
    """

    # Of a span that is too unlikely to be listed.
    UNLISTED = -1.0

    def __init__(self, word_count: int, starts: np.ndarray, ends: np.ndarray, gains: np.ndarray) -> None:
        self.ends, self.gains = ends, gains.astype(float)
        self._first_row = np.searchsorted(starts, np.arange(word_count + 1))
        best = self.gains.max(1)
        options: dict[int, list[tuple[int, int, float]]] = {}
        for row in np.flatnonzero(best > 0).tolist():
            options.setdefault(int(starts[row]), []).append((row, int(ends[row]), float(best[row])))
        # The most that can be gained from each word on.
        self.worth = [0.0] * (word_count + 1)
        choice: dict[int, int] = {}
        for start in reversed(range(word_count)):
            self.worth[start] = self.worth[start + 1]
            for row, end, gain in options.get(start, ()):
                if gain + self.worth[end] > self.worth[start]:
                    self.worth[start], choice[start] = gain + self.worth[end], row
        self.chosen: list[tuple[Span, int]] = []
        cursor = 0
        for start, row in reversed(choice.items()):
            if start >= cursor:
                cursor = int(ends[row])
                self.chosen.append((Span(start, cursor, int(self.gains[row].argmax())), row))

    def token_worths(self, grammar: Grammar, state: State) -> dict[int, float]:
        """For each legal token, the most that can still be gained after it."""
        legal = grammar.legal_tokens(state, len(self.worth) - 1)
        cursor = state.cursor
        if len(legal) == 1:
            return {legal[0]: 0.0}
        if state.phase is Phase.NAMING:
            open_labels = grammar.labels_by_next_token(state.name_so_far)
            return {
                token: self._best(state.entity_start, cursor, cursor, labels) for token, labels in open_labels.items()
            }
        last = len(self.worth) - 1
        if state.phase is Phase.OUTSIDE:
            return {legal[0]: self.worth[cursor + 1] + 1e-12, BEGIN_ENTITY: self._best(cursor, cursor + 1, last)}
        return {
            legal[0]: self._best(state.entity_start, cursor + 1, last),
            END_ENTITY: self._best(state.entity_start, cursor, cursor),
        }

    def _best(self, start: int, first_end: int, last_end: int, labels: Sequence[int] | slice = slice(None)) -> float:
        listed = [
            self.gains[row, labels].max() + self.worth[self.ends[row]]
            for row in range(self._first_row[start], self._first_row[start + 1])
            if first_end <= self.ends[row] <= last_end
        ]
        return max([self.UNLISTED + self.worth[first_end], *listed])
