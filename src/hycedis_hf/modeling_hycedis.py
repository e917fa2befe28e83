"""HYCEDIS: the probability that an extracted field is right."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import batched

import numpy as np
import torch
from torch import nn
from torch.nn import functional
from transformers import PreTrainedModel, initialization
from transformers.utils import ModelOutput

from hycedis_hf.configuration_hycedis import HycedisConfig
from hycedis_hf.processing_hycedis import (
    ALPHABET_SIZE,
    STEP_SIZE,
    SUMMARY_SIZE,
    WORDING_BUCKETS,
    PredictedField,
    collate,
    encode,
)
from hycedis_hf.remote_code import InstalledCode
from hycedis_hf.vcad import Vcad

# Precisions of the Gaussian priors that hold each part of the correction near zero. Enough data outweigh them.
PRIOR = {"shared": 8.0, "by_label": 14.0, "bias": 0.5, "wording": 3.0, "network": 300.0}
# The slope of the host's own log-odds is only a temperature, which few data can set, so it moves more freely.
TEMPERATURE_GAIN = 5.0


@dataclass
class HycedisOutput(ModelOutput):
    loss: torch.Tensor | None = None
    logits: torch.Tensor | None = None


class SequenceEncoder(nn.Module):
    def __init__(self, inputs: int, size: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(inputs, size, batch_first=True)

    def forward(self, sequence: torch.Tensor, real: torch.Tensor) -> torch.Tensor:
        # One bad step spoils a field, and a maximum remembers it better than the last state does.
        return self.lstm(sequence)[0].masked_fill(~real[..., None], -1).amax(1)


class Mcp(nn.Module):
    """The multi-modal conformal predictor: visual, lingual and structural encoders, and their fusion."""

    def __init__(self, config: HycedisConfig) -> None:
        super().__init__()
        size = config.hidden_size
        self.visual = SequenceEncoder(STEP_SIZE, size)
        self.characters = nn.Embedding(ALPHABET_SIZE, size)
        self.lingual = SequenceEncoder(size, size)
        self.structural = nn.Sequential(nn.Linear(config.logit_count, size), nn.Tanh())
        self.dropout = nn.Dropout(config.dropout)
        self.pools = nn.ModuleList(nn.Linear((size + 1) ** 2, size) for _ in range(2 * (config.fusion == "bilinear")))
        self.output_size = size if self.pools else 3 * size

    def forward(self, ocr_steps: torch.Tensor, characters: torch.Tensor, label_logits: torch.Tensor) -> torch.Tensor:
        fused, *others = encoded = [
            self.dropout(self.visual(ocr_steps.clamp(min=0).sqrt() * 2, ocr_steps[..., 0] >= 0)),
            self.dropout(self.lingual(self.characters(characters), characters > 0)),
            self.dropout(self.structural(label_logits.log_softmax(1).clamp(min=-12) / 4)),
        ]
        if not self.pools:
            return torch.cat(encoded, 1)
        for pool, other in zip(self.pools, others, strict=True):
            # The added ones keep each side's own terms in the outer product.
            left, right = (functional.pad(side, (0, 1), value=1) for side in (fused, other))
            fused = pool((left[:, :, None] * right[:, None]).flatten(1)).tanh()
        return fused


class HycedisConfidenceModel(InstalledCode, PreTrainedModel):
    """Starts at the extractor's probability times the recogniser's, and learns a correction to its log-odds."""

    config: HycedisConfig
    main_input_name = "characters"
    accepts_loss_kwargs = False

    def __init__(self, config: HycedisConfig) -> None:
        super().__init__(config)
        evidence_size = SUMMARY_SIZE + len(config.evidence_names) + 2
        self.mcp = Mcp(config)
        self.vcad = Vcad() if config.uses_vcad else None
        self.estimator = nn.Sequential(
            nn.Linear(self.mcp.output_size + evidence_size + len(config.labels), 32),
            nn.GELU(),
            nn.Dropout(config.dropout),
            nn.Linear(32, 1),
        )
        # A straight path beside the estimator, which needs far less data: a row for all labels, then one for each.
        self.slopes = nn.Parameter(torch.zeros(1 + len(config.labels), evidence_size))
        self.biases = nn.Parameter(torch.zeros(1 + len(config.labels)))
        # Senders recur, and a wording that was right before is seldom a misreading.
        self.wordings = nn.Parameter(torch.zeros(WORDING_BUCKETS))
        self.evidence_mean = nn.Buffer(torch.zeros(evidence_size - 2))
        self.evidence_spread = nn.Buffer(torch.ones(evidence_size - 2))
        self.post_init()

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        # torch's own initialisation suits these small layers, and from_pretrained finds every weight in the file.
        if module is self.estimator[-1] and isinstance(module, nn.Linear):
            initialization.zeros_(module.weight)
            initialization.zeros_(module.bias)

    def forward(
        self,
        host_log_odds: torch.Tensor,
        label_ids: torch.Tensor,
        label_logits: torch.Tensor,
        evidence: torch.Tensor,
        ocr_steps: torch.Tensor,
        characters: torch.Tensor,
        wording: torch.Tensor,
        anomaly: torch.Tensor,
        labels: torch.Tensor | None = None,
    ) -> HycedisOutput:
        """Inputs are from `encode_fields`. `labels` is 1 for a field that is right."""
        standard = ((evidence - self.evidence_mean) / self.evidence_spread).clamp(-4, 4)
        numbers = torch.cat([standard[:, :1] * TEMPERATURE_GAIN, standard[:, 1:], anomaly], 1)
        label = functional.one_hot(label_ids, len(self.config.labels)).to(numbers.dtype)
        straight = (
            (numbers * (self.slopes[0] + label @ self.slopes[1:])).sum(1) + self.biases[0] + label @ self.biases[1:]
        )
        learned = self.estimator(torch.cat([self.mcp(ocr_steps, characters, label_logits), numbers, label], 1))[:, 0]
        logits = host_log_odds + straight + (self.wordings[wording] * (wording > 0)).sum(1) + learned
        if labels is None:
            return HycedisOutput(logits=logits)
        held = {"shared": self.slopes[0], "by_label": self.slopes[1:], "bias": self.biases, "wording": self.wordings}
        prior = sum(PRIOR[name] * part.square().sum() for name, part in held.items())
        prior = prior + PRIOR["network"] * learned.square().mean()
        loss = functional.binary_cross_entropy_with_logits(logits, labels) + prior / (2 * self.config.field_count)
        return HycedisOutput(loss=loss, logits=logits)

    def encode_fields(
        self, fields: Sequence[PredictedField], page_features: torch.Tensor | None = None
    ) -> list[dict[str, torch.Tensor]]:
        """One row a field, for `collate`. `page_features` are the trunk's for `distinct_images(fields)`, if at hand."""
        anomalies: dict[int, float] = {}
        if self.vcad is not None and (images := distinct_images(fields)):
            features = self.vcad.trunk_features(images) if page_features is None else page_features
            anomalies = dict(zip(map(id, images), self.vcad(features).tolist(), strict=True))
        rows = []
        for predicted in fields:
            anomaly = anomalies.get(id(predicted.image))
            row = encode(predicted, self.config) | {
                "anomaly": torch.tensor([0.0, 1.0] if anomaly is None else [4 * anomaly - 1, 0.0])
            }
            rows.append(row if predicted.right is None else row | {"labels": torch.tensor(float(predicted.right))})
        return rows

    @torch.no_grad()
    def score(self, fields: Sequence[PredictedField]) -> np.ndarray:
        """For each field, the probability that it is right."""
        self.eval()
        batches = (collate(rows) for rows in batched(self.encode_fields(fields), 256, strict=False))
        logits = [self(**{name: value.to(self.device) for name, value in batch.items()}).logits for batch in batches]
        return torch.cat(logits).sigmoid().cpu().numpy() if logits else np.zeros(0)


def distinct_images(fields: Sequence[PredictedField]) -> list:
    return list({id(field.image): field.image for field in fields if field.image is not None}.values())
