import runpy
import sys
from pathlib import Path

import pytest
from parts import write_funsd

from laser_hf import layout_prior
from laser_hf.samples import draw_invoice

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def example(backbone, monkeypatch, capsys, tmp_path):
    """Runs a script as it stands, except that the default backbone's name is a folder with the tiny one."""
    monkeypatch.chdir(tmp_path)
    (link := tmp_path / layout_prior.BACKBONE).parent.mkdir()
    link.symlink_to(backbone)

    def example(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return capsys.readouterr().out

    return example


def test_pipeline(example, model_folder, scans):
    assert draw_invoice(100).values["total"] in example(
        "use_the_pipeline.py", model_folder, scans[0] / "invoice-100.jpg"
    )


def test_generate(example, model_folder):
    assert "[E] total [T]" in example("generate.py", model_folder)


def test_trainer(example, tmp_path):
    assert float(example("finetune_funsd.py", write_funsd(tmp_path / "funsd"), "model").split()[-1]) > 0.4
    assert (tmp_path / "model/model.safetensors").exists()


def test_own_receipts(example, scans):
    assert example("own_receipts.py", *scans, scans[0]).count("'total'") == 3


def test_accelerate_loop(example, page_file, tmp_path):
    first, *_, last = (
        float(line.split()[-1]) for line in example("accelerate_loop.py", page_file, "model").splitlines()
    )
    assert last < first / 2
    assert (tmp_path / "model/model.safetensors").exists()


def test_hycedis_on_a_tagger(example):
    assert float(example("judge_a_tagger.py").split()[-1]) > 0.6
