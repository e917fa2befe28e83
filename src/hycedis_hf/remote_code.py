"""Lets `trust_remote_code=True` load a saved folder in a process that has not imported its package.

transformers has no plugin entry point. The folder gets a one-line module that imports the installed classes, where
the stock way would copy their source into it.
"""

import os
from pathlib import Path


class InstalledCode:
    @classmethod
    def register_for_auto_class(cls, auto_class: object = None) -> None:
        """The Auto classes call this on whatever they load by `auto_map`; the stock one makes saving copy source."""


def write_loader(folder: str | os.PathLike[str], package: str, auto_map: dict[str, str]) -> None:
    """`auto_map` is from each Auto class to "module.Class", all in one module."""
    [module] = {target.split(".")[0] for target in auto_map.values()}
    names = ", ".join(sorted(target.split(".")[1] for target in auto_map.values()))
    Path(folder).mkdir(parents=True, exist_ok=True)
    Path(folder, f"{module}.py").write_text(f"from {package} import {names}  # noqa: F401\n")
