"""Topic folders: example images of one object, each with an optional mask."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from reelsift.errors import InputError

IMAGE_SUFFIXES = {".avif", ".bmp", ".gif", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}


class ExampleFiles(NamedTuple):
    image: Path
    mask: Path | None


def read_topics(folder: str | os.PathLike[str]) -> dict[str, list[ExampleFiles]]:
    """A topic for each subfolder; or the folder itself, if it holds the images."""
    root = Path(os.path.abspath(folder))
    if not root.is_dir():
        raise InputError(f"{folder}: no such folder of topics")
    children = [child for child in visible(root) if child.is_dir()]
    topics = {child.name: _examples(child) for child in children}
    if not any(topics.values()):
        topics = {root.name: _examples(root)}
    for name, examples in topics.items():
        if not examples:
            raise InputError(f"topic {name} in {folder} has no images; add some or remove it")
    return topics


def visible(folder: Path) -> list[Path]:
    try:
        return sorted(p for p in folder.iterdir() if not p.name.startswith((".", "__MACOSX")))
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}") from error


def _examples(folder: Path) -> list[ExampleFiles]:
    images: list[tuple[str, Path]] = []
    masks: dict[str, Path] = {}
    for path in visible(folder):
        if path.suffix.lower() in IMAGE_SUFFIXES:
            name = re.sub(r"[._-](src|mask)$", "", path.stem.lower())
            if not re.search(r"[._-]mask$", path.stem.lower()):
                images.append((name, path))
            elif masks.setdefault(name, path) != path:
                raise InputError(f"{path} and {masks[name].name} mask one image; remove one")
    for name in masks.keys() - dict(images).keys():
        raise InputError(f"{masks[name]}: this mask has no image; add {name}.src.jpg or remove it")
    return [ExampleFiles(path, masks.get(name)) for name, path in images]
