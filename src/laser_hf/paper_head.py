"""Section 4 of the LASER paper: a prefix language model with a source gate and a pointer."""

from typing import NamedTuple

import torch
from torch import nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence
from transformers import Cache

from laser_hf.configuration_laser import LaserConfig
from laser_hf.encoder import Backbone, Source, mean_by_word
from laser_hf.errors import InputError
from laser_hf.grammar import MARKERS, Grammar
from laser_hf.layout_prior import QuickLinear

GAIN = 10.0


class Prefix(NamedTuple):
    """A batch of sources, embedded."""

    inputs: torch.Tensor
    real: torch.Tensor
    # For each target token id, its word embedding plus its spatial embedding or identifier.
    vocabulary: torch.Tensor
    # The pointer's keys: the input embedding of each source word's first piece.
    keys: torch.Tensor
    word_counts: torch.Tensor
    # Of each word's first piece and, after the last word, of [SEP].
    positions: torch.Tensor


class PaperHead(nn.Module):
    def __init__(self, config: LaserConfig) -> None:
        super().__init__()
        self.config = config
        self.first_source_token = Grammar(config.labels).first_source_token
        self.markers = nn.Embedding(len(MARKERS), config.hidden_size)
        self.spatial_identifiers = nn.Parameter(torch.zeros(self.first_source_token, config.hidden_size))
        self.query = QuickLinear(config.hidden_size, config.hidden_size, GAIN / 5)
        self.gate = QuickLinear(config.hidden_size, 1, GAIN, starts_at_zero=True)
        self.bias = nn.Parameter(torch.zeros(self.first_source_token))

    def prefix(self, backbone: Backbone, pages: list[Source]) -> Prefix:
        longest = max(len(page.ids) for page in pages)
        if longest > self.config.max_position_embeddings - 2:
            raise InputError(
                f"A page of {longest} word pieces is too long for one pass of the paper head. "
                "Use the pipeline or `Extractor`, which cut it into windows."
            )
        embeddings = backbone.embeddings
        content, real = backbone.embed([(page.ids, page.boxes[page.piece_words]) for page in pages])
        inputs = embeddings(content, torch.arange(content.shape[1], device=content.device))
        own = torch.cat([self.markers.weight, backbone.name_embeddings()]) + self.spatial_identifiers * GAIN
        vocabulary = [
            torch.cat([own, mean_by_word(row[1 : len(page.ids) + 1].float(), page)])
            for row, page in zip(content, pages, strict=True)
        ]
        positions = pad_sequence(
            [functional.pad(page.piece_counts.cumsum(0), (1, 0)) + 1 for page in pages], batch_first=True
        )
        keys = inputs.take_along_dim(positions[:, :-1, None], 1)
        counts = torch.tensor([len(page.boxes) for page in pages], device=real.device)
        return Prefix(inputs, real, pad_sequence(vocabulary, batch_first=True), keys, counts, positions)

    def states(
        self,
        backbone: Backbone,
        prefix: Prefix,
        tokens: torch.Tensor,
        cursors: torch.Tensor,
        cache: Cache | None = None,
    ) -> torch.Tensor:
        """The states of the source, unless it is cached, and then of `tokens`, which follow what is cached."""
        source_length = prefix.real.shape[1]
        cached = 0 if cache is None else cache.get_seq_length()
        steps = torch.arange(tokens.shape[1], device=tokens.device) + max(0, cached - source_length)
        if self.config.target_positions_at_cursor:
            positions = prefix.positions.gather(1, cursors)
        else:
            positions = (prefix.real.sum(1, keepdim=True) + steps).clamp(max=self.config.max_position_embeddings - 1)
        content = prefix.vocabulary.take_along_dim(tokens[..., None].clamp(max=prefix.vocabulary.shape[1] - 1), 1)
        inputs = backbone.embeddings(content.to(prefix.inputs.dtype), positions)
        if not cached:
            inputs = torch.cat([prefix.inputs, inputs], 1)
        # The partially triangular mask: all see the source, and a target token sees itself and those before it.
        queries = torch.arange(cached, cached + inputs.shape[1], device=tokens.device)
        keys = torch.arange(cached + inputs.shape[1], device=tokens.device)
        visible = functional.pad(prefix.real, (0, len(keys) - source_length), value=True)
        mask = visible[:, None, None] & ((keys < source_length) | (keys <= queries[:, None]))
        return backbone.encoder(inputs, mask, cache=cache).last_hidden_state

    def forward(self, backbone: Backbone, prefix: Prefix, states: torch.Tensor) -> torch.Tensor:
        """Log-probabilities of the next token: the gate, times a softmax over its own side."""
        states = states.to(self.bias.dtype)
        query = self.query(states) * states.shape[-1] ** -0.5
        own = backbone.embeddings.LayerNorm(prefix.vocabulary[0, : self.first_source_token].to(prefix.keys.dtype))
        gate = self.gate(states).float()
        generated = ((query @ own.to(query.dtype).T).float() + self.bias * GAIN).log_softmax(-1)
        is_padding = torch.arange(prefix.keys.shape[1], device=states.device) >= prefix.word_counts[:, None]
        pointed = (
            (query @ prefix.keys.to(query.dtype).mT).float().masked_fill(is_padding[:, None], -1e9).log_softmax(-1)
        )
        return torch.cat([functional.logsigmoid(-gate) + generated, functional.logsigmoid(gate) + pointed], -1)
