"""HYCEDIS: a confidence for each field of any extractor. Importing it registers its Auto classes."""

from transformers import AutoConfig, AutoModel

from hycedis_hf.configuration_hycedis import HycedisConfig
from hycedis_hf.metrics import auc, expected_calibration_error
from hycedis_hf.modeling_hycedis import HycedisConfidenceModel
from hycedis_hf.processing_hycedis import PredictedField, collate
from hycedis_hf.threshold import Verdict, certify, threshold_order
from hycedis_hf.training import fit

AutoConfig.register(HycedisConfig.model_type, HycedisConfig, exist_ok=True)
AutoModel.register(HycedisConfig, HycedisConfidenceModel, exist_ok=True)

__all__ = [
    "HycedisConfidenceModel",
    "HycedisConfig",
    "PredictedField",
    "Verdict",
    "auc",
    "certify",
    "collate",
    "expected_calibration_error",
    "fit",
    "threshold_order",
]
