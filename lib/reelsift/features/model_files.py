"""Where a pretrained model's files are: with the job, in a folder, or on the hub."""

import tempfile
from functools import cache
from pathlib import Path
from typing import Any

from tqdm import tqdm

from reelsift.errors import InputError, needing
from reelsift.settings import fingerprint

WEIGHTS = ("config.json", "*.safetensors", "*.safetensors.index.json")


class _Patient(tqdm):
    """A bar that stays away when everything is there already."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options, delay=1)


@cache
def model_folder(model: str) -> Path:
    """`model` is a folder, or a hub name that may end in `@revision`."""
    if shipped := list(Path().glob(f"{_prefix(model)}*")):
        folder = Path(tempfile.mkdtemp(dir="."))  # The cluster clears a task's folder.
        for file in shipped:
            (folder / file.name.removeprefix(_prefix(model))).symlink_to(file.absolute())
        return folder
    if Path(model).expanduser().is_dir():
        return Path(model).expanduser()
    with needing("neural"):
        from huggingface_hub import snapshot_download

    name, _, revision = model.partition("@")
    try:
        wanted = [*WEIGHTS, "*.json", "*.model"]
        return Path(
            snapshot_download(
                name, revision=revision or None, allow_patterns=wanted, tqdm_class=_Patient
            )
        )
    except (OSError, ValueError) as error:
        raise InputError(
            f"the model {model} is not a folder, and could not be fetched from the hub: {error}"
        ) from error


def files_to_ship(model: str) -> list[str]:
    """What a task needs of a model, in mrjob's `path#name` form."""
    files = (file for pattern in WEIGHTS for file in model_folder(model).glob(pattern))
    return [f"{file.absolute()}#{_prefix(model)}{file.name}" for file in files]


def _prefix(model: str) -> str:
    return f"model-{fingerprint(model)}-"
