"""Topics: example images of one object, each with an optional mask, in folders or INS XML."""

import logging
import os
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from reelsift.errors import InputError
from reelsift.formats.folders import files_below, visible
from reelsift.formats.markup import read_xml

log = logging.getLogger(__name__)

IMAGE_SUFFIXES = {".avif", ".bmp", ".gif", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}


class ExampleFiles(NamedTuple):
    image: Path
    mask: Path | None


def read_topics(path: str | os.PathLike[str]) -> dict[str, list[ExampleFiles]]:
    """The topics of an XML file; or of a folder, by its XML, its subfolders or its images."""
    root = Path(os.path.abspath(path))
    if not root.exists():
        raise InputError(f"{path}: no such folder or XML file of topics")
    if not root.is_dir():
        return _from_xml(root)
    children = visible(root)
    if lists := [file for file in children if re.search(r"(?i)topics.*\.xml$", file.name)]:
        if len(lists) > 1:
            raise InputError(f"{path} has both {lists[0].name} and {lists[1].name}; name one")
        return _from_xml(lists[0])
    topics = {child.name: _examples(child) for child in children if child.is_dir()}
    if not any(topics.values()):
        topics = _by_name(_examples(root)) or {root.name: _examples(root)}
    for name, examples in topics.items():
        if not examples:
            raise InputError(f"topic {name} in {path} has no images; add some or remove it")
    return topics


def _examples(folder: Path) -> list[ExampleFiles]:
    files = _index(visible(folder))
    for (name, is_mask), own in files.items():
        if is_mask and len(own) > 1:
            raise InputError(f"{own[1]} and {own[0].name} mask one image; remove one")
        if is_mask and (name, False) not in files:
            raise InputError(f"{own[0]}: this mask has no image; add {name}.src.jpg or remove it")
    return sorted(
        ExampleFiles(image, next(iter(files.get((name, True), ())), None))
        for (name, is_mask), own in files.items()
        if not is_mask
        for image in own
    )


def _by_name(examples: list[ExampleFiles]) -> dict[str, list[ExampleFiles]]:
    """The topics of images that are all named as NIST's are, such as 9069.1.src.bmp."""
    topics = defaultdict(list)
    for example in examples:
        if not (match := re.fullmatch(r"(?i)(.+)\.\d+\.src", example.image.stem)):
            return {}
        topics[match[1]].append(example)
    return dict(topics)


def _from_xml(path: Path) -> dict[str, list[ExampleFiles]]:
    in_folder = cache(lambda folder: _index(visible(folder) if os.path.isdir(folder) else ()))
    below = cache(lambda: _index(files_below(path.parent)))

    def find(stated: Path, is_mask: bool) -> Path | None:
        """Where the XML says, or else below it; users convert NIST's images, and move them."""
        key = _key(stated)[0], is_mask
        found = in_folder(stated.parent).get(key) or below().get(key, [])
        if len(found) > 1 and stated not in found:
            raise InputError(f"{path}: {stated.name} could be {found[0]} or {found[1]}; remove one")
        return stated if stated in found else next(iter(found), None)

    topics: dict[str, list[ExampleFiles]] = {}
    for topic in read_xml(path).iter("videoinstancetopic"):
        if not (number := topic.get("num")) or number in topics:
            raise InputError(f"{path}: each videoInstanceTopic needs a num of its own")
        topics[number] = []
        for example in topic.iter("imageexample"):
            stated = path.parent / example.get("src", "").replace("\\", "/")
            if not (image := find(stated, is_mask=False)):
                raise InputError(
                    f"{path}: image {example.get('src', '')!r} of topic {number} is missing; "
                    f"put it in or below {path.parent}"
                )
            topics[number].append(ExampleFiles(image, find(image, is_mask=True)))
        if not topics[number]:
            raise InputError(f"{path}: topic {number} has no imageExample; add some or remove it")
    if not topics:
        raise InputError(f"{path}: the XML has no videoInstanceTopic")
    if bare := [each.image for own in topics.values() for each in own if not each.mask]:
        log.warning("%d images have no mask and count whole, such as %s.", len(bare), bare[0])
    return topics


def _index(files: Iterable[Path]) -> dict[tuple[str, bool], list[Path]]:
    images = defaultdict(list)
    for file in files:
        if file.suffix.lower() in IMAGE_SUFFIXES:
            images[_key(file)].append(file)
    return dict(images)


def _key(file: Path) -> tuple[str, bool]:
    """The name that an image shares with its mask, and whether this is the mask."""
    stem = file.stem.lower()
    return re.sub(r"[._-](src|mask)$", "", stem), bool(re.search(r"[._-]mask$", stem))
