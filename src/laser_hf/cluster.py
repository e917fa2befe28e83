"""Extraction on Ray Data: the same `Extractor`, in actors that load the model once."""

import json
import logging
import os
from collections.abc import Iterable, Iterator
from importlib.util import find_spec
from itertools import batched
from pathlib import Path
from typing import Any

import torch

from laser_hf.errors import InputError
from laser_hf.extraction import Extractor, Record
from laser_hf.reading import Reader, Source
from laser_hf.reading.sources import PathLike
from laser_hf.storage import load_model

DOCUMENTS_PER_TASK = 8


class Worker:
    def __init__(self, model: str, reorder: bool) -> None:
        torch.set_num_threads(1)
        self.extractor, self.reader = Extractor(*load_model(model)), Reader(reorder=reorder)

    def __call__(self, task: dict[str, Any]) -> dict[str, str]:
        sources = [_unpacked(*packed) for packed in json.loads(task["sources"])]
        return {"records": json.dumps(list(self.extractor.run(sources, self.reader)))}


def extract_on_ray(
    model: PathLike, sources: Iterable[Source], workers: int | None = None, *, reorder: bool = False
) -> Iterator[Record]:
    """The records of `Extractor.run`, in order. Every node must see the model and the files under the same paths.

    Uses the Ray that is running, or the cluster at `RAY_ADDRESS`, or else starts one here.
    `workers` defaults to one for each CPU.
    """
    if find_spec("ray") is None:
        raise InputError("""This needs the 'ray' extra. In a checkout of laser-hf, run: pip install ".[ray]\"""")
    import ray

    tasks = [
        {"sources": json.dumps([*map(_packed, batch)])} for batch in batched(sources, DOCUMENTS_PER_TASK, strict=False)
    ]
    if not tasks:
        return
    if not ray.is_initialized():
        os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
        ray.init(include_dashboard=False, log_to_driver=False, logging_level=logging.ERROR)
    dataset = ray.data.from_items(tasks, override_num_blocks=len(tasks))
    dataset.context.execution_options.preserve_order = True
    dataset.context.enable_progress_bars = False
    results = dataset.map(
        Worker,
        fn_constructor_args=(str(Path(model).absolute() if Path(model).exists() else model), reorder),
        compute=ray.data.ActorPoolStrategy(size=min(workers or int(ray.cluster_resources()["CPU"]), len(tasks))),
        num_cpus=1,
    )
    for batch in results.iter_batches(batch_size=None):
        for records in batch["records"]:
            yield from json.loads(records)


def _packed(source: Source) -> tuple[str, str, Any]:
    """As JSON: Arrow would make up one schema for all pages, and fail on those that break it."""
    match source.content:
        case Path() as path:
            return source.name, "file", str(path.absolute())
        case InputError() as error:
            return source.name, "error", str(error)
        case dict() as page:
            return source.name, "page", page
    raise TypeError(f"Ray takes the sources of `iter_sources`, but {source.name} is a {type(source.content).__name__}.")


def _unpacked(name: str, kind: str, content: Any) -> Source:
    return Source(name, {"file": Path, "error": InputError, "page": dict}[kind](content))
