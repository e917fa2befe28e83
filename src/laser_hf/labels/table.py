"""Reads a CSV of known values."""

import csv
import io
import re
import unicodedata
from decimal import Decimal
from pathlib import Path

from laser_hf.errors import InputError

# A blank cell is unknown; this one says that the document has no such value.
ABSENT = "(none)"
FILE_COLUMN = "file"
_FILE_HEADINGS = (FILE_COLUMN, "filename", "file name", "file_name")

type Table = dict[str, dict[str, str]]


def read_text(path: Path) -> str:
    try:
        text = path.read_text(encoding="utf-8-sig", newline="")
    except UnicodeDecodeError:
        text = "\0"
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8; in Excel, choose 'CSV UTF-8'.")
    return text


def read_table(path: Path) -> Table:
    """For each file name, each field's cell."""
    rows, header = _rows_and_header(path, read_text(path))
    file_column = next(column for column, name in enumerate(header) if name.casefold() in _FILE_HEADINGS)
    # What `extract` adds to its own CSV, so that a corrected one can come back as labels.
    added = {f"{name}_{suffix}" for name in header for suffix in ("score", "accepted")}
    added |= {"needs_review", "error"} if added & set(header) else set()
    fields = {
        column: name for column, name in enumerate(header) if name and column != file_column and name not in added
    }
    if not fields:
        raise InputError(f"{path} needs a column for each field, beside 'file'.")
    if repeated := [name for name in fields.values() if header.count(name) > 1]:
        raise InputError(f"{path} has two columns named {repeated[0]!r}.")
    table: Table = {}
    for line, row in rows:
        if not any(row) or row == header:
            continue
        if any(cell for column, cell in enumerate(row) if column >= len(header) or not header[column]):
            raise InputError(
                f"{path}, line {line}: a cell stands under no heading. Name its column, or put a value that holds "
                "the separator in double quotes."
            )
        row += [""] * (len(header) - len(row))
        if not (name := row[file_column]):
            raise InputError(f"{path}, line {line}: the row has values but no file name.")
        values = {field: _typed(row[column]) for column, field in fields.items()}
        if table.setdefault(name, values) != values:
            raise InputError(f"{path}, line {line}: {name!r} has an earlier row with other values. Keep one.")
    if not table:
        raise InputError(f"{path} has headings but no rows.")
    return table


def _rows_and_header(path: Path, text: str) -> tuple[list[tuple[int, list[str]]], list[str]]:
    """The separator is the one that gives a row with a `file` cell; titles may stand above that row."""
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=False)
        try:
            rows = [(reader.line_num, [_tidy(cell) for cell in row]) for row in reader]
        except csv.Error as error:
            raise InputError(f"{path}, line {reader.line_num}: {error}.") from error
        for number, (_, row) in enumerate(rows[:50]):
            if len(row) > 1 and any(cell.casefold() in _FILE_HEADINGS for cell in row):
                # An open quote would swallow the rows after it without a word.
                if text.count('"') % 2 and text.strip().count("\n") >= len(rows) and rows[-1][0] - rows[-2][0] > 1:
                    raise InputError(f"{path}, line {rows[-2][0] + 1}: a double quote is never closed.")
                return rows[number + 1 :], row
    raise InputError(f"{path} needs a heading row with a 'file' column and one column for each field.")


def _typed(cell: str) -> str:
    """The value as it was before a spreadsheet or pandas wrote it out."""
    if re.fullmatch(r"NaN|#(N/A|NV|DIV/0!|[A-Z]+[!?])", cell):
        return ""
    if re.fullmatch(r"-?\d([.,]\d+)?E[+-]\d\d", cell):
        number = Decimal(cell.replace(",", "."))
        return f"{number:.2f}" if number != int(number) and number % Decimal("0.01") == 0 else f"{number:f}"
    return cell


def _tidy(cell: str) -> str:
    cell = re.sub("[\u200b\u200e\u200f\ufeff]", "", unicodedata.normalize("NFC", cell))
    # The apostrophe that keeps a spreadsheet from running a cell as a formula.
    return re.sub(r"^'(?=[=+\-@])", "", " ".join(cell.split()))
