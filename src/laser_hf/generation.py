"""Holds `generate()` to the grammar."""

from collections.abc import Sequence

import torch
from transformers import LogitsProcessor

from laser_hf.grammar import Grammar, State

# Finite, so that a softmax over a dead row gives no NaN.
FORBIDDEN = -1e9


class StateTracker:
    """Each row's grammar state, from its tokens alone: beams change rows between steps."""

    def __init__(self, grammar: Grammar, word_counts: Sequence[int]) -> None:
        self.grammar, self.word_counts = grammar, word_counts
        self._last_step: dict[tuple[int, bytes], State] = {}

    def __call__(self, input_ids: torch.Tensor) -> list[tuple[int, State]]:
        """For each row, the page that it belongs to and its state."""
        rows_per_page, left_over = divmod(len(input_ids), len(self.word_counts))
        if left_over or not rows_per_page:
            raise ValueError(f"Got {len(input_ids)} sequences for the word counts of {len(self.word_counts)} pages.")
        this_step, states = {}, []
        for index, row in enumerate(input_ids.to("cpu", torch.int32).numpy()):
            page = index // rows_per_page
            count = self.word_counts[page]
            if (before := self._last_step.get((page, row[:-1].tobytes()))) is not None:
                state = self.grammar.advance(before, int(row[-1]), count)
            else:
                state = self.grammar.states(row.tolist(), count)[-1]
            this_step[page, row.tobytes()] = state
            states.append((page, state))
        self._last_step = this_step
        return states


def legal_mask(grammar: Grammar, states: Sequence[tuple[State, int]], width: int) -> torch.Tensor:
    """True for the legal tokens of each (state, word count)."""
    places = [
        row * width + token for row, (state, count) in enumerate(states) for token in grammar.legal_tokens(state, count)
    ]
    mask = torch.zeros(len(states) * width, dtype=torch.bool)
    mask[places] = True
    return mask.view(-1, width)


class LaserLogitsProcessor(LogitsProcessor):
    """Allows only the next source word and the [B]/[E]/[T] grammar. `word_counts` is from the processor's output."""

    def __init__(self, labels: Sequence[str], word_counts: Sequence[int] | torch.Tensor) -> None:
        self._tracker = StateTracker(Grammar(labels), [int(count) for count in word_counts])

    def __call__(self, input_ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        states = [(state, self._tracker.word_counts[page]) for page, state in self._tracker(input_ids)]
        legal = legal_mask(self._tracker.grammar, states, scores.shape[-1]).to(scores.device)
        # Another processor may have ruled out the one legal token.
        return scores.clamp(min=FORBIDDEN / 1e3).masked_fill(~legal, -torch.inf)
