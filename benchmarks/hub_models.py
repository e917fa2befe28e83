"""Trains the four models for the Hub into runs/hub/, and copies their cards, with measured scores, to hub_cards/."""

import shutil
from pathlib import Path

from huggingface_hub import ModelCard

from benchmarks.paper import pipeline_scores
from benchmarks.runs import ROOT, RUNS, parse_options, trained
from benchmarks.samples import all_pages, few_pages, receipts
from benchmarks.scans import sroie_extractor
from hycedis_hf import auc, expected_calibration_error
from laser_hf import DocumentNerPipeline, Extractor, calibrate, evaluate, save_model
from laser_hf.calibration import judged_fields

TERMS = {
    "funsd": "FUNSD (Jaume, Ekenel and Thiran, 2019), which is for **non-commercial research and education only**",
    "cord": "CORD (Park et al., 2019), under CC BY 4.0, with the first level of its labels",
    "sroie": "SROIE (Huang et al., 2019), under the terms of the Robust Reading Competition",
}
HYCEDIS_CARD = """---
library_name: laser-hf
base_model: timm/mobilenetv2_100.ra_in1k
tags: [hycedis, confidence-estimation]
---

Gives the probability that a field from `laser-sroie` is right. That model's folder holds a copy, which its pipeline
uses. On the {count} fields of SROIE's test receipts its AUC is {auc:.3f}, and its calibration error {ece:.3f}.

It knows the mistakes of that one extractor on such receipts. For another, call `hycedis_hf.fit`.

```python
import hycedis_hf
from transformers import AutoModel

judge = AutoModel.from_pretrained(".")  # this folder, or the model's name on the Hub
print(judge.score([hycedis_hf.PredictedField("total", "9.50", 0.9, label_logits=[-9, -9, -9, -0.1, -2.4])]))
```
"""


def finish_card(name: str, data_set: str) -> None:
    card = ModelCard.load(path := RUNS / "hub" / name / "README.md")
    opening = f"# {name}\n\nTrained on {TERMS[data_set]}.\n\n"
    text = card.text.replace("# A LASER model", "").lstrip()
    ModelCard(f"---\n{card.data.to_yaml()}\n---\n\n{opening}{text}").save(path)
    (ROOT / "hub_cards/models").mkdir(exist_ok=True)
    shutil.copy(path, ROOT / "hub_cards/models" / f"{name}.md")


def from_words(data: Path, name: str) -> None:
    pages, test = all_pages(data, name, "train"), all_pages(data, name, "test")
    model, processor = trained(f"{name}-{len(pages)}-1", few_pages(data, name, len(pages), 1))
    ner = DocumentNerPipeline(model=model, processor=processor)
    method = f"the {len(test)} test pages, from their word boxes, in"
    model.config.measurements = [
        {"name": "Entity F1", "value": pipeline_scores(ner, test, reorder=reorder)["f1"], "method": f"{method} {order}"}
        for reorder, order in [(False, "the files' order"), (True, "our reading order")]
    ]
    save_model(model, processor, RUNS / "hub" / f"laser-{name}")
    finish_card(f"laser-{name}", name)


def from_scans(data: Path) -> None:
    sroie_extractor(data, 50, 1)
    model, processor = trained("sroie-50-1", [])
    calibration, test = calibrate(model, processor, receipts(data, "train")), receipts(data, "test")
    extractor = Extractor(model, processor)
    report, method = evaluate(extractor, test), f"{len(test)} test receipts, from their images"
    model.config.measurements += [
        {"name": "Share of fields that are right", "value": report["accuracy"], "method": method},
        {"name": "Share that is accepted", "value": report["accepted"]["count"] / report["count"], "method": method},
        {"name": "Right among the accepted", "value": report["accepted"]["accuracy"], "method": method},
    ]
    save_model(model, processor, RUNS / "hub/laser-sroie", calibration)
    finish_card("laser-sroie", "sroie")

    fields = [field for document in judged_fields(extractor, test) for field in document]
    scores, right = extractor.judge.score(fields), [field.right for field in fields]
    extractor.judge.save_pretrained(folder := RUNS / "hub/hycedis-sroie")
    figures = {"count": len(fields), "auc": auc(scores, right), "ece": expected_calibration_error(scores, right)}
    (folder / "README.md").write_text(HYCEDIS_CARD.format(**figures))
    finish_card("hycedis-sroie", "sroie")


if __name__ == "__main__":
    options = parse_options(__doc__, ["funsd", "cord", "sroie"])
    for part in options.only:
        shutil.rmtree(RUNS / "hub" / f"laser-{part}", ignore_errors=True)
        from_scans(options.data) if part == "sroie" else from_words(options.data, part)
