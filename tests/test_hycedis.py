import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image
from transformers import AutoModel

import hycedis_hf
from hycedis_hf import HycedisConfidenceModel, HycedisConfig, PredictedField, auc, expected_calibration_error
from hycedis_hf.baselines import BASELINES
from hycedis_hf.vcad import Vcad


def fields(count, seed):
    """An extractor that is right as often as it says, behind an OCR that misreads a third of the fields."""
    draw = np.random.default_rng(seed)
    made = []
    for _ in range(count):
        probability, misread = draw.beta(4, 1), draw.random() < 0.3
        steps = np.tile([0.999, 0, 0, 0.01, 0, 0], (draw.integers(3, 20), 1))
        steps[draw.integers(len(steps)), 0] = draw.uniform(0.3, 0.8) if misread else draw.uniform(0.7, 1)
        right = bool(draw.random() < probability and not misread)
        made.append(
            PredictedField(
                str(draw.choice(["date", "total"])), "12.50", probability, draw.normal(size=3), steps, right=right
            )
        )
    return made


@pytest.fixture(scope="module", params=["bilinear", "concatenation"])
def fitted(request):
    return hycedis_hf.fit(fields(400, 0), fusion=request.param)


def test_it_learns_what_the_extractor_cannot_see(fitted):
    unseen = fields(1500, 1)
    right, scores = [field.right for field in unseen], fitted.score(unseen)
    assert auc(scores, right) > auc([field.probability for field in unseen], right) + 0.15
    assert expected_calibration_error(scores, right) < 0.07


def test_it_loads_through_auto_model_and_scores_a_field_alike_in_any_batch(fitted, tmp_path):
    unseen = [*fields(5, 2), replace(fields(1, 3)[0], ocr_steps=None, text="")]
    fitted.save_pretrained(tmp_path)
    loaded = AutoModel.from_pretrained(tmp_path)
    assert [loaded.score([field])[0] for field in unseen] == pytest.approx(fitted.score(unseen), abs=1e-5)


def test_untrained_it_gives_the_extractors_probability_times_the_recognisers():
    model, some = HycedisConfidenceModel(HycedisConfig(labels=["date", "total"], logit_count=3)), fields(10, 4)
    both = [field.probability * field.ocr_steps[:, 0].prod() for field in some]
    assert model.score(some) == pytest.approx(both, abs=1e-3)
    assert model.score([replace(some[0], ocr_steps=None)]) == pytest.approx(some[0].probability, abs=1e-3)


def test_vcad_finds_an_odd_page_and_is_saved_along(tmp_path):
    draw = np.random.default_rng(0)
    stripes = np.tile(np.repeat([255, 40], 4), 16)[:, None]
    usual = [Image.fromarray((stripes - draw.integers(0, 40, (128, 128))).astype(np.uint8)) for _ in range(40)]
    torch.manual_seed(0)
    vcad = Vcad()
    # Random weights keep their signal only once the norms have seen data.
    with torch.no_grad():
        for _ in range(30):
            vcad.trunk.train()(torch.randn(4, 3, 32, 32))
    pictured = [replace(field, image=image) for field, image in zip(fields(40, 5), usual, strict=True)]
    model = hycedis_hf.fit(pictured[:30], vcad=vcad)
    anomalies = vcad(vcad.trunk_features([*usual[30:], Image.effect_mandelbrot((128, 128), (-2, -1, 1, 1), 40)]))
    assert anomalies[-1] == 1 > anomalies[:-1].median()
    model.save_pretrained(tmp_path)
    assert AutoModel.from_pretrained(tmp_path).score(pictured[30:]) == pytest.approx(
        model.score(pictured[30:]), abs=1e-5
    )


@pytest.mark.parametrize("name", BASELINES)
def test_each_baseline_beats_chance(name):
    unseen = fields(300, 1)
    assert auc(BASELINES[name](fields(300, 0), unseen), [field.right for field in unseen]) > 0.75


def test_auc_and_ece_on_known_cases():
    assert auc([0.1, 0.4, 0.4, 0.9], [False, False, True, True]) == 0.875
    assert expected_calibration_error([0.25] * 4 + [1.0] * 4, [1, 0, 0, 0, 1, 1, 0, 0]) == 0.25


def test_it_does_not_import_the_extractor():
    assert (
        subprocess.run([sys.executable, "-c", "import sys, hycedis_hf; sys.exit('laser_hf' in sys.modules)"]).returncode
        == 0
    )
