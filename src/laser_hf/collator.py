"""Labelled pages -> a training batch."""

import random
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np
import torch

from laser_hf.augmentation import augment, gather_entities
from laser_hf.errors import InputError
from laser_hf.page import Page
from laser_hf.processing_laser import LaserProcessor, PageLike, as_page, padded
from laser_hf.span_loss import Knowledge


@dataclass
class LaserDataCollator:
    """Collates rows of a data set for `Trainer`. A page longer than `processor.training_window` gives a random part."""

    processor: LaserProcessor
    augment: bool = True

    def __call__(self, rows: Sequence[PageLike]) -> dict[str, torch.Tensor]:
        # Trainer seeds torch, also in each worker.
        draw = random.Random(int(torch.randint(2**62, ())))
        pages = [self._prepared(as_page(row), draw) for row in rows]
        batch = dict(self.processor(pages))
        if self.augment:
            masked = torch.rand(batch["source_ids"].shape) < 0.12
            batch["source_ids"] = batch["source_ids"].masked_fill(masked, self.processor.tokenizer.mask_token_id)
        batch["labels"] = padded([self._spans(page) for page in pages], -100)
        batch["label_knowledge"] = torch.tensor(
            [[_knowledge(page, label) for label in self.processor.labels] for page in pages]
        )
        return batch

    def _prepared(self, page: Page, draw: random.Random) -> Page:
        # The heads need a word to work on.
        page = gather_entities(page) if page.words else replace(page, words=[""], boxes=None)
        page = self._part(page, draw, 2 * self.processor.training_window)
        return self._part(augment(page, draw) if self.augment else page, draw, self.processor.training_window)

    def _part(self, page: Page, draw: random.Random, size: int) -> Page:
        offsets = [0, *accumulate(map(len, self.processor.word_pieces(page.words)))]
        if offsets[-1] <= size:
            return page
        around = (
            draw.choice(page.entities).word_indices[0]
            if page.entities and draw.random() < 0.7
            else draw.randrange(len(page.words))
        )
        first_piece = min(max(0, offsets[around] - draw.randrange(size)), offsets[-1] - size)
        start = bisect_right(offsets, first_piece - 1)
        end = bisect_right(offsets, offsets[start] + size) - 1
        part = page.select(range(start, end))
        # What is left of an entity at the edge is still one, or its words would be taught as no entity.
        for entity in page.entities:
            inside = tuple(index - start for index in entity.word_indices if start <= index < end)
            if len(inside) < len(entity.word_indices):
                if entity.label not in page.typed_labels:
                    part.entities += [replace(entity, word_indices=inside)] if inside else []
                elif inside or any(kept.label == entity.label for kept in part.entities):
                    # The true place may be the one that was cut off.
                    part.unknown_labels = [*part.unknown_labels, entity.label]
        return part

    def _spans(self, page: Page) -> np.ndarray:
        """Start, end and label of each entity, in one row, since `Seq2SeqTrainer` pads labels as rows."""
        labels = self.processor.labels
        for entity in page.entities:
            if entity.label not in labels:
                raise InputError(f"Page {page.id!r} has the label {entity.label!r}, but the model knows only {labels}.")
        spans = [
            (entity.word_indices[0], entity.word_indices[-1] + 1, labels.index(entity.label))
            for entity in page.entities
        ]
        return np.array(spans, np.int64).reshape(-1)


def _knowledge(page: Page, label: str) -> Knowledge:
    if label in page.unknown_labels:
        return Knowledge.NOTHING
    return Knowledge.CANDIDATES if label in page.typed_labels else Knowledge.EVERY_ENTITY
