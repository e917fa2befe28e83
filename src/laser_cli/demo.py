"""The demo: the user's own commands, run on drawn invoices."""

import shlex
from argparse import Namespace
from itertools import count
from pathlib import Path

from laser_cli import commands
from laser_cli.arguments import build_parser
from laser_cli.printing import table, tell
from laser_hf import InputError
from laser_hf.reading.extras import require_ocr
from laser_hf.results import read_records
from laser_hf.samples import write_scans


def demo(options: Namespace) -> int:
    require_ocr()
    defaults = (Path("laser-demo" if number == 1 else f"laser-demo-{number}") for number in count(1))
    folder: Path = options.output or next(path for path in defaults if not path.exists())
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty. Choose another folder.")
    labelled, new, model, results = (folder / name for name in ("labelled", "new", "model", "results.jsonl"))
    labels, answers = write_scans(labelled, range(1, 6)), write_scans(new, range(6, 16))
    tell(f"Drew 5 invoices to learn from in {labelled}, and 10 others in {new}.")
    for step in (
        ("train", labelled, "--labels", labels, "-o", model, "--no-cache"),
        ("extract", model, new, "-o", results),
        ("evaluate", model, new, "--labels", answers, "--no-cache"),
        ("review", results, "-o", folder / "review.html"),
    ):
        arguments = [*map(str, step)]
        tell(f"\n$ laser-hf {shlex.join(arguments)}")
        if status := getattr(commands, arguments[0])(build_parser().parse_args(arguments)):
            return status
        if step[0] == "extract":
            print(_fields(results), flush=True)
    return 0


def _fields(results: Path) -> str:
    records = list(read_records(results))
    rows = [
        [
            Path(record["document"]).name,
            *(
                f"{one.get('value') or one['text']} ({one['score']:.2f})" if one else "-"
                for one in record["fields"].values()
            ),
        ]
        for record in records
    ]
    return table([["file", *records[0]["fields"]], *rows])
