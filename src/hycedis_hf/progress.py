"""Keeps `Trainer` off stdout, which belongs to a command's results."""

from typing import Any

from transformers import PrinterCallback, ProgressCallback, Trainer


class _BarOnly(ProgressCallback):
    def on_log(self, *args: Any, **kwargs: Any) -> None:
        pass


def show_progress_on_stderr(trainer: Trainer) -> None:
    trainer.remove_callback(PrinterCallback)
    trainer.remove_callback(ProgressCallback)
    if not trainer.args.disable_tqdm:
        trainer.add_callback(_BarOnly())
