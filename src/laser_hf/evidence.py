"""What HYCEDIS is told about each of our entities."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from hycedis_hf import PredictedField
from laser_hf.findings import Finding
from laser_hf.labels.values import letters_and_digits
from laser_hf.page import Page


def predicted_fields(found: Sequence[Finding], pages: Sequence[Page]) -> list[PredictedField]:
    """`found` are the entities of the one document that `pages` make up."""
    letters = {id(page): letters_and_digits("".join(page.words)) for page in pages} if found else {}
    fields = []
    for finding in found:
        page, steps = finding.page, finding.page.ocr_steps
        fields.append(
            PredictedField(
                finding.label,
                finding.text,
                finding.scored.probability,
                finding.scored.label_log_probs,
                ocr_steps=np.concatenate(steps[finding.words.start : finding.words.stop]) if steps else None,
                image=page.thumbnail,
                evidence=_contest(finding) | _wording(finding, letters[id(page)]) | _placing(finding),
            )
        )
    return fields


def _contest(finding: Finding) -> dict[str, float]:
    scored = finding.scored
    label = float(scored.label_log_probs[scored.span.label])
    own = scored.probability + sum(echo.scored.probability for echo in finding.echoes) + 1e-6
    rivals = [rival.scored.probability for rival in finding.rivals]
    return {
        "label_doubt": math.log(1e-3 - label),
        "span_doubt": math.log(1e-3 + max(0.0, label - math.log(scored.probability + 1e-9))),
        "margin": math.log(own / (max(rivals, default=0) + 1e-4)),
        "share": own / (own + sum(rivals)),
        "support": min(own, 2.0),
    }


def _wording(finding: Finding, page_letters: str) -> dict[str, float]:
    text, own = finding.text, letters_and_digits(finding.text)
    words = text.split() or [""]
    # Counting is a pass over the page, which a page of thousands of entities cannot afford for each.
    repeats = page_letters.count(own) if own and len(page_letters) < 10_000 else 1
    return {
        "unparsed": finding.printed_as.kind != "text" and finding.value is None,
        "stands_once": repeats <= 1,
        "repeats": math.log(max(repeats, 1)),
        "words": math.log(len(words)),
        "digit_share": sum(map(str.isdigit, own)) / max(len(own), 1),
        # Typical of misread words: a change of case, or between letters and digits, in the middle.
        "odd_joints": math.log1p(
            sum(
                (a.islower() and b.isupper()) or ((a + b).isalnum() and a.isdigit() != b.isdigit())
                for a, b in pairwise(text)
            )
        ),
        "brackets": "(" in text or ")" in text,
        "ends_open": words[-1].endswith((",", "-", ":", "&")),
    }


def _placing(finding: Finding) -> dict[str, float]:
    boxes, words = finding.page.boxes, finding.words
    if boxes is None:
        return {}

    def breaks_before(index: int) -> bool:
        if not 0 < index < len(boxes):
            return True
        return not boxes[index - 1][1] <= (boxes[index][1] + boxes[index][3]) / 2 <= boxes[index - 1][3]

    return {
        "starts_line": breaks_before(words.start),
        "ends_line": breaks_before(words.stop),
        "lines": math.log1p(sum(map(breaks_before, words[1:]))),
        "place": words.start / len(boxes),
    }
