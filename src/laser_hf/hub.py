"""Uploads to the Hugging Face Hub."""

import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from huggingface_hub import CommitInfo, HfApi
from huggingface_hub.errors import EntryNotFoundError

from laser_hf.errors import InputError

MODEL_FILES = (
    "README.md", "config.json", "generation_config.json", "load_laser.py", "model.safetensors", "processor_config.json",
    "tokenizer.json", "tokenizer_config.json",
)  # fmt: skip


class PushesWholeFolder:
    """The stock `push_to_hub` puts a blank template over the card that `save_pretrained` writes."""

    save_pretrained: Callable[..., Any]

    def push_to_hub(
        self,
        repo_id: str,
        *,
        private: bool | None = None,
        token: bool | str | None = None,
        revision: str | None = None,
        **commit: Any,
    ) -> CommitInfo:
        """`commit` may hold `commit_message`, `commit_description` and `create_pr`."""
        api = HfApi(token=token)
        repo_id = api.create_repo(repo_id, private=private, exist_ok=True).repo_id
        if revision is not None and not revision.startswith("refs/pr"):
            api.create_branch(repo_id, branch=revision, exist_ok=True)
        with tempfile.TemporaryDirectory() as folder:
            # Saving keeps what the user added to the card.
            with suppress(EntryNotFoundError):
                shutil.copyfile(api.hf_hub_download(repo_id, "README.md", revision=revision), Path(folder, "README.md"))
            self.save_pretrained(folder)
            return api.upload_folder(repo_id=repo_id, folder_path=folder, revision=revision, **commit)


def push_folder(folder: Path, repo_id: str, *, private: bool = True) -> str:
    """Upload a model folder's own files, and none that the user keeps beside them. Returns the repository's address."""
    api = HfApi()
    repository = api.create_repo(repo_id, private=private, exist_ok=True)
    if private and not api.model_info(repository.repo_id).private:
        raise InputError(f"{repository.repo_id} exists and is public. Give --public to upload there all the same.")
    api.upload_folder(repo_id=repository.repo_id, folder_path=folder, allow_patterns=[*MODEL_FILES, "hycedis/*"])
    return str(repository)
