"""Tables 1 and 2 of the HYCEDIS paper on our extractor, and the certificate on unseen receipts."""

import json
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

import hycedis_hf
from benchmarks.runs import Result, kept, parse_options, publish, trained
from benchmarks.samples import receipts
from benchmarks.scans import sroie_extractor
from hycedis_hf import PredictedField, auc, expected_calibration_error
from hycedis_hf.baselines import BASELINES
from laser_hf import Extractor, calibrate, read_labelled
from laser_hf.calibration import judged_fields
from laser_hf.evaluation import findings_for, was_trained_on
from laser_hf.judging import judge
from laser_hf.labels import LabelledDocument

TRAINING_RECEIPTS, DRAW, DROPOUT_PASSES = 50, 1, 5

type Documents = list[list[PredictedField]]


def cord_totals(data: Path) -> list[LabelledDocument]:
    table = {}
    for image in sorted((data / "cord/test/image").glob("*.jpg")):
        lines = json.loads((data / "cord/test/json" / f"{image.stem}.json").read_bytes())["valid_line"]
        totals = [line["words"] for line in lines if line["category"] == "total.total_price"]
        if amount := " ".join(word["text"] for words in totals[:1] for word in words if not word["is_key"]):
            table[image.name] = {"total": amount}
    return read_labelled(data / "cord/test/image", table).documents


def mc_dropout(extractor: Extractor, labelled: list[LabelledDocument]) -> np.ndarray:
    """Each field's mean probability over passes with dropout on; a pass that finds other text gives it none."""
    plain = [
        [one for one in found if judge(one, truth) is not None] for truth, found in findings_for(extractor, labelled)
    ]
    torch.manual_seed(0)
    extractor.predictor.model.train()
    passes = [
        [
            {(one.label, one.text): one.scored.probability for one in found}
            for _, found in findings_for(extractor, labelled)
        ]
        for _ in range(DROPOUT_PASSES)
    ]
    extractor.predictor.model.eval()
    return np.array(
        [
            np.mean([run[number].get((one.label, one.text), 0) for run in passes])
            for number, found in enumerate(plain)
            for one in found
        ]
    )


def measured(scores: np.ndarray, documents: Documents) -> Result:
    """AUC and ECE, each with the 95% interval of a bootstrap over documents."""
    right = np.array([field.right for fields in documents for field in fields])
    groups = np.split(np.arange(len(right)), np.cumsum([len(fields) for fields in documents])[:-1])
    draws = np.random.default_rng(0).integers(len(groups), size=(1000, len(groups)))
    resamples = [np.concatenate([groups[index] for index in draw]) for draw in draws]

    def with_interval(metric: Callable[[np.ndarray, np.ndarray], float]) -> list[float]:
        return [
            metric(scores, right),
            *np.nanquantile([metric(scores[rows], right[rows]) for rows in resamples], [0.025, 0.975]),
        ]

    return {
        "auc": with_interval(auc),
        "ece": with_interval(expected_calibration_error),
        "fields": len(right),
        "right": float(right.mean()),
    }


def flat(documents: Documents) -> list[PredictedField]:
    return [field for fields in documents for field in fields]


def compare(data: Path) -> Result:
    extractor = sroie_extractor(data, TRAINING_RECEIPTS, DRAW)
    rest = [
        truth
        for truth in receipts(data, "train", TRAINING_RECEIPTS, DRAW, rest=True)
        if not was_trained_on(truth.document, extractor.config)
    ]
    known = flat(judged_fields(extractor, rest))
    labelled = {"SROIE": receipts(data, "test"), "CORD": cord_totals(data)}
    tests = {name: judged_fields(extractor, documents) for name, documents in labelled.items()}
    results: Result = {}

    def add(method: str, score: Callable[[str], np.ndarray]) -> None:
        results[method] = {name: measured(score(name), documents) for name, documents in tests.items()}

    add("The extractor's probability", lambda name: np.array([field.probability for field in flat(tests[name])]))
    for method, baseline in BASELINES.items():
        add(method, lambda name, baseline=baseline: baseline(known, flat(tests[name])))
    add(f"MC dropout, {DROPOUT_PASSES} passes", lambda name: mc_dropout(extractor, labelled[name]))
    for fusion in ("concatenation", "bilinear"):
        for vcad in (False, True):
            model = hycedis_hf.fit(known, vcad=vcad, fusion=fusion)
            add(f"MCP, {fusion}{' + VCAD' * vcad}", lambda name, model=model: model.score(flat(tests[name])))
    bare = hycedis_hf.fit([replace(field, evidence={}) for field in known])
    add("MCP, bilinear + VCAD, without our evidence", lambda name: bare.score(flat(tests[name])))

    for method, documents in [
        ("`calibrate`, 30 receipts", rest[:: len(rest) // 30][:30]),
        ("`calibrate`, 576 receipts", rest),
    ]:
        model, processor = trained(f"sroie-{TRAINING_RECEIPTS}-{DRAW}", [])
        certificate = calibrate(model, processor, documents).certificate
        add(method, lambda name, judge=model.confidence_model: judge.score(flat(tests[name])))
    calibrated, accepted = Extractor(model, processor), {}
    for truth, found in findings_for(calibrated, labelled["SROIE"]):
        for entity, finding in zip(calibrated.record(truth.document, found)["entities"], found, strict=True):
            accepted.setdefault(finding.label, []).extend([judge(finding, truth)] * entity["accepted"])
    thresholds = {label: verdict.threshold for label, verdict in certificate.verdicts.items()}
    return {"methods": results, "accepted": accepted, "thresholds": thresholds, "documents": len(labelled["SROIE"])}


def publish_tables(result: Result) -> None:
    def cells(scores: Result) -> tuple[str, str]:
        return "{:.1f} ({:.1f}–{:.1f})".format(
            *(100 * value for value in scores["auc"])
        ), "{:.3f} ({:.3f}–{:.3f})".format(*scores["ece"])

    sets = next(iter(result["methods"].values()))
    heads = [
        head
        for name, scores in sets.items()
        for head in (f"{name} AUC, {scores['fields']} fields, {scores['right']:.0%} right", f"{name} ECE")
    ]
    publish(
        "confidence",
        [
            ("Method", *heads),
            *(
                (method, *cells(by_set["SROIE"]), *cells(by_set["CORD"]))
                for method, by_set in result["methods"].items()
            ),
        ],
    )
    accepted, rows = result["accepted"], []
    for label, right in [*accepted.items(), ("All", [one for column in accepted.values() for one in column])]:
        fields, threshold = (
            result["documents"] * (len(accepted) if label == "All" else 1),
            result["thresholds"].get(label),
        )
        rows.append(
            (
                label,
                "" if label == "All" else f"{threshold:.3f}" if threshold else "none",
                f"{len(right)} of {fields} ({len(right) / fields:.1%})",
                f"{np.mean(right):.1%}" if right else "",
            )
        )
    publish("certificate", [("Field", "Threshold", "Accepted", "Right among them"), *rows])


if __name__ == "__main__":
    data = parse_options(__doc__).data
    if result := kept("confidence", lambda: compare(data)):
        publish_tables(result)
