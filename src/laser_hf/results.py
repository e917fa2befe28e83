"""Result files: JSON Lines or CSV, a line a document, written as they come and resumable."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Self

from laser_hf.errors import InputError
from laser_hf.labels.table import FILE_COLUMN
from laser_hf.reading import Source

type Record = dict[str, Any]


def json_line(record: Record) -> bytes:
    # A file name need not be Unicode; its stray bytes become JSON escapes.
    return f"{json.dumps(record, ensure_ascii=False)}\n".encode(errors="backslashreplace")


def read_records(path: Path) -> Iterator[Record]:
    with path.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            if not line.strip():
                continue
            try:
                record = json.loads(line)
            except ValueError:
                record = None
            if not isinstance(record, dict) or "document" not in record or not record.keys() & {"entities", "error"}:
                raise InputError(f"{path}, line {number}: this is not a result of `laser-hf extract -o RESULTS.jsonl`.")
            yield record


def as_text(cell: str) -> str:
    """One line that a spreadsheet will not run as a formula. A negative number stays a number."""
    cell = " ".join(cell.split()).encode(errors="backslashreplace").decode()
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@")) and not re.fullmatch(r"-\d+(\.\d+)?", cell) else cell


class ResultFile:
    """Appends records to `path`, as CSV if that is its suffix. `labels` and `calibrated` decide a CSV's columns."""

    def __init__(
        self, path: Path, labels: list[str], *, calibrated: bool = False, resume: bool = False, overwrite: bool = False
    ) -> None:
        check_result_target(path, replace=resume or overwrite)
        self.is_csv, self.labels, self.calibrated = path.suffix.lower() == ".csv", labels, calibrated
        columns = [label + suffix for label in labels for suffix in ("", "_score", "_accepted")[: 2 + calibrated]]
        # The mark tells Excel that the file is UTF-8.
        header = (
            "\ufeff".encode() + _csv_line([FILE_COLUMN, *columns, *["needs_review"] * calibrated, "error"])
            if self.is_csv
            else b""
        )
        # The names in the file so far, and how many of them are errors.
        self._done: Counter[str] = Counter()
        self.errors = 0
        whole = self._scan(path, header) if resume and path.exists() else 0
        path.absolute().parent.mkdir(parents=True, exist_ok=True)
        self._file = path.open("ab")
        self._file.truncate(whole)
        self._file.write(b"" if whole else header)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._file.close()

    def _scan(self, path: Path, header: bytes) -> int:
        """Note the documents in the file, and return its length without a line that was cut off."""
        whole = 0
        with path.open("rb") as lines:
            for number, line in enumerate(lines):
                opening = header if self.is_csv else b'{"document": '
                if (not number or not self.is_csv) and not (line.startswith(opening) or opening.startswith(line)):
                    raise InputError(
                        f"{path} was not written by this model's `extract`, or was changed, so it cannot be resumed."
                    )
                if not line.endswith(b"\n"):
                    break
                whole += len(line)
                if not self.is_csv:
                    record = json.loads(line)
                    self._note(record["document"], failed="error" in record)
                elif number and (row := next(csv.reader([line.decode(errors="replace")]))):
                    self._note(row[0], failed=bool(row[-1]))
        return whole

    def _note(self, name: str, *, failed: bool) -> None:
        self._done[name] += 1
        self.errors += failed

    def missing(self, sources: Iterable[Source]) -> Iterator[Source]:
        """The sources that have no line yet."""
        done = self._done.copy()
        for source in sources:
            name = as_text(source.name) if self.is_csv else source.name
            if done[name]:
                done[name] -= 1
            else:
                yield source

    def write(self, record: Record) -> None:
        self._file.write(_csv_line(self._cells(record)) if self.is_csv else json_line(record))
        self._file.flush()

    def _cells(self, record: Record) -> list[str]:
        cells = [record["document"]]
        for label in self.labels:
            if label in record.get("fields", {}):
                entities = [entity] if (entity := record["fields"][label]) else []
            else:
                entities = [entity for entity in record.get("entities", []) if entity["label"] == label]
            cells.append(" | ".join(entity.get("value") or entity["text"] for entity in entities))
            cells.append(f"{min(entity['score'] for entity in entities):.3f}" if entities else "")
            cells += (
                [_yes_no(bool(entities) and all(entity["accepted"] for entity in entities))] if self.calibrated else []
            )
        return [*cells, *[_yes_no(record.get("needs_review", True))] * self.calibrated, record.get("error", "")]


def check_result_target(path: Path, *, replace: bool) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder, and results need a file.")
    if path.suffix.lower() not in (".csv", ".jsonl", ".ndjson"):
        raise InputError(f"The name of the results must end in .jsonl or .csv, but is {path.name}.")
    if path.exists() and not replace:
        raise InputError(f"{path} exists. Give --resume to go on with it, or --overwrite to replace it.")


def _yes_no(answer: bool) -> str:
    return "yes" if answer else "no"


def _csv_line(cells: list[str]) -> bytes:
    line = io.StringIO()
    # Quotes keep a cell whole where Excel takes the semicolon for the separator.
    csv.writer(line, quoting=csv.QUOTE_ALL).writerow(map(as_text, cells))
    return line.getvalue().encode()
