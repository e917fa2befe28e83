"""What a calibration certifies, and the conditions under which that holds."""

import hashlib
import json
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import torch
from transformers import PreTrainedModel

from hycedis_hf import Verdict
from laser_hf.reading import Document, engine_name

# Settings that change which entities a model gives, or their scores.
_DECIDING_SETTINGS = ("labels", "typed_labels", "value_formats", "entity_threshold", "field_thresholds", "window_size")


@dataclass(frozen=True)
class Certificate:
    precision: float
    verdicts: dict[str, Verdict]
    weights: str
    number_type: str
    # How the calibration documents were read.
    readings: list[str]

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Self:
        verdicts = {label: Verdict(**verdict) for label, verdict in saved["verdicts"].items()}
        return replace(cls(**saved), verdicts=verdicts)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def accepts(self, label: str, score: float) -> bool:
        threshold = self.verdicts[label].threshold
        return threshold is not None and score >= threshold

    def objection(self, weights: str, number_type: str, reading: str) -> str | None:
        """Why the certificate is void for a document; None if it holds."""
        if weights != self.weights:
            return "the model's weights or settings have changed"
        if number_type != self.number_type:
            return f"it was made in {self.number_type}, and this machine runs the model in {number_type}"
        if reading not in self.readings:
            return f"it was made for {' and '.join(self.readings)}, not for {reading}"
        return None

    def table(self) -> str:
        """In Markdown, which a terminal shows well enough."""
        rows = [("Field", "Threshold", "Accepted", "Wrong", "Precision at least", "")]
        for label, verdict in self.verdicts.items():
            if verdict.threshold is not None:
                share = f"{verdict.accepted} of {verdict.documents} ({verdict.accepted / verdict.documents:.0%})"
                rows.append(
                    (label, f"{verdict.threshold:.3f}", share, str(verdict.wrong), f"{verdict.bound:.3f}", "certified")
                )
            elif verdict.more_needed is None:
                rows.append((label, "none", "none", "", "", "too many errors: train on more documents"))
            else:
                rows.append((label, "none", "none", "", "", f"needs about {verdict.more_needed} more documents"))
        widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
        lines = [map(str.ljust, row, widths, strict=True) for row in rows]
        lines.insert(1, map("-".__mul__, widths))
        return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def weights_digest(model: PreTrainedModel) -> str:
    settings = [getattr(model.config, name) for name in _DECIDING_SETTINGS]
    digest = hashlib.sha256(json.dumps(settings, sort_keys=True).encode())
    for _, weight in sorted(model.state_dict().items()):
        digest.update(weight.detach().cpu().contiguous().flatten().view(torch.uint8).numpy())
    return digest.hexdigest()


def number_type(dtype: torch.dtype) -> str:
    return {torch.float32: "fp32", torch.bfloat16: "bf16"}.get(dtype, str(dtype))


def reading_of(document: Document) -> str:
    if document.is_page:
        return "page files" if document.given_order is None else "reordered page files"
    return f"scans and PDFs ({engine_name()})"
