"""The settings of a HYCEDIS model."""

import os
from dataclasses import field
from typing import Any

from transformers import PreTrainedConfig

from hycedis_hf.remote_code import InstalledCode, write_loader

FORMAT_VERSION = 1
AUTO_MAP = {"AutoConfig": "load_hycedis.HycedisConfig", "AutoModel": "load_hycedis.HycedisConfidenceModel"}


class HycedisConfig(InstalledCode, PreTrainedConfig):
    """docs/confidence.md describes each field."""

    model_type = "hycedis"

    format_version: int = FORMAT_VERSION
    labels: list[str] = field(default_factory=list)
    logit_count: int = 0
    evidence_names: list[str] = field(default_factory=list)
    fusion: str = "bilinear"
    uses_vcad: bool = False
    hidden_size: int = 16
    dropout: float = 0.3
    # The number of fields that it is fitted to: the fewer, the nearer it stays to the extractor's own probability.
    field_count: int = 1
    certificate: dict[str, Any] | None = None

    def __post_init__(self, **kwargs: Any) -> None:
        if self.format_version > FORMAT_VERSION:
            raise ValueError(
                f"The calibration has format version {self.format_version}, and this laser-hf reads up to "
                f"{FORMAT_VERSION}. Upgrade laser-hf."
            )
        if self.fusion not in ("bilinear", "concatenation"):
            raise ValueError(f"fusion must be 'bilinear' or 'concatenation', but is {self.fusion!r}.")
        super().__post_init__(**kwargs)

    def save_pretrained(self, save_directory: str | os.PathLike[str], *args: Any, **kwargs: Any) -> None:
        self.auto_map = AUTO_MAP
        write_loader(save_directory, "hycedis_hf", AUTO_MAP)
        super().save_pretrained(save_directory, *args, **kwargs)
