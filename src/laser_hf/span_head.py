"""The default head: where do entities begin and end, and what label does each span have?

Two experts answer both questions. The layout expert rests on the layout prior, and needs only to learn which roles and
gaps the user's labels stand for. The text expert reads the encoder, and learns what is particular to the documents.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from laser_hf.configuration_laser import LaserConfig
from laser_hf.encoder import Backbone, Source
from laser_hf.features import FEATURE_SIZE
from laser_hf.grammar import MARKERS, Grammar
from laser_hf.layout_prior import STATE_SIZE, Gap, LayoutPrior, QuickLinear, Role, Trait
from laser_hf.span_loss import Gold, span_loss
from laser_hf.spans import likely_spans, span_log_probabilities

WIDTH = 128
# Multiples of the encoder's learning rate.
HEAD_GAIN, TABLE_GAIN = 20.0, 3000.0
# How likely each kind of gap is to part two entities before any page is seen, as logits.
GAP_LOGITS = {
    Gap.SPACE: -5.0,
    Gap.WRAP: -3.0,
    Gap.KEY_TO_VALUE: 4.0,
    Gap.SUM_TO_AMOUNT: 0.0,
    Gap.NEXT_CELL: 4.0,
    Gap.NEXT_LINE_OF_BLOCK: -0.5,
    Gap.BREAK: 4.0,
}


class SpanScores(NamedTuple):
    starts: torch.Tensor
    ends: torch.Tensor
    # Of the span being one piece of text.
    span_log_probs: torch.Tensor
    # Of each label and, last, of none, given that it is.
    label_log_probs: torch.Tensor

    @property
    def probabilities(self) -> np.ndarray:
        """Of each span being an entity with each label."""
        return (self.span_log_probs[:, None] + self.label_log_probs[:, :-1]).exp().numpy()


def span_means(words: torch.Tensor, starts: torch.Tensor, ends: torch.Tensor) -> torch.Tensor:
    sums = functional.pad(words.cumsum(0), (0, 0, 1, 0))
    return (sums[ends] - sums[starts]) / (ends - starts)[:, None]


class SpanReader(nn.Module):
    """From word states to a boundary logit before each word, and to a vector for each span."""

    def __init__(self, size: int, gain: float) -> None:
        super().__init__()
        self.dropout = nn.Dropout(0.1)
        self.sides = QuickLinear(size, 2 * WIDTH, gain)
        self.boundary = QuickLinear(WIDTH, 1, gain, starts_at_zero=True)
        self.parts = QuickLinear(size, 5 * WIDTH, gain)

    def boundaries(self, words: torch.Tensor) -> torch.Tensor:
        as_earlier, as_later = self.sides(self.dropout(words)).float().chunk(2, 1)
        return self.boundary(functional.gelu(functional.pad(as_earlier[:-1], (0, 0, 1, 0)) + as_later))[:, 0].float()

    def spans(self, words: torch.Tensor, starts: torch.Tensor, ends: torch.Tensor) -> torch.Tensor:
        inside, first, last, before, after = self.parts(self.dropout(words)).float().chunk(5, 1)
        around = functional.pad(before, (0, 0, 1, 0))[starts] + functional.pad(after, (0, 0, 0, 1))[ends]
        return functional.gelu(
            span_means(inside, starts, ends) + 0.5 * (first[starts] + last[ends - 1]) + 0.25 * around
        )


class LayoutExpert(nn.Module):
    def __init__(self, label_count: int) -> None:
        super().__init__()
        self.prior = LayoutPrior()
        self.reader = SpanReader(STATE_SIZE, HEAD_GAIN)
        self.labels = QuickLinear(WIDTH, label_count + 1, HEAD_GAIN, starts_at_zero=True)
        self.gap_table = nn.Parameter(torch.zeros(len(Gap)))
        self.role_table = nn.Parameter(torch.zeros(len(Role), label_count + 1))
        self.trait_table = nn.Parameter(torch.zeros(len(Trait), label_count + 1))

    def boundaries(self, words: torch.Tensor) -> torch.Tensor:
        parts = self.gap_table * TABLE_GAIN + self.gap_table.new_tensor([GAP_LOGITS[gap] for gap in Gap])
        kinds = self.prior.gaps(words).float().softmax(1)
        return (kinds * parts.sigmoid()).sum(1).logit(1e-6) + self.reader.boundaries(words)

    def label_logits(self, words: torch.Tensor, starts: torch.Tensor, ends: torch.Tensor) -> torch.Tensor:
        roles = span_means(self.prior.roles(words).float().softmax(1), starts, ends)
        by_role = (roles[:, :, None] * (self.role_table * TABLE_GAIN).softmax(1)).sum(1).clamp(min=1e-6).log()
        traits = span_means(self.prior.traits(words).float().softmax(1), starts, ends)
        by_trait = (traits[:, :, None] * self.trait_table).sum(1) * TABLE_GAIN * 0.5
        return by_role + by_trait + self.labels(self.reader.spans(words, starts, ends))


class TextExpert(nn.Module):
    def __init__(self, config: LaserConfig) -> None:
        super().__init__()
        self.names = [[token - len(MARKERS) for token in name] for name in Grammar(config.labels).names]
        self.text = QuickLinear(config.hidden_size, WIDTH, HEAD_GAIN / 2)
        self.features = QuickLinear(FEATURE_SIZE, WIDTH, HEAD_GAIN)
        self.reader = SpanReader(WIDTH, HEAD_GAIN)
        self.spatial_identifiers = nn.Parameter(torch.zeros(len(config.label_token_ids), config.hidden_size))
        self.name_query = QuickLinear(config.hidden_size, WIDTH, HEAD_GAIN / 10)
        self.labels = QuickLinear(WIDTH, len(config.labels) + 1, HEAD_GAIN, starts_at_zero=True)

    def words(self, states: torch.Tensor, features: torch.Tensor) -> torch.Tensor:
        return self.text(states) + self.features(features)

    def label_logits(
        self, words: torch.Tensor, starts: torch.Tensor, ends: torch.Tensor, name_words: torch.Tensor
    ) -> torch.Tensor:
        placed = name_words + self.spatial_identifiers * HEAD_GAIN
        names = functional.layer_norm(torch.stack([placed[name].mean(0) for name in self.names]), placed.shape[1:])
        spans = self.reader.spans(words, starts, ends)
        by_name = spans @ self.name_query(names).T * WIDTH**-0.5
        return (functional.pad(by_name, (0, 1)) + self.labels(spans)).float()


class SpanHead(nn.Module):
    def __init__(self, config: LaserConfig) -> None:
        super().__init__()
        self.config = config
        self.layout = LayoutExpert(len(config.labels)) if config.uses_layout_prior else None
        self.text = TextExpert(config)

    def forward(
        self, backbone: Backbone, page: Source, states: torch.Tensor, gold: Gold | None = None
    ) -> SpanScores | torch.Tensor:
        """The scores of the page's likely spans or, given its gold entities, the loss."""
        words = self.text.words(states, page.features)
        boundaries = [self.text.reader.boundaries(words)]
        if self.layout is not None:
            first_pieces = backbone.embeddings.word_embeddings(page.ids[page.first_pieces]).float()
            layout_words = self.layout.prior(
                page.features, page.neighbours, first_pieces if self.config.prior_reads_words else None
            )
            boundaries.append(self.layout.boundaries(layout_words))
            # The text expert learns only a correction to these boundaries.
            boundaries[0] = boundaries[0] + boundaries[1].detach()
        joint_boundaries = self._joined(boundaries)
        starts, ends = likely_spans(joint_boundaries.detach(), None if gold is None else gold.spans[:, :2])
        labels = [self.text.label_logits(words, starts, ends, backbone.name_embeddings().float())]
        if self.layout is not None:
            labels.append(self.layout.label_logits(layout_words, starts, ends))
        if gold is None:
            span_log_probs = span_log_probabilities(joint_boundaries, starts, ends)
            return SpanScores(starts, ends, span_log_probs, self._joined(labels).log_softmax(1))
        # Each expert must do the job alone, or the quicker learner would leave the other nothing to learn.
        return torch.stack(
            [span_loss(*expert, starts, ends, gold) for expert in zip(boundaries, labels, strict=True)]
        ).sum()

    def _joined(self, experts: list[torch.Tensor]) -> torch.Tensor:
        if len(experts) == 1:
            return experts[0]
        share = self.config.encoder_share
        return share * experts[0] + (1 - share) * experts[1]
