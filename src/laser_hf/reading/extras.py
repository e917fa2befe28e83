"""Imports the `ocr` extra on use, so that the base install runs page files."""

import sys
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

from laser_hf.errors import InputError

_MODULES = ("cv2", "openvino", "pillow_heif", "pypdfium2", "rapidocr")


def require_ocr() -> None:
    if missing := [name for name in _MODULES if find_spec(name) is None]:
        raise InputError(
            f"Scans and PDFs need the 'ocr' extra ({missing[0]} is not installed). "
            'In a checkout of laser-hf, run: pip install ".[ocr]"'
        )


def import_openvino() -> ModuleType:
    # OpenVINO reports its import over the network, unless its telemetry package fails to import.
    sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]
    return import_module("openvino")
