"""Which examples show which events or concepts: a table, or a folder a label."""

import os
import re
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from reelsift.errors import InputError
from reelsift.formats.folders import files_below, visible
from reelsift.formats.med_corpus import is_judgements, read_judgements
from reelsift.formats.spreadsheet import TextPath, has_columns, opened, read_rows

COLUMNS = {
    "clip": ("video", "file", "filename", "path", "file_path", "clip_path", "image", "example"),
    "event": ("label", "concept", "class", "category", "event_name"),
}
BACKGROUND = "background"


class Labels(NamedTuple):
    files: dict[str, set[str]]  # each absolute path or URI with its labels; none for background
    from_folder: bool


def read_labels(path: TextPath, is_media: Callable[[str], bool] = lambda name: True) -> Labels:
    """`is_media` picks the files of a folder by name. A table's files need not exist."""
    from_folder = os.path.isdir(path)
    files: dict[str, set[str]] = {}
    spellings: dict[str, str] = {}
    for location, label in _from_folder(path, is_media) if from_folder else _from_table(path):
        labels = files.setdefault(location, set())
        if (key := label_key(label)) not in ("", BACKGROUND):
            labels.add(spellings.setdefault(key, _tidy(label)))
    if not spellings:
        advice = "make a subfolder for each label" if from_folder else "fill in the event column"
        raise InputError(f"{path}: no example has a label; {advice}")
    return Labels(files, from_folder)


def label_key(label: str) -> str:
    """What all spellings of one label share."""
    return unicodedata.normalize("NFKC", _tidy(label)).casefold()


def is_uri(location: str) -> bool:
    return bool(re.match(r"[A-Za-z][\w+.-]+://", location))


def _tidy(label: str) -> str:
    return " ".join(unicodedata.normalize("NFC", label).split())


def _from_table(path: TextPath) -> Iterator[tuple[str, str]]:
    path = opened(path)
    if is_judgements(path) and not has_columns(path, COLUMNS):
        yield from read_judgements(path)
        return
    for row in read_rows(path, COLUMNS):
        clip, label = row.cells["clip"], row.cells["event"]
        if not clip:
            raise InputError(f"{row.place}: the row has no clip; name one or remove the row")
        if not is_uri(clip):
            clip = os.path.expanduser(clip.replace("\\", "/"))
            clip = os.path.abspath(os.path.join(os.path.dirname(path), clip))
        yield clip, label


def _from_folder(path: TextPath, is_media: Callable[[str], bool]) -> Iterator[tuple[str, str]]:
    for folder in filter(Path.is_dir, visible(Path(os.path.abspath(path)))):
        examples = [file for file in files_below(folder) if is_media(file.name)]
        if not examples and label_key(folder.name) != BACKGROUND:
            raise InputError(f"{folder} has no images, videos or sounds; add some or remove it")
        yield from ((str(file), folder.name) for file in examples)
