"""The model card of a saved folder."""

import html
import re
from dataclasses import replace
from pathlib import Path

from huggingface_hub import ModelCard, ModelCardData

from laser_hf.certificate import Certificate
from laser_hf.configuration_laser import LaserConfig

_START, _END = "<!-- laser-hf rewrites from here -->", "<!-- to here; text outside is kept -->"
_NO_SCORES = "None measured. `laser-hf evaluate` scores it on other labelled documents."
TAGS = ("document-ner", "laser", "few-shot", "key-information-extraction")


def write_card(folder: Path, config: LaserConfig, certificate: Certificate | None) -> None:
    path = folder / "README.md"
    card = ModelCard.load(path) if path.exists() else ModelCard("---\nlibrary_name: laser-hf\n---\n# A LASER model")
    data = card.data.to_dict() | {
        "library_name": "laser-hf",
        "tags": list(dict.fromkeys([*(card.data.get("tags") or []), *TAGS])),
    }
    data |= {"base_model": config.backbone} if config.backbone else {}
    before, _, rest = card.text.partition(_START)
    text = f"{before.strip()}\n\n{_START}\n{describe(config, certificate)}\n{_END}\n\n{rest.partition(_END)[2].strip()}"
    path.write_text(f"---\n{ModelCardData(**data).to_yaml()}\n---\n\n{text.strip()}\n", encoding="utf-8")


def describe(config: LaserConfig, certificate: Certificate | None) -> str:
    labels = "\n".join(
        f"| {_plain(label)} | {'one' if label in config.field_labels else 'any number'} "
        f"| {config.value_formats.get(label, {}).get('kind', 'text')} |"
        for label in config.labels
    )
    scores = "\n".join(
        f"| {_plain(score['name'])} | {score['value']:.3f} | {_plain(score['method'])} |"
        for score in config.measurements
    )
    page = '{"words": ["Total", "9.50"], "boxes": [[60, 80, 110, 92], [400, 80, 440, 92]], "width": 500, "height": 700}'
    return f"""
Extracts labelled text from documents. It has the `{config.head}` head on {config.num_hidden_layers} layers of \
{_plain(config.backbone) or "a local checkpoint"}, and trained on {len(config.training_digests)} pages.

## Labels

| Label | In a document | Kind |
|---|---|---|
{labels}

## Scores

{f"| Measure | Value | Method |\n|---|---|---|\n{scores}" if scores else _NO_SCORES}

## Certificate

{_certificate(certificate)}

## Use

Install `laser-hf`; with its `ocr` extra, `ner("scan.pdf")` reads scans and PDFs too.

```python
import laser_hf
from transformers import pipeline

ner = pipeline("document-ner", model=".")  # this folder, or the model's name on the Hub
print(ner({page}))
```

## Limits

- It knows the kind of document that it trained on, and these labels alone.
- Repeated fields are not grouped into line items.
- The folder holds no text of the training documents, but like any model's, its weights were shaped by them.
"""


def _certificate(certificate: Certificate | None) -> str:
    if certificate is None:
        return "None. `score` is the model's own probability until `laser-hf calibrate` has run."
    plain = {_plain(label): verdict for label, verdict in certificate.verdicts.items()}
    return (
        f"Of the documents in which a certified field is accepted, at least {certificate.precision:.1%} have it right, "
        f"with 95% confidence for each field. That holds for documents like those of the calibration, read as "
        f"{' or '.join(certificate.readings)}, with these weights in {certificate.number_type}.\n\n"
        f"{replace(certificate, verdicts=plain).table()}"
    )


def _plain(text: str) -> str:
    return re.sub(r"[\\`*\[\]|]", r"\\\g<0>", html.escape(text, quote=False))
