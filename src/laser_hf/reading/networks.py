"""The text detector and recogniser from rapidocr's wheel, compiled for OpenVINO."""

import threading
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from laser_hf.hardware import core_count, cpu_has_bf16
from laser_hf.reading.extras import import_openvino

ov = import_openvino()
ops = ov.opset13

LINE_HEIGHT = 48
PIXELS_PER_STEP = 8
# A step is scored against the common characters alone if one of them reaches this logit. Others get all 18,710.
SURE_LOGIT = 13.0


def _read(name: str) -> Any:
    package = find_spec("rapidocr")
    assert package is not None and package.origin is not None
    return _core().read_model(Path(package.origin).parent / "models" / name)


@cache
def _core() -> Any:
    return ov.Core()


def _compile(outputs: list[Any], model: Any) -> Any:
    """Compile the part of `model` that leads to `outputs`, for one grey picture of bytes."""
    grey = ops.parameter([1, 1, -1, -1], np.uint8)
    scaled = ops.subtract(ops.multiply(ops.convert(grey, np.float32), np.float32(2 / 255)), np.float32(1))
    model.get_parameters()[0].output(0).replace(ops.concat([scaled] * 3, 1).output(0))
    settings = {
        # One thread a stream: pictures this small gain more from running side by side than from being split.
        "NUM_STREAMS": core_count(),
        "INFERENCE_NUM_THREADS": core_count(),
        "ENABLE_CPU_PINNING": False,
        "INFERENCE_PRECISION_HINT": "bf16" if cpu_has_bf16() else "f32",
    }
    return _core().compile_model(ov.Model(outputs, [grey]), "CPU", settings)


def _source(node: Any, port: int = 0) -> Any:
    return node.input_value(port).get_node()


def _last(model: Any, kind: str) -> Any:
    return [node for node in model.get_ordered_ops() if node.get_type_name() == kind][-1]


class Detector:
    """Scores each pixel for lying in the core of a line of text."""

    def __init__(self) -> None:
        model = _read("PP-OCRv6_det_small.onnx")
        self._compiled = _compile([_last(model, "Sigmoid").input_value(0)], model)
        self._local = threading.local()

    def __call__(self, picture: np.ndarray) -> np.ndarray:
        """Logits of the picture's shape, whose sides are multiples of 32."""
        if not hasattr(self._local, "request"):
            self._local.request = self._compiled.create_infer_request()
        return self._local.request.infer([picture[None, None]])[0][0, 0]


class Recogniser:
    """Reads pictures of lines into one distribution over characters a step. Character 0 is CTC's blank."""

    def __init__(self) -> None:
        model = _read("PP-OCRv6_rec_small.onnx")
        listed = model.get_rt_info()["framework"]["character"].astype(str).splitlines()
        self.characters = np.array(["", *listed, " "])
        product = _last(model, "MatMul")
        self._weights = _source(product, 1).get_data().copy()
        self._bias = _source(_last(model, "Add"), 1).get_data().reshape(-1).copy()
        self._common = np.flatnonzero([text < "\u0180" or text in "–—‘’“”•€" for text in self.characters])
        states = product.input_value(0)
        common_logits = ops.add(
            ops.matmul(states, np.ascontiguousarray(self._weights[:, self._common]), False, False),
            self._bias[self._common],
        )
        self._compiled = _compile([states, common_logits.output(0)], model)
        self._local = threading.local()

    def __call__(self, lines: Sequence[np.ndarray]) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each line, each step's two best characters, and its row of `summarise`."""
        if not lines:
            return []
        if not hasattr(self._local, "queue"):
            self._local.queue = ov.AsyncInferQueue(self._compiled, core_count() + 1)
        outputs: list[Any] = [None] * len(lines)

        def keep(request: Any, index: int) -> None:
            outputs[index] = [tensor.data[0].copy() for tensor in request.output_tensors]

        queue = self._local.queue
        queue.set_callback(keep)
        # Lines of one width in a row reuse the kernels that were set up for it.
        for index in sorted(range(len(lines)), key=lambda index: -lines[index].shape[1]):
            queue.start_async([lines[index][None, None]], index)
        queue.wait_all()

        states, logits = map(np.concatenate, zip(*outputs, strict=True))
        unsure = np.flatnonzero(logits.max(1) < SURE_LOGIT)
        best, steps = summarise(logits)
        best = self._common[best]
        for start in range(0, len(unsure), 256):
            rows = unsure[start : start + 256]
            best[rows], steps[rows] = summarise(np.einsum("ts,sc->tc", states[rows], self._weights) + self._bias)
        ends = np.cumsum([len(output[0]) for output in outputs])[:-1]
        return list(zip(np.split(self.characters[best], ends), np.split(steps, ends), strict=True))


def summarise(logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each step's two best classes, and a row: the three largest probabilities, the entropy, P(blank) and P(space)."""
    rows = np.arange(len(logits))
    shifted = logits - logits.max(1, keepdims=True)
    weights = np.exp(shifted)
    total = weights.sum(1)
    entropy = np.log(total) - (weights * shifted).sum(1) / total
    blank, space = weights[:, 0] / total, weights[:, -1] / total
    largest, classes = [], []
    for _ in range(3):
        classes.append(top := weights.argmax(1))
        largest.append(weights[rows, top] / total)
        weights[rows, top] = 0
    return np.stack(classes[:2], 1), np.stack([*largest, entropy, blank, space], 1)


_loading = threading.Lock()
_load = cache(lambda: (Detector(), Recogniser()))


def networks() -> tuple[Detector, Recogniser]:
    with _loading:
        return _load()
