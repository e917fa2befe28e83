"""Reports as text for a terminal."""

import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from tqdm import tqdm

from laser_hf.calibration import Calibration


def printable(text: str) -> str:
    """A document's text must not steer the terminal."""
    return re.sub("[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]", lambda match: ascii(match[0])[1:-1], text)


def tell(message: str) -> None:
    tqdm.write(printable(message), sys.stderr)


def table(rows: Iterable[Sequence[object]]) -> str:
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in cells)


def evaluation_summary(report: dict[str, Any]) -> str:
    parts = []
    if "f1" in report:
        rows = [
            (label, *(f"{scores[name]:.1%}" for name in ("precision", "recall", "f1")), scores["support"])
            for label, scores in [*report["per_label"].items(), ("All", report)]
        ]
        parts.append(table([("Label", "Precision", "Recall", "F1", "Entities"), *rows]))
    if "fields" in report:
        if mistakes := report["mistakes"]:
            wrong = [
                (one["document"], one["label"], one["expected"] or "(none)", one["found"] or "(none)")
                for one in mistakes
            ]
            parts.append(table([("Document", "Field", "Expected", "Found"), *wrong]))
        parts.append(
            table(
                [
                    ("Field", "Right"),
                    *((label, _right(scores)) for label, scores in [*report["fields"].items(), ("All", report)]),
                ]
            )
        )
    if "accepted" in report:
        parts.append(f"Right among accepted fields: {_right(report['accepted'])}")
    if report["trained_on"]:
        parts.append(
            f"The model trained on {report['trained_on']} of these {report['documents']} documents, which flatters it."
        )
    return "\n\n".join(parts)


def _right(scores: dict[str, Any]) -> str:
    return f"{scores['right']} of {scores['count']}" + (f" ({scores['accuracy']:.1%})" if scores["count"] else "")


def calibration_summary(calibration: Calibration, folder: Path) -> str:
    lines = [
        f"Fitted on {calibration.fitting_documents} documents, and certified on {calibration.certifying_documents} "
        f"others for a precision of {calibration.certificate.precision}."
    ]
    if skipped := calibration.skipped:
        names = ", ".join(skipped[:5] + ["..."] * (len(skipped) > 5))
        lines.append(f"Left out {len(skipped)} that trained the model or repeat another: {names}")
    lines += ["", calibration.certificate.table(), ""]
    lines += [f"{score['name']}: {score['value']:.3f}" for score in calibration.measurements()]
    return printable("\n".join([*lines, f"Plots: {folder / 'hycedis'}"]))
