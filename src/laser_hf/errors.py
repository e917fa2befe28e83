"""The error for input that a user can mend, and the size limits that raise it."""

import os
from enum import Enum


class InputError(ValueError):
    """A document, a label file or an option is unusable. The message names the cause."""


class Limit(Enum):
    """A size past which a document is refused. The variable `LASER_HF_<name>` raises it."""

    MAX_FILE_MB = (200, "MB in a file")
    MAX_PAGES = (500, "pages in a document")
    MAX_PIXELS = (100_000_000, "pixels in an image")
    MAX_WORDS = (20_000, "words on a page")

    def check(self, amount: float) -> None:
        default, unit = self.value
        variable = f"LASER_HF_{self.name}"
        setting = os.environ.get(variable, str(default))
        if not setting.isdecimal():
            raise InputError(f"{variable} must be a whole number, but is {setting!r}.")
        if amount > int(setting):
            raise InputError(
                f"{-(-amount // 1):,.0f} {unit} is past the limit of {int(setting):,}. "
                f"Set the environment variable {variable} to raise it."
            )
