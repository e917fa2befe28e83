"""The settings of a LASER model."""

import os
from dataclasses import field
from typing import Any

from transformers import PreTrainedConfig

from hycedis_hf.remote_code import InstalledCode, write_loader
from laser_hf.errors import InputError
from laser_hf.grammar import PAD

FORMAT_VERSION = 1
AUTO_MAP = {
    "AutoConfig": "load_laser.LaserConfig",
    "AutoModel": "load_laser.LaserForGenerativeNER",
    "AutoProcessor": "load_laser.LaserProcessor",
}


class LaserConfig(InstalledCode, PreTrainedConfig):
    """docs/models.md describes each field. `new_model` fills them in from a backbone and labelled pages."""

    model_type = "laser"

    format_version: int = FORMAT_VERSION
    labels: list[str] = field(default_factory=list)
    label_token_ids: list[list[int]] = field(default_factory=list)
    field_labels: list[str] = field(default_factory=list)
    typed_labels: list[str] = field(default_factory=list)
    value_formats: dict[str, dict[str, Any]] = field(default_factory=dict)
    training_digests: list[str] = field(default_factory=list)
    calibrated: bool = False
    # For the model card: each has a name, a value and a method.
    measurements: list[dict[str, Any]] = field(default_factory=list)

    head: str = "span"
    uses_boxes: bool = True
    uses_layout_prior: bool = True
    prior_reads_words: bool = True
    encoder_share: float = 0.5
    entity_threshold: float = 0.5
    field_thresholds: dict[str, float] = field(default_factory=dict)
    loss_over_legal_tokens: bool = True
    target_positions_at_cursor: bool = True
    window_size: int = 510

    backbone: str = ""
    vocab_size: int = 30522
    hidden_size: int = 768
    num_hidden_layers: int = 4
    num_attention_heads: int = 12
    intermediate_size: int = 3072
    hidden_act: str = "gelu"
    hidden_dropout_prob: float = 0.1
    attention_probs_dropout_prob: float = 0.0
    max_position_embeddings: int = 512
    max_2d_position_embeddings: int = 1024
    type_vocab_size: int = 2
    initializer_range: float = 0.02
    layer_norm_eps: float = 1e-12
    cls_token_id: int = 101
    sep_token_id: int = 102
    # Of the target sequence, not of the tokenizer.
    pad_token_id: int = PAD
    is_decoder: bool = False
    add_cross_attention: bool = False

    def __post_init__(self, **kwargs: Any) -> None:
        if self.format_version > FORMAT_VERSION:
            raise InputError(
                f"The model has format version {self.format_version}, and this laser-hf reads up to "
                f"{FORMAT_VERSION}. Upgrade laser-hf."
            )
        if self.head not in ("span", "paper"):
            raise InputError(f"head must be 'span' or 'paper', but is {self.head!r}.")
        super().__post_init__(**kwargs)

    def threshold(self, label: str) -> float:
        """The least score of an entity with this label."""
        return self.field_thresholds.get(label, self.entity_threshold)

    def save_pretrained(self, save_directory: str | os.PathLike[str], *args: Any, **kwargs: Any) -> None:
        self.auto_map = AUTO_MAP
        write_loader(save_directory, "laser_hf", AUTO_MAP)
        super().save_pretrained(save_directory, *args, **kwargs)
