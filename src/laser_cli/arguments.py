"""The arguments of each command."""

import argparse
import os
from pathlib import Path


def _share(text: str) -> float:
    try:
        if 0.5 <= (share := float(text)) < 1:
            return share
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"must be from 0.5 to below 1, such as 0.95, but is {text}")


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) >= 2**32:
        raise argparse.ArgumentTypeError(f"must be a whole number, but is {text}")
    return int(text)


def _existing(text: str) -> Path:
    if not os.path.exists(text):  # noqa: PTH110 - Path("") is the current folder
        raise argparse.ArgumentTypeError(f"there is no such file or folder: {text}")
    return Path(text)


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="laser-hf", description="Label a few documents, and extract the fields of the rest.", suggest_on_error=True
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(
        name: str, summary: str, *, model: bool = False, documents: bool = False, labels: bool = False
    ) -> argparse.ArgumentParser:
        sub = commands.add_parser(
            name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.", suggest_on_error=True
        )
        if model:
            sub.add_argument("model", metavar="MODEL", help="a model's folder, or its name on the Hub")
        if documents:
            sub.add_argument(
                "documents",
                metavar="DOCS",
                nargs="+",
                type=_existing,
                help="images, PDFs, .jsonl page files, or folders of them",
            )
            sub.add_argument("--reorder", action="store_true", help="put the words of page files in reading order")
        if labels:
            sub.add_argument(
                "--labels", metavar="FILE", type=_existing, help="a CSV of known values, or a Label Studio export"
            )
            sub.add_argument("--no-cache", action="store_true", help="keep no OCR results on disk, and use none")
        return sub

    sub = command("demo", "draw sample invoices, train on five, and read unseen ones")
    sub.add_argument("-o", "--output", metavar="DIR", type=Path, help="a new folder (default: laser-demo)")

    sub = command("train", "train a model on labelled documents", documents=True, labels=True)
    sub.add_argument("-o", "--output", metavar="MODEL", type=Path, required=True, help="the folder to write")
    sub.add_argument("--preset", choices=["default", "paper"], default="default", help="the model's head")
    sub.add_argument("--backbone", metavar="NAME", help="a LayoutLM or BERT checkpoint to start from")
    sub.add_argument("--steps", metavar="N", type=_count, help="training steps (default: by the number of pages)")
    sub.add_argument("--seed", metavar="N", type=_count, default=0, help="the random seed")
    sub.add_argument("--precision", metavar="P", type=_share, help="keep most documents back, and calibrate on them")
    sub.add_argument("--overwrite", action="store_true", help="replace the model in that folder")

    sub = command("extract", "extract the fields of documents", model=True, documents=True)
    sub.add_argument(
        "-o", "--output", metavar="OUT", type=Path, help="a .jsonl or .csv file (default: JSON Lines on stdout)"
    )
    existing = sub.add_mutually_exclusive_group()
    existing.add_argument("--resume", action="store_true", help="add the documents that OUT still lacks")
    existing.add_argument("--overwrite", action="store_true", help="replace OUT")
    sub.add_argument(
        "--ray", metavar="WORKERS", type=_count, nargs="?", const=0, help="run on Ray (default: a worker for each CPU)"
    )

    sub = command("evaluate", "score a model on labelled documents", model=True, documents=True, labels=True)
    sub.add_argument("--json", action="store_true", help="print the scores as JSON")

    sub = command(
        "calibrate", "add confidences and certified thresholds to a model", model=True, documents=True, labels=True
    )
    sub.add_argument("--precision", metavar="P", type=_share, default=0.95, help="of accepted fields (default: 0.95)")
    sub.add_argument("--overwrite", action="store_true", help="replace an earlier calibration")

    sub = command("review", "make a page on which to check and correct results")
    sub.add_argument("results", metavar="RESULTS", type=_existing, help="a .jsonl file from extract")
    sub.add_argument(
        "-o", "--output", metavar="PAGE", type=Path, default=Path("review.html"), help="default: review.html"
    )
    sub.add_argument("--overwrite", action="store_true", help="replace PAGE")

    sub = command("push", "upload a model to the Hugging Face Hub")
    sub.add_argument("model", metavar="MODEL", type=_existing, help="a model's folder")
    sub.add_argument("repository", metavar="ORG/NAME", help="its name on the Hub")
    sub.add_argument("--public", action="store_true", help="let everyone see it (default: private)")
    return parser
