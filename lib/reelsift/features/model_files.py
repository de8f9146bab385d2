"""Where a pretrained model's files are: with the job, in a folder, or on the hub."""

import tempfile
from contextlib import nullcontext
from functools import cache
from pathlib import Path

from reelsift.errors import InputError, needing
from reelsift.settings import fingerprint

WEIGHTS = ("config.json", "*.safetensors", "*.safetensors.index.json")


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
        from huggingface_hub import snapshot_download, try_to_load_from_cache
        from huggingface_hub.utils import disable_progress_bars

    name, revision = model.split("@", 1) if "@" in model else (model, "main")
    try:
        is_cached = try_to_load_from_cache(name, "model.safetensors", revision=revision)
        with disable_progress_bars() if is_cached else nullcontext():
            wanted = [*WEIGHTS, "*.json", "*.model"]
            return Path(snapshot_download(name, revision=revision, allow_patterns=wanted))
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
