"""Model folders: written whole or not at all, and never over something else."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from huggingface_hub.errors import HFValidationError
from safetensors import SafetensorError
from transformers import PreTrainedConfig

from laser_hf.cards import write_card
from laser_hf.configuration_laser import LaserConfig
from laser_hf.errors import InputError
from laser_hf.hardware import best_device
from laser_hf.hub import MODEL_FILES
from laser_hf.modeling_laser import CONFIDENCE_FOLDER, LaserForGenerativeNER
from laser_hf.processing_laser import LaserProcessor
from laser_hf.reading.sources import PathLike

if TYPE_CHECKING:
    from laser_hf.calibration import Calibration


def load_model(name: PathLike) -> tuple[LaserForGenerativeNER, LaserProcessor]:
    """From a folder or the Hub, on the best device."""
    if Path(name).exists() and not Path(name, "config.json").is_file():
        raise InputError(f"{name} is not a model folder: it has no config.json.")
    try:
        if (kind := PreTrainedConfig.get_config_dict(name)[0].get("model_type")) != LaserConfig.model_type:
            raise InputError(f"{name} is not a model that laser-hf trained: its type is {kind}.")
        model, processor = LaserForGenerativeNER.from_pretrained(name), LaserProcessor.from_pretrained(name)
    except (OSError, HFValidationError, SafetensorError) as error:
        if Path(name).exists():
            raise InputError(f"The model in {name} is damaged or incomplete: {error}") from error
        raise InputError(
            f"{name}: there is no such folder, and no model of that name could be fetched from the Hub."
        ) from error
    return model.to(best_device()), processor


def check_model_target(folder: Path, *, overwrite: bool) -> None:
    """Fail before training starts if saving would."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, and a model needs a folder.")
    names = {path.name for path in folder.iterdir() if not path.name.startswith(".")} if folder.exists() else set()
    if names and not overwrite:
        raise InputError(f"{folder} is not empty. Choose another folder, or give --overwrite to replace a model.")
    if others := sorted(names - {*MODEL_FILES, CONFIDENCE_FOLDER, "__pycache__"}):
        raise InputError(
            f"{folder} holds {others[0]}, which is no part of a model and would be lost. Choose another folder."
        )
    folder.absolute().parent.mkdir(parents=True, exist_ok=True)
    if not os.access(folder.absolute().parent, os.W_OK):
        raise InputError(f"{folder.absolute().parent} cannot be written to.")


@contextmanager
def _replacing(folder: Path) -> Iterator[Path]:
    """A folder to write into, which takes the place of `folder` once it is whole."""
    folder = folder.resolve()
    with tempfile.TemporaryDirectory(prefix=f".{folder.name}-", dir=folder.parent) as scratch:
        new, old = Path(scratch, "new"), Path(scratch, "old")
        new.mkdir()
        yield new
        try:
            if folder.exists():
                folder.rename(old)
                # Such as .git.
                for hidden in old.glob(".*"):
                    hidden.rename(new / hidden.name)
            new.rename(folder)
        finally:
            if old.exists() and not folder.exists():
                old.rename(folder)


def save_model(
    model: LaserForGenerativeNER,
    processor: LaserProcessor,
    folder: PathLike,
    calibration: Calibration | None = None,
    *,
    overwrite: bool = False,
) -> None:
    """Save all that the pipeline loads. With `calibration`, its plots too."""
    check_model_target(folder := Path(folder), overwrite=overwrite)
    with _replacing(folder) as new:
        if (folder / "README.md").exists():
            shutil.copy(folder / "README.md", new)
        model.save_pretrained(new)
        processor.save_pretrained(new)
        if calibration is not None:
            _save_plots(calibration, new / CONFIDENCE_FOLDER)


def save_calibration(model: LaserForGenerativeNER, calibration: Calibration, folder: Path) -> None:
    """Add the model's new calibration to the folder that it was loaded from."""
    assert model.confidence_model is not None
    with _replacing(folder / CONFIDENCE_FOLDER) as new:
        model.confidence_model.save_pretrained(new)
        _save_plots(calibration, new)
    with tempfile.TemporaryDirectory(prefix=".", dir=folder) as scratch:
        model.config.save_pretrained(scratch)
        Path(scratch, "config.json").replace(folder / "config.json")
    write_card(folder, model.config, model.certificate)


def _save_plots(calibration: Calibration, folder: Path) -> None:
    from hycedis_hf.plots import save_plots  # Slow to import.

    if calibration.fields:
        save_plots(calibration.fields, calibration.scores, calibration.certificate.precision, folder)
