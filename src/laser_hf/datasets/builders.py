"""`datasets` builders that read the makers' files from a folder."""

import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, ClassVar

from datasets import DatasetDict, DatasetInfo, GeneratorBasedBuilder, SplitGenerator
from datasets.exceptions import DatasetGenerationError
from huggingface_hub import DatasetCard

from laser_hf.datasets.files import cord_pages, funsd_pages, sroie_documents
from laser_hf.datasets.schema import FEATURES
from laser_hf.errors import InputError
from laser_hf.page import Page
from laser_hf.reading.sources import PathLike


class PageBuilder(GeneratorBasedBuilder):
    """Give the folder as `data_dir`."""

    split_names: ClassVar = ("train", "test")

    def pages(self, folder: Path, split: str) -> Iterable[Page]:
        raise NotImplementedError

    def _info(self) -> DatasetInfo:
        return DatasetInfo(description=self.__doc__ or "", features=FEATURES)

    def _split_generators(self, dl_manager: object) -> list[SplitGenerator]:
        return [SplitGenerator(split, {"split": split}) for split in self.split_names]

    def _generate_examples(self, split: str) -> Iterator[tuple[int, dict[str, Any]]]:
        yield from enumerate(page.to_dict() for page in self.pages(Path(self.config.data_dir), split))


class Funsd(PageBuilder):
    """FUNSD (Jaume, Ekenel and Thiran, 2019), for non-commercial research and education only."""

    def pages(self, folder: Path, split: str) -> Iterable[Page]:
        return funsd_pages(folder, split)


class CordLv1(PageBuilder):
    """CORD (Park et al., 2019), CC BY 4.0, with the first level of its labels."""

    def pages(self, folder: Path, split: str) -> Iterable[Page]:
        return cord_pages(folder, split)


class Sroie(PageBuilder):
    """SROIE (Huang et al., 2019): words from our OCR, and entities wherever a typed value was found."""

    def pages(self, folder: Path, split: str) -> Iterable[Page]:
        return sroie_documents(folder, split).pages


BUILDERS: dict[str, type[PageBuilder]] = {"funsd": Funsd, "cord-lv1": CordLv1, "sroie": Sroie}


def load(name: str, folder: PathLike) -> DatasetDict:
    """`train` and `test`, in memory. They are built anew each time, so they never go stale."""
    if name not in BUILDERS:
        raise InputError(f"The data set must be one of {list(BUILDERS)}, but is {name!r}.")
    with tempfile.TemporaryDirectory() as cache:
        builder = BUILDERS[name](cache_dir=cache, data_dir=str(folder))
        try:
            builder.download_and_prepare()
        except DatasetGenerationError as error:
            raise error.__cause__ or error from None
        return builder.as_dataset(in_memory=True)


def export(splits: DatasetDict, folder: PathLike, card: PathLike) -> None:
    """Write the Hub's form of a data set, which `load_dataset(folder)` opens: Parquet files and the card at `card`."""
    described = DatasetCard.load(Path(card))
    files = [{"split": str(split), "path": f"data/{split}.parquet"} for split in splits]
    described.data["configs"] = [{"config_name": "default", "data_files": files}]
    if Path(folder).exists() and any(Path(folder).iterdir()):
        raise InputError(f"{folder} is not empty. Choose another folder.")
    Path(folder, "data").mkdir(parents=True)
    for file, rows in zip(files, splits.values(), strict=True):
        rows.to_parquet(Path(folder, file["path"]))
    described.save(Path(folder, "README.md"))
