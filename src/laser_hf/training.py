"""A new model for labelled pages, and settings for `Trainer` that need no tuning."""

import math
import os
import re
import tempfile
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any

import torch
from safetensors.torch import load_file
from transformers import AutoModel, AutoTokenizer, TrainingArguments, initialization, set_seed

from laser_hf import layout_prior
from laser_hf.collator import LaserDataCollator
from laser_hf.configuration_laser import LaserConfig
from laser_hf.errors import InputError
from laser_hf.grammar import Grammar
from laser_hf.hardware import best_device, fast_dtype
from laser_hf.labels.values import formats_from_pages
from laser_hf.modeling_laser import LaserForGenerativeNER
from laser_hf.page import Page
from laser_hf.processing_laser import LaserProcessor, PageLike, as_page
from laser_hf.span_head import SpanHead

TEXT_BACKBONE = "google-bert/bert-base-uncased"
PRESETS: dict[str, dict[str, Any]] = {
    "default": {"head": "span"},
    "paper": {"head": "paper", "num_hidden_layers": 12, "window_size": 126, "uses_layout_prior": False},
}
_FROM_BACKBONE = (
    "vocab_size", "hidden_size", "num_attention_heads", "intermediate_size", "hidden_act", "max_position_embeddings",
    "max_2d_position_embeddings", "type_vocab_size", "layer_norm_eps",
)  # fmt: skip


def new_model(
    pages: Iterable[PageLike], preset: str = "default", backbone: str | None = None, seed: int = 0, **settings: Any
) -> tuple[LaserForGenerativeNER, LaserProcessor]:
    """An untrained model for the labels of `pages`. `settings` are fields of `LaserConfig`."""
    if preset not in PRESETS:
        raise InputError(f"The preset must be one of {list(PRESETS)}, but is {preset!r}.")
    if unknown := settings.keys() - LaserConfig.__dataclass_fields__.keys():
        raise InputError(f"LaserConfig has no field {unknown.pop()!r}.")
    fields = _from_pages([as_page(page) for page in pages])
    backbone = backbone or (layout_prior.BACKBONE if fields["uses_boxes"] else TEXT_BACKBONE)
    tokenizer = AutoTokenizer.from_pretrained(backbone)
    pretrained = AutoModel.from_pretrained(backbone)
    if pretrained.config.model_type not in ("layoutlm", "bert"):
        raise InputError(
            f"The backbone must be a LayoutLM or a BERT, but {backbone} is a {pretrained.config.model_type}."
        )
    fields |= {name: getattr(pretrained.config, name) for name in _FROM_BACKBONE if hasattr(pretrained.config, name)}
    fields |= {
        # A folder's path is the user's own business.
        "backbone": "" if os.path.isdir(backbone) else backbone,  # noqa: PTH112
        "uses_layout_prior": fields["uses_boxes"],
        # Without a layout, the text is all there is to go by.
        "num_hidden_layers": 4 if fields["uses_boxes"] else 12,
        # Checkpoints of this shape stem from the one whose word embeddings the prior knows.
        "prior_reads_words": (pretrained.config.model_type, fields["vocab_size"], fields["hidden_size"])
        == layout_prior.BACKBONE_SHAPE,
        "cls_token_id": tokenizer.cls_token_id,
        "sep_token_id": tokenizer.sep_token_id,
        "label_token_ids": [
            tokenizer(word.replace("_", " "), add_special_tokens=False).input_ids or [tokenizer.unk_token_id]
            for word in Grammar(fields["labels"]).label_words
        ],
    }
    config = LaserConfig(**fields | PRESETS[preset] | settings)
    config.num_hidden_layers = min(config.num_hidden_layers, pretrained.config.num_hidden_layers)
    config.window_size = min(config.window_size, config.max_position_embeddings - 2)

    set_seed(seed)
    with initialization.no_init_weights():
        model = LaserForGenerativeNER(config)
    model.head.apply(model._init_weights)
    weights = pretrained.state_dict()
    # A BERT has no box embeddings; they start at nothing.
    model.backbone.load_state_dict(
        {name: weights.get(name, torch.zeros(()).expand_as(own)) for name, own in model.backbone.state_dict().items()}
    )
    if isinstance(model.head, SpanHead) and model.head.layout is not None:
        model.head.layout.prior.load_state_dict(load_file(layout_prior.WEIGHTS))
    processor = LaserProcessor(tokenizer, config.labels)
    processor.training_window = min(processor.training_window, config.window_size)
    return model, processor


