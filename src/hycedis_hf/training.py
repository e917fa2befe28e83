"""Fits HYCEDIS to fields whose truth is known."""

import tempfile
from collections.abc import Sequence
from typing import Any

import torch
from transformers import TrainingArguments, set_seed

from hycedis_hf.configuration_hycedis import HycedisConfig
from hycedis_hf.modeling_hycedis import HycedisConfidenceModel, distinct_images
from hycedis_hf.processing_hycedis import PredictedField, collate
from hycedis_hf.vcad import FEWEST_PAGES, Vcad

STEPS = 400


def fit(
    fields: Sequence[PredictedField],
    labels: Sequence[str] | None = None,
    *,
    vcad: bool | Vcad = True,
    seed: int = 0,
    **settings: Any,
) -> HycedisConfidenceModel:
    """Train on predictions for documents that the extractor did not train on, each with `right` set.

    VCAD joins in where there are enough page images. `settings` are fields of `HycedisConfig`.
    """
    from transformers import Trainer

    from hycedis_hf.progress import show_progress_on_stderr

    if not fields or any(field.right is None for field in fields):
        raise ValueError("HYCEDIS needs at least one field to train on, and `right` set on each.")
    set_seed(seed)
    config = HycedisConfig(
        labels=list(labels or sorted({field.label for field in fields})),
        logit_count=len(fields[0].label_logits),
        evidence_names=sorted({name for field in fields for name in field.evidence}),
        field_count=len(fields),
        **settings,
    )
    model = HycedisConfidenceModel(config)
    images, page_features = distinct_images(fields), None
    if vcad and len(images) >= FEWEST_PAGES:
        model.vcad, config.uses_vcad = Vcad(pretrained=True) if vcad is True else vcad, True
        page_features = model.vcad.trunk_features(images)
        model.vcad.fit(page_features[torch.randperm(len(images))])
    rows = model.encode_fields(fields, page_features)
    evidence = torch.stack([row["evidence"] for row in rows])
    model.evidence_mean.copy_(evidence.mean(0))
    model.evidence_spread.copy_(evidence.std(0, correction=0).clamp(min=0.2))

    arguments = TrainingArguments(
        tempfile.gettempdir(),
        max_steps=STEPS,
        per_device_train_batch_size=64,
        learning_rate=1e-2,
        warmup_steps=0.05,
        use_cpu=True,
        remove_unused_columns=False,
        save_strategy="no",
        logging_strategy="no",
        report_to="none",
        disable_tqdm=True,
        seed=seed,
    )
    trainer = Trainer(model, arguments, collate, rows)
    show_progress_on_stderr(trainer)
    trainer.train()
    return model.eval()
