"""LayoutLM's embeddings and layers, under its weights' names, with what LASER adds: any mask, a cache and windows."""

from typing import NamedTuple

import torch
from torch import nn
from torch.nn import functional
from transformers.models.bert.modeling_bert import BertEncoder

from laser_hf.configuration_laser import LaserConfig
from laser_hf.windows import cut_windows

WINDOW_OVERLAP = 64
# bf16 kernels are built for each new length, at about the cost of running them.
LENGTH_STEP = 16
TOKENS_PER_PASS = 4096


class Source(NamedTuple):
    """One page of the processor's output, without padding."""

    ids: torch.Tensor
    piece_counts: torch.Tensor
    boxes: torch.Tensor
    features: torch.Tensor
    neighbours: torch.Tensor

    @property
    def first_pieces(self) -> torch.Tensor:
        return self.piece_counts.cumsum(0) - self.piece_counts

    @property
    def piece_words(self) -> torch.Tensor:
        return torch.repeat_interleave(self.piece_counts, output_size=len(self.ids))


class Embeddings(nn.Module):
    def __init__(self, config: LaserConfig) -> None:
        super().__init__()
        self.uses_boxes = config.uses_boxes
        self.word_embeddings = nn.Embedding(config.vocab_size, config.hidden_size)
        self.position_embeddings = nn.Embedding(config.max_position_embeddings, config.hidden_size)
        self.token_type_embeddings = nn.Embedding(config.type_vocab_size, config.hidden_size)
        if config.uses_boxes:
            grid = config.max_2d_position_embeddings
            self.x_position_embeddings = nn.Embedding(grid, config.hidden_size)
            self.y_position_embeddings = nn.Embedding(grid, config.hidden_size)
            self.h_position_embeddings = nn.Embedding(grid, config.hidden_size)
            self.w_position_embeddings = nn.Embedding(grid, config.hidden_size)
        self.LayerNorm = nn.LayerNorm(config.hidden_size, eps=config.layer_norm_eps)
        self.dropout = nn.Dropout(config.hidden_dropout_prob)

    def spatial(self, boxes: torch.Tensor) -> torch.Tensor:
        if not self.uses_boxes:
            return self.LayerNorm.weight.new_zeros(*boxes.shape[:-1], 1)
        left, top, right, bottom = boxes.unbind(-1)
        across = self.x_position_embeddings(left) + self.x_position_embeddings(right)
        down = self.y_position_embeddings(top) + self.y_position_embeddings(bottom)
        return across + down + self.w_position_embeddings(right - left) + self.h_position_embeddings(bottom - top)

    def forward(self, content: torch.Tensor, positions: torch.Tensor) -> torch.Tensor:
        """`content` is the sum of a word embedding and a spatial embedding or identifier."""
        placed = content + self.position_embeddings(positions) + self.token_type_embeddings.weight[0]
        return self.dropout(self.LayerNorm(placed))


class Backbone(nn.Module):
    def __init__(self, config: LaserConfig) -> None:
        super().__init__()
        self.config = config
        self.embeddings = Embeddings(config)
        self.encoder = BertEncoder(config)

    def name_embeddings(self) -> torch.Tensor:
        """One vector for each word of the label names."""
        table = self.embeddings.word_embeddings.weight
        return torch.stack([table[pieces].mean(0) for pieces in self.config.label_token_ids])

    def embed(self, windows: list[tuple[torch.Tensor, torch.Tensor]]) -> tuple[torch.Tensor, torch.Tensor]:
        """For windows of (pieces, boxes): the content of [CLS] pieces [SEP], padded, and which places are real."""
        device = windows[0][0].device
        lengths = [len(ids) + 2 for ids, _ in windows]
        length = min(max(lengths) + -max(lengths) % LENGTH_STEP, self.config.max_position_embeddings)
        all_ids = torch.full((len(windows), length), self.config.sep_token_id, device=device)
        all_boxes = torch.full((len(windows), length, 4), 1000, device=device)
        all_ids[:, 0], all_boxes[:, 0] = self.config.cls_token_id, 0
        for row, (ids, boxes) in enumerate(windows):
            all_ids[row, 1 : len(ids) + 1], all_boxes[row, 1 : len(ids) + 1] = ids, boxes
        real = torch.arange(length, device=device) < torch.tensor(lengths, device=device)[:, None]
        return self.embeddings.word_embeddings(all_ids) + self.embeddings.spatial(all_boxes), real

    def word_states(self, pages: list[Source]) -> list[torch.Tensor]:
        """One state a word, from the window in which it has most context."""
        cuts = [
            cut_windows(len(page.ids), self.config.window_size, min(WINDOW_OVERLAP, self.config.window_size // 4))
            for page in pages
        ]
        windows = []
        for page, cut in zip(pages, cuts, strict=True):
            boxes = page.boxes[page.piece_words]
            windows += [(page.ids[start:end], boxes[start:end]) for start, end, _, _ in cut]
        states: list[torch.Tensor] = []
        per_pass = max(1, TOKENS_PER_PASS // (2 + max(len(ids) for ids, _ in windows)))
        for first in range(0, len(windows), per_pass):
            content, real = self.embed(windows[first : first + per_pass])
            inputs = self.embeddings(content, torch.arange(content.shape[1], device=content.device))
            states += self.encoder(inputs, real[:, None, None]).last_hidden_state
        remaining = iter(states)
        words = []
        for page, cut in zip(pages, cuts, strict=True):
            owned = [
                next(remaining)[1 + own_start - start : 1 + own_end - start] for start, _, own_start, own_end in cut
            ]
            words.append(mean_by_word(torch.cat(owned).float(), page))
        return words


def mean_by_word(pieces: torch.Tensor, page: Source) -> torch.Tensor:
    return functional.embedding_bag(torch.arange(len(pieces), device=pieces.device), pieces, page.first_pieces)