def _from_pages(pages: Sequence[Page]) -> dict[str, Any]:
    typed = list(dict.fromkeys(label for page in pages for label in page.typed_labels))
    counts = [Counter(entity.label for entity in page.entities) for page in pages]
    found = {label for count in counts for label in count}
    if not found:
        raise InputError(
            "No page has a labelled entity, so there is nothing to learn. Give labels, as docs/labels.md shows."
        )
    for page in pages:
        taken = Counter(
            index
            for entity in set(page.entities)
            if entity.label not in page.typed_labels
            for index in entity.word_indices
        )
        if shared := [index for index, count in taken.items() if count > 1]:
            raise InputError(
                f"Page {page.id!r}: word {shared[0]}, {page.words[shared[0]]!r}, is in two entities, and can have one."
            )
    with_boxes = {page.boxes is not None for page in pages if page.words}
    if len(with_boxes) > 1:
        bare = next(page for page in pages if page.words and page.boxes is None)
        raise InputError(f"Page {bare.id!r} has no boxes, but others have. Give boxes for all pages or for none.")
    labels, formats = typed + sorted(found - set(typed)), formats_from_pages(pages)
    return {
        "labels": labels,
        "typed_labels": typed,
        "field_labels": [label for label in labels if label in typed or all(count[label] <= 1 for count in counts)],
        "value_formats": {label: form.to_dict() for label, form in formats.items()},
        "field_thresholds": {label: _field_threshold(label, pages, parses=label in formats) for label in typed},
        "training_digests": sorted({page.digest for page in pages}),
        "uses_boxes": with_boxes == {True},
        # On a few pages the text expert learns them by heart.
        "encoder_share": min(0.25 + len(pages) / 100, 0.5),
    }


def _field_threshold(label: str, pages: Sequence[Page], *, parses: bool) -> float:
    """A field that every training document has is worth a guess, and more so if the guess is checked by parsing."""
    for _, document in groupby(pages, lambda page: re.sub(r"#\d+$", "", page.id) or id(page)):
        if not any(label in (*page.unknown_labels, *(entity.label for entity in page.entities)) for page in document):
            return 0.1
    return 1e-5 if parses else 1e-4


def training_arguments(
    config: LaserConfig, page_count: int, output_dir: str | None = None, **settings: Any
) -> TrainingArguments:
    """`TrainingArguments` for this many pages, on the best device that there is. `settings` replace any of them."""
    device = best_device()
    steps = round(min(max(40 * page_count**0.65, 60), 1200)) * (4 if config.head == "paper" else 1)
    # Plain texts are mostly sentences, and one alone makes a noisy step.
    batch_size = 1 if config.uses_boxes else min(1 + page_count // 16, 4)
    # A step takes one batch on each process.
    processes = int(os.environ.get("WORLD_SIZE", 1))
    defaults: dict[str, Any] = {
        "max_steps": math.ceil(steps / batch_size / math.sqrt(processes)),
        "per_device_train_batch_size": batch_size,
        "learning_rate": 5e-5,
        "warmup_steps": 0.1,
        "adam_beta2": 0.98,
        "use_cpu": device.type == "cpu",
        "bf16": fast_dtype(device) == torch.bfloat16,
        "dataloader_pin_memory": device.type == "cuda",
        "remove_unused_columns": False,
        "label_names": ["labels"],
        "save_strategy": "no",
        "logging_strategy": "no",
        "report_to": "none",
        "seed": 0,
    }
    return TrainingArguments(output_dir or tempfile.gettempdir(), **defaults | settings)


def train(model: LaserForGenerativeNER, processor: LaserProcessor, pages: Sequence[PageLike], **settings: Any) -> None:
    """Train with the stock `Trainer`. `settings` are fields of `TrainingArguments`."""
    from transformers import Trainer

    from hycedis_hf.progress import show_progress_on_stderr

    arguments = training_arguments(model.config, len(pages), **settings)
    trainer = Trainer(model, arguments, LaserDataCollator(processor), pages)
    show_progress_on_stderr(trainer)
    trainer.train()
    # Calibration must know every page that the model has seen, and an earlier one no longer describes it.
    model.config.training_digests = sorted({*model.config.training_digests, *(as_page(page).digest for page in pages)})
    model.config.measurements = []
    model.set_confidence_model(None)
    # Trainer leaves `forward` wrapped in autocast, and a mark that would keep the next Trainer from wrapping it.
    trainer.accelerator.unwrap_model(model, keep_fp32_wrapper=False).eval()
    vars(model).pop("_is_accelerate_prepared", None)
