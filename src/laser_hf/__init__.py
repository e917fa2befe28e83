"""Few-shot extraction of fields from documents. Importing it registers the Auto classes and `document-ner`."""

from importlib import import_module
from types import ModuleType

from transformers import AutoConfig, AutoModel, AutoProcessor
from transformers.pipelines import PIPELINE_REGISTRY

from laser_hf.calibration import calibrate
from laser_hf.collator import LaserDataCollator
from laser_hf.configuration_laser import LaserConfig
from laser_hf.errors import InputError
from laser_hf.evaluation import evaluate
from laser_hf.extraction import Extractor
from laser_hf.generation import LaserLogitsProcessor
from laser_hf.labels import read_labelled
from laser_hf.modeling_laser import LaserForGenerativeNER
from laser_hf.page import Entity, Page
from laser_hf.pipeline import TASK, DocumentNerPipeline
from laser_hf.processing_laser import LaserProcessor
from laser_hf.reading import Reader, iter_sources
from laser_hf.storage import load_model, save_model
from laser_hf.training import new_model, train, training_arguments

AutoConfig.register(LaserConfig.model_type, LaserConfig, exist_ok=True)
AutoModel.register(LaserConfig, LaserForGenerativeNER, exist_ok=True)
AutoProcessor.register(LaserConfig, LaserProcessor, exist_ok=True)
if TASK not in PIPELINE_REGISTRY.supported_tasks:
    PIPELINE_REGISTRY.register_pipeline(TASK, DocumentNerPipeline, pt_model=AutoModel, type="multimodal")

__all__ = [
    "DocumentNerPipeline",
    "Entity",
    "Extractor",
    "InputError",
    "LaserConfig",
    "LaserDataCollator",
    "LaserForGenerativeNER",
    "LaserLogitsProcessor",
    "LaserProcessor",
    "Page",
    "Reader",
    "calibrate",
    "evaluate",
    "iter_sources",
    "load_model",
    "new_model",
    "read_labelled",
    "save_model",
    "train",
    "training_arguments",
]


def __getattr__(name: str) -> ModuleType:
    # These take a second to import, and extraction needs neither.
    if name in ("datasets", "metrics"):
        return import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
