"""Pages -> tensors."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from transformers import BatchFeature, PreTrainedTokenizerBase, ProcessorMixin

from hycedis_hf.remote_code import InstalledCode
from laser_hf.configuration_laser import AUTO_MAP
from laser_hf.errors import InputError
from laser_hf.features import page_features
from laser_hf.grammar import START, Grammar
from laser_hf.hub import PushesWholeFolder
from laser_hf.page import Page

type PageLike = Page | Mapping[str, Any]


def as_page(page: PageLike) -> Page:
    return page if isinstance(page, Page) else Page.from_dict(page)


def padded(rows: Sequence[np.ndarray], fill: int = 0) -> torch.Tensor:
    batch = np.full((len(rows), max(1, *map(len, rows)), *rows[0].shape[1:]), fill, rows[0].dtype)
    for target, row in zip(batch, rows, strict=True):
        target[: len(row)] = row
    return torch.from_numpy(batch)


class LaserProcessor(InstalledCode, PushesWholeFolder, ProcessorMixin):
    """Turns pages into the inputs of `generate()`, and its sequences back into entities."""

    tokenizer: PreTrainedTokenizerBase

    def __init__(
        self,
        tokenizer: PreTrainedTokenizerBase,
        labels: Sequence[str] = (),
        pieces_per_word: int = 4,
        training_window: int = 382,
    ) -> None:
        self.labels = list(labels)
        # Further pieces of a long number or code cost time and tell little.
        self.pieces_per_word = pieces_per_word
        self.training_window = training_window
        super().__init__(tokenizer)

    def __call__(self, pages: PageLike | Iterable[PageLike], return_tensors: str = "pt") -> BatchFeature:
        """One row a page. The pages' entities are left out."""
        if return_tensors != "pt":
            raise InputError(f"return_tensors must be 'pt', but is {return_tensors!r}.")
        batch = [as_page(page) for page in ([pages] if isinstance(pages, Page | Mapping) else pages)]
        pieces = [self.word_pieces(page.words) for page in batch]
        features = [page_features(page) for page in batch]
        return BatchFeature(
            {
                "input_ids": torch.full((len(batch), 1), START),
                "source_ids": padded(
                    [np.array([piece for word in page for piece in word], np.int64) for page in pieces]
                ),
                "piece_counts": padded([np.array([len(word) for word in page], np.int64) for page in pieces]),
                "word_counts": torch.tensor([len(page.words) for page in batch]),
                "word_boxes": padded([page.boxes for page in features]),
                "word_features": padded([page.values for page in features]),
                "word_neighbours": padded([page.neighbours for page in features], -1),
            }
        )

    def word_pieces(self, words: Iterable[str]) -> list[list[int]]:
        return [_pieces(self.tokenizer, word[:60], self.pieces_per_word) for word in words]

    def decode_entities(self, sequence: Sequence[int] | torch.Tensor, page: PageLike) -> list[dict[str, Any]]:
        page = as_page(page)
        return [
            {"label": self.labels[label], "text": page.text_of(range(start, end)), "word_indices": [*range(start, end)]}
            for start, end, label in Grammar(self.labels).decode([int(token) for token in sequence], len(page.words))
        ]

    def spell(self, sequence: Sequence[int] | torch.Tensor, page: PageLike) -> str:
        """A sequence as the paper writes it: `Total [B] 9.50 [E] total [T]`."""
        return Grammar(self.labels).spell(map(int, sequence), as_page(page).words)

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"auto_map": {"AutoProcessor": AUTO_MAP["AutoProcessor"]}}


@lru_cache(maxsize=50_000)
def _pieces(tokenizer: Any, word: str, most: int) -> list[int]:
    # Half a surrogate pair is valid in JSON, and fatal to the tokenizer.
    text = word.encode(errors="replace").decode()
    special = tokenizer.added_tokens_decoder if "[" in text or "<" in text else ()
    pieces = tokenizer.backend_tokenizer.encode(text, add_special_tokens=False).ids or [tokenizer.unk_token_id]
    pieces = [tokenizer.unk_token_id if piece in special else piece for piece in pieces]
    return pieces if len(pieces) <= most else [*pieces[: most - 1], pieces[-1]]
