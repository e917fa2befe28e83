"""The reliability diagram and the precision-coverage plot."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from hycedis_hf.metrics import reliability
from hycedis_hf.processing_hycedis import PredictedField


def save_plots(fields: Sequence[PredictedField], scores: np.ndarray, precision: float, folder: Path) -> None:
    """`fields` must be ones that HYCEDIS did not train on."""
    right = np.array([field.right for field in fields], bool)
    figure = Figure((5, 4.2), layout="constrained")
    axes = figure.add_subplot(xlabel="Score", ylabel="Share that is right", title=f"Reliability, {len(fields)} fields")
    axes.plot([0, 1], [0, 1], color="0.7", linestyle="--")
    for name, values in [("Extractor", np.array([field.probability for field in fields])), ("HYCEDIS", scores)]:
        promised, delivered, counts = reliability(values, right)
        axes.plot(promised, delivered, label=name)
        axes.scatter(promised, delivered, 10 + 200 * counts / len(fields))
    axes.legend()
    figure.savefig(folder / "reliability.png", dpi=120)

    figure = Figure((5, 4.2), layout="constrained")
    axes = figure.add_subplot(xlabel="Share accepted", ylabel="Precision", title="Precision against coverage")
    axes.axhline(precision, color="0.7", linestyle="--")
    labels = np.array([field.label for field in fields])
    lines = []
    for label in (names := sorted(set(labels.tolist()))):
        ranked = right[labels == label][np.argsort(-scores[labels == label])]
        taken = np.arange(1, len(ranked) + 1)
        lines += axes.plot(taken / len(ranked), ranked.cumsum() / taken)
    for text in axes.legend(lines, names).get_texts():
        text.set_parse_math(False)
    figure.savefig(folder / "precision_coverage.png", dpi=120)
