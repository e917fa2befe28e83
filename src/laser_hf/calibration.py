"""Fits HYCEDIS to a model's own mistakes, and certifies a threshold for each label."""

import hashlib
import math
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

import hycedis_hf
from hycedis_hf import PredictedField
from hycedis_hf.threshold import Outcomes, fewest_documents
from laser_hf.certificate import Certificate, number_type, reading_of, weights_digest
from laser_hf.errors import InputError
from laser_hf.evaluation import findings_for, was_trained_on
from laser_hf.evidence import predicted_fields
from laser_hf.extraction import Extractor
from laser_hf.judging import judge
from laser_hf.labels import LabelledDocument, letters_and_digits
from laser_hf.modeling_laser import LaserForGenerativeNER
from laser_hf.processing_laser import LaserProcessor

CERTIFYING_SHARE = 0.5
_METHOD = "certifying documents"
# `train --precision` gives the extractor this share of the documents, within these bounds.
TRAINING_SHARE, FEWEST_TRAINING, MOST_TRAINING = 0.15, 5, 200


@dataclass
class Calibration:
    certificate: Certificate
    # Of the certifying documents, which HYCEDIS did not see.
    fields: list[PredictedField]
    scores: np.ndarray
    fitting_documents: int
    certifying_documents: int
    # Names of the documents that the extractor trained on, or that repeat another.
    skipped: list[str]

    def measurements(self) -> list[dict[str, Any]]:
        right = np.array([field.right for field in self.fields], bool)
        if not len(right):
            return []
        values = {
            "Share of extracted fields that are right": float(right.mean()),
            "AUC of the score": hycedis_hf.auc(self.scores, right),
            "Expected calibration error": hycedis_hf.expected_calibration_error(self.scores, right),
        }
        method = f"{len(right)} fields of the {self.certifying_documents} {_METHOD}"
        return [
            {"name": name, "value": value, "method": method} for name, value in values.items() if not math.isnan(value)
        ]


def check_precision(precision: float) -> None:
    if not 0.5 <= precision < 1:
        raise InputError(f"The precision must be from 0.5 to below 1, such as 0.95, but is {precision}.")


def split_for_training(
    labelled: Sequence[LabelledDocument], seed: int = 0
) -> tuple[list[LabelledDocument], list[LabelledDocument]]:
    """The documents to train the extractor on, and those to calibrate it with."""
    count = min(max(FEWEST_TRAINING, round(TRAINING_SHARE * len(labelled))), MOST_TRAINING)
    if len(labelled) < count + 2:
        raise InputError(
            f"Calibration needs documents beyond the {count} that train the model, but has {len(labelled)} in all."
        )
    shuffled = random.Random(seed).sample(list(labelled), len(labelled))
    return shuffled[:count], shuffled[count:]


def judged_fields(extractor: Extractor, labelled: Sequence[LabelledDocument]) -> list[list[PredictedField]]:
    """For each document, the extracted fields whose truth is known."""
    return [
        [
            replace(field, right=right)
            for finding, field in zip(found, predicted_fields(found, truth.document.pages), strict=True)
            if (right := judge(finding, truth)) is not None
        ]
        for truth, found in findings_for(extractor, labelled)
    ]


def calibrate(
    model: LaserForGenerativeNER,
    processor: LaserProcessor,
    labelled: Sequence[LabelledDocument],
    precision: float = 0.95,
    seed: int = 0,
) -> Calibration:
    """Give `model` a confidence model and a certificate. Documents that it trained on are left out."""
    check_precision(precision)
    fresh: dict[str, LabelledDocument] = {}
    skipped = []
    for truth in labelled:
        # By text alone, so that another scan of the same sheet does not count as a second document.
        text = letters_and_digits("".join(word for page in truth.document.pages for word in page.words))
        key = hashlib.sha256(f"{seed} {text}".encode(errors="replace")).hexdigest()
        if was_trained_on(truth.document, model.config) or fresh.setdefault(key, truth) is not truth:
            skipped.append(truth.document.name)
    if len(fresh) < 2:
        raise InputError(
            f"Calibration needs labelled documents that the model did not train on, and there are {len(fresh)}. "
            f"A precision of {precision} takes at least {math.ceil(fewest_documents(precision) / CERTIFYING_SHARE)}."
        )
    # Sorting by a hash shuffles, whatever the order and the names of the files.
    usable = [fresh[key] for key in sorted(fresh)]
    extractor = Extractor(model, processor)
    documents = judged_fields(extractor, usable)
    count = round(CERTIFYING_SHARE * len(documents))
    certifying, fitting = documents[:count], documents[count:]
    if not any(fitting):
        raise InputError(
            "The model found no labelled field in the calibration documents. Are they of the kind that it trained on?"
        )
    confidence = hycedis_hf.fit([field for fields in fitting for field in fields], model.config.labels, seed=seed)

    fitted_scores, scores = ([confidence.score(fields) for fields in part] for part in (fitting, certifying))
    verdicts = {}
    for label in model.config.labels:
        order = hycedis_hf.threshold_order(_outcomes(fitting, fitted_scores, label), count, precision)
        verdict = hycedis_hf.certify(order, _outcomes(certifying, scores, label), precision)
        verdicts[label] = replace(
            verdict, more_needed=verdict.more_needed and math.ceil(verdict.more_needed / CERTIFYING_SHARE)
        )
    readings = sorted({reading_of(truth.document) for truth in usable})
    certificate = Certificate(
        precision, verdicts, weights_digest(model), number_type(extractor.predictor.dtype), readings
    )
    confidence.config.certificate = certificate.to_dict()
    model.set_confidence_model(confidence)
    held_out = [field for fields in certifying for field in fields]
    calibration = Calibration(certificate, held_out, np.concatenate(scores), len(fitting), count, skipped)
    others = [score for score in model.config.measurements if not score["method"].endswith(_METHOD)]
    model.config.measurements = others + calibration.measurements()
    return calibration


def _outcomes(documents: list[list[PredictedField]], scores: list[np.ndarray], label: str) -> Outcomes:
    return [
        [(score, bool(field.right)) for field, score in zip(fields, own.tolist(), strict=True) if field.label == label]
        for fields, own in zip(documents, scores, strict=True)
    ]
