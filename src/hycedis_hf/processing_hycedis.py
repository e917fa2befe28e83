"""Any extractor's predicted fields -> tensors."""

import math
import re
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from PIL.Image import Image
from torch.nn.utils.rnn import pad_sequence

from hycedis_hf.configuration_hycedis import HycedisConfig

STEP_SIZE = 6
MOST_STEPS, MOST_CHARACTERS = 128, 96
# Printable ASCII, after one id for padding and one for every other character.
ALPHABET_SIZE = 97
SUMMARY_SIZE = 13
# Few enough that countless texts share each, so that none can be read back.
WORDING_BUCKETS = 2048


@dataclass(slots=True)
class PredictedField:
    label: str
    text: str
    # The extractor's own.
    probability: float
    label_logits: Sequence[float] | np.ndarray
    # A row for each step of the recogniser: its three largest probabilities, entropy, P(blank) and P(space).
    ocr_steps: np.ndarray | None = None
    # The page; one object for all of its fields.
    image: Image | None = None
    # Any further numbers that the extractor can offer, by name.
    evidence: Mapping[str, float] = field(default_factory=dict)
    # For training.
    right: bool | None = None


def log_odds(probability: np.ndarray | float) -> np.ndarray:
    clipped = np.clip(probability, 1e-4, 1 - 1e-4)
    return np.log(clipped / (1 - clipped))


def _sureness(steps: np.ndarray) -> np.ndarray:
    # Whether there is a space changes no letter or digit.
    return np.maximum(steps[:, 0], steps[:, 4] + steps[:, 5]).clip(1e-3, 1)


def reading_summary(steps: np.ndarray | None) -> list[float]:
    """How sure the recogniser was: at its three worst steps, over all steps, and leaving spaces aside."""
    if steps is None or not len(steps):
        return [0.0] * 9
    steps = steps.astype(np.float32)
    sure = _sureness(steps)
    worst = np.sort(np.r_[sure, 1, 1])[:3]
    doubt = float(-np.log(sure).sum())
    return [
        1.0,
        *-log_odds(worst),
        math.log(doubt + 1e-3),
        min(doubt, 3),
        math.log(steps[:, 3].mean() + 1e-4),
        float(worst[0]),
        float(steps[:, 0].min()),
    ]


def wording_buckets(text: str) -> list[int]:
    """The buckets of the text's words and, three times, of the whole. Bucket 0 is padding."""
    words = re.findall(r"\w+", text.casefold())
    return [1 + zlib.crc32(part.encode()) % (WORDING_BUCKETS - 1) for part in words[:24] + ["".join(words)] * 3]


def encode(predicted: PredictedField, config: HycedisConfig) -> dict[str, torch.Tensor]:
    if predicted.label not in config.labels:
        raise ValueError(f"The label {predicted.label!r} is not one of the model's: {config.labels}.")
    if len(predicted.label_logits) != config.logit_count:
        raise ValueError(f"A field needs {config.logit_count} label logits, but has {len(predicted.label_logits)}.")
    steps = (
        np.zeros((0, STEP_SIZE), np.float32) if predicted.ocr_steps is None else predicted.ocr_steps.astype(np.float32)
    )
    # Of a long field, the least certain steps, in their order.
    steps = steps[np.sort(np.argsort(steps[:, 0], kind="stable")[:MOST_STEPS])]
    text = predicted.text
    characters = [ord(character) - 30 if " " <= character <= "~" else 1 for character in text[:MOST_CHARACTERS]]
    # A field is right only if it was both read and chosen rightly.
    host = float(log_odds(predicted.probability * _sureness(steps).prod()))
    numbers = [
        host,
        float(log_odds(predicted.probability)),
        predicted.probability,
        math.log(len(text) + 1),
        *reading_summary(predicted.ocr_steps),
    ]
    return {
        "host_log_odds": torch.tensor(host),
        "label_ids": torch.tensor(config.labels.index(predicted.label)),
        "label_logits": torch.tensor(np.asarray(predicted.label_logits), dtype=torch.float32),
        "evidence": torch.tensor(
            [*numbers, *(predicted.evidence.get(name, 0.0) for name in config.evidence_names)], dtype=torch.float32
        ),
        # The first row stands in for a field without any; padding is negative.
        "ocr_steps": torch.from_numpy(np.concatenate([np.zeros((1, STEP_SIZE), np.float32), steps])),
        "characters": torch.tensor([1, *characters]),
        "wording": torch.tensor(wording_buckets(text)),
    }


def collate(rows: Sequence[Mapping[str, torch.Tensor]]) -> dict[str, torch.Tensor]:
    padding = {"ocr_steps": -1, "characters": 0, "wording": 0}
    return {
        name: pad_sequence(column, batch_first=True, padding_value=padding[name])
        if name in padding
        else torch.stack(column)
        for name in rows[0]
        for column in [[row[name] for row in rows]]
    }
