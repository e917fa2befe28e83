import json
import os
import tempfile

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    if config.option.markexpr == "not weights":
        os.environ["HF_HUB_OFFLINE"] = "1"
    cache = tempfile.TemporaryDirectory()
    config.add_cleanup(cache.cleanup)
    os.environ["LASER_HF_CACHE"] = cache.name


@pytest.fixture(scope="session")
def backbone(tmp_path_factory):
    from parts import write_tiny_backbone

    return write_tiny_backbone(tmp_path_factory.mktemp("backbone"))


@pytest.fixture(scope="session")
def pages():
    from laser_hf.samples import draw_invoice

    return [draw_invoice(seed).page for seed in range(30)]


@pytest.fixture(scope="session")
def page_file(pages, tmp_path_factory):
    path = tmp_path_factory.mktemp("pages") / "pages.jsonl"
    path.write_text("".join(f"{json.dumps(page.to_dict())}\n" for page in pages[20:]))
    return path


@pytest.fixture(scope="session")
def scans(tmp_path_factory):
    """A folder of scanned invoices, and the CSV of their values."""
    from laser_hf.samples import write_scans

    folder = tmp_path_factory.mktemp("scans") / "invoices"
    return folder, write_scans(folder, range(100, 103))


@pytest.fixture(scope="session")
def model_folder(backbone, pages, tmp_path_factory):
    """Trained on a table of typed values. The backbone is random, so what it knows comes from the layout prior."""
    from parts import write_labelled

    from laser_cli.main import main

    folder = tmp_path_factory.mktemp("trained")
    documents, table = write_labelled(folder, range(20))
    assert (
        main(["train", str(documents), "--labels", str(table), "-o", str(folder / "model"), "--backbone", backbone])
        == 0
    )
    return folder / "model"


@pytest.fixture(scope="session")
def ner(model_folder):
    from transformers import pipeline

    return pipeline("document-ner", model=str(model_folder))


@pytest.fixture(scope="session")
def calibrated_folder(model_folder, tmp_path_factory):
    import shutil

    from parts import write_labelled

    from laser_cli.main import main

    folder = tmp_path_factory.mktemp("calibrated")
    shutil.copytree(model_folder, folder / "model")
    documents, table = write_labelled(folder, range(15, 175))
    assert main(["calibrate", str(folder / "model"), str(documents), "--labels", str(table), "--precision", "0.9"]) == 0
    return folder / "model"


@pytest.fixture
def run(capsys):
    """Runs the command in this process; gives its status, stdout and stderr."""
    from laser_cli.main import main

    def run(*arguments):
        capsys.readouterr()
        status = main([*map(str, arguments)])
        return status, *capsys.readouterr()

    return run
