"""Keeps each run's result, so that a benchmark can be stopped, resumed, or shared among processes."""

import argparse
import fcntl
import json
import os
import re
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import transformers

import laser_hf
from laser_hf import LaserForGenerativeNER, LaserProcessor, Page

ROOT = Path(__file__).parents[1]
RUNS = Path(os.environ.get("LASER_HF_RUNS", ROOT / "runs"))

type Result = dict[str, Any]


def parse_options(description: str | None, parts: Sequence[str] = ()) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder that holds funsd/, cord/, sroie/ and mit_movie/")
    if parts:
        parser.add_argument("--only", nargs="+", choices=parts, default=parts, help="run only these parts")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    return parser.parse_args()


def kept(name: str, run: Callable[[], Result]) -> Result | None:
    """The stored result, or else that of `run`; None while another process is at it."""
    path = RUNS / "results" / f"{name}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return None
        if not path.read_text().endswith("\n"):
            start, result = time.perf_counter(), run()
            path.write_text(f"{json.dumps(result)}\n")
            brief = {key: round(value, 3) for key, value in result.items() if isinstance(value, float)}
            print(f"{name}: {brief} in {time.perf_counter() - start:.0f} s", file=sys.stderr, flush=True)
        return json.loads(path.read_text())


def trained(
    name: str | None, pages: Sequence[Page], seed: int = 0, **settings: Any
) -> tuple[LaserForGenerativeNER, LaserProcessor]:
    """A model with the default recipe. One with a name is stored for other benchmarks."""
    if name is not None and (RUNS / "models" / name).exists():
        return laser_hf.load_model(RUNS / "models" / name)
    model, processor = laser_hf.new_model(pages, seed=seed, **settings)
    laser_hf.train(model, processor, pages, seed=seed, disable_tqdm=True)
    if name is not None:
        laser_hf.save_model(model, processor, RUNS / "models" / name, overwrite=True)
    return model, processor


def spread(results: Iterable[Result | None], key: str = "f1") -> str:
    """Mean and standard deviation, in percent."""
    values = [100 * result[key] for result in results if result is not None]
    return (
        "" if not values else f"{np.mean(values):.1f}" + (f" ± {np.std(values, ddof=1):.1f}" if len(values) > 1 else "")
    )


def publish(name: str, rows: Sequence[Sequence[object]], page: str = "results.md") -> None:
    """Print a table, and put it between its two marks in the docs."""
    table = "\n".join(f"| {' | '.join(map(str, row))} |" for row in [rows[0], ["---"] * len(rows[0]), *rows[1:]])
    print(f"\n{name}\n{table}", flush=True)
    path = ROOT / "docs" / page
    marked = re.compile(rf"(<!-- {name} -->\n).*?(<!-- end -->)", re.DOTALL)
    path.write_text(
        marked.sub(lambda match: f"{match[1]}{table}\n{match[2]}", path.read_text(encoding="utf-8")), encoding="utf-8"
    )
