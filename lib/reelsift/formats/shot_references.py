"""Every kind of shot reference, as a file or a folder: which is which, and whose it is."""

import logging
import os
import re
from collections.abc import Iterator
from enum import IntEnum
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from reelsift.errors import InputError
from reelsift.formats import nist_shots
from reelsift.formats.folders import files_below, visible
from reelsift.formats.markup import is_xml
from reelsift.formats.shots import COLUMNS, MOST_SHOTS, Shot, gather, read_shot_table
from reelsift.formats.spreadsheet import Opened, Row, TextPath, has_columns, opened, read_rows

log = logging.getLogger(__name__)

SCENE_COLUMNS = dict.fromkeys(("Scene Number", "Start Time (seconds)", "End Time (seconds)"), ())
ENDING = re.compile(r"(?i)(\.(mp7|mpeg7|[ms]?sb)|-scenes)?(\.(xml|csv|tsv|txt))?$")
COLLECTION = re.compile(r"(?i)collection.*\.xml$")


class Kind(IntEnum):
    """Where a folder has several for one video, the first counts. They can disagree."""

    TABLE = 1
    MASTER_TABLE = 2
    MPEG7 = 3
    MSB = 4
    SB = 5
    SSB = 6
    SCENES = 7


class Reference(NamedTuple):
    """One video's shots."""

    kind: Kind
    file: str
    video: str  # a name for `match_videos`
    id: str  # another: the one in its file's own name, or in the master shot table
    shots: list[Shot]
    is_sample: bool = False  # by collection.xml

    @property
    def in_frames(self) -> bool:
        return self.kind in (Kind.MSB, Kind.SB, Kind.SSB)


def read_references(path: TextPath) -> list[Reference]:
    """Naming a collection.xml is naming its folder."""
    given = Path(os.path.abspath(path))
    root = given.parent if given.is_file() and _is_collection(given) else given
    if not root.is_dir():
        file = opened(path)
        return list(_read(file, _kind_of(file) or Kind.TABLE, _Collection(root.parent, [])))
    files = [file for file in files_below(root) if _may_be_reference(file.name)]
    lists = list(filter(_is_collection, files if given == root else [given]))
    collection = _Collection(root.parent, lists)
    references: list[Reference] = []
    shots, passed_over = 0, []
    for file in (opened(file) for file in files if not _is_collection(file)):
        if (kind := _kind_of(file)) is None:
            passed_over.append(file.path)
            continue
        for reference in _read(file, kind, collection):
            references.append(reference)
            if (shots := shots + len(reference.shots)) > MOST_SHOTS:
                raise InputError(f"{root}: over {MOST_SHOTS:,} shots; split it")
    if not references:
        raise InputError(f"{root} has no mp7, msb, master shot table, scene list or shot table")
    if passed_over:
        log.info("%d files, such as %s, list no shots.", len(passed_over), passed_over[0])
    return references


def _may_be_reference(name: str) -> bool:
    return ENDING.sub("", name) != name or "shotreference" in name.lower()


def _is_collection(file: Path) -> bool:
    return bool(COLLECTION.search(file.name)) and not file.name.lower().endswith(".mp7.xml")


def _kind_of(file: Opened) -> Kind | None:
    if is_xml(file):
        return Kind.MPEG7 if b"videosegment" in file.content.replace(b"\0", b"").lower() else None
    if has_columns(file, SCENE_COLUMNS):
        return Kind.SCENES
    if nist_shots.is_master_table(file):
        return Kind.MASTER_TABLE
    if has_columns(file, COLUMNS):
        return Kind.TABLE
    if ending := re.search(r"(?i)\.([ms]?sb)(\.\w+)?$", str(file)):
        return Kind[ending[1].upper()]
    return Kind.MSB if nist_shots.is_frame_list(file) else None


class _Collection:
    """The collection.xml files given, or else those in a folder. Read only if needed."""

    def __init__(self, folder: Path, files: list[Path]) -> None:
        self._folder, self._files = folder, files

    def identify(self, name: str) -> tuple[str, str, bool]:
        """For an id or a file's stem: the stem, the start of its shots' names, and if a sample."""
        number = name if name in self._videos else self._ids.get(name)
        if number is None:
            return name, f"shot{name}" if name.isdecimal() else name, False
        file, use = self._videos[number]
        return _stem(file), f"shot{number}", use == "sample"

    @cached_property
    def _videos(self) -> dict[str, tuple[str, str]]:
        videos: dict[str, tuple[str, str]] = {}
        for path in self._files or filter(_is_collection, visible(self._folder)):
            for number, video in nist_shots.read_collection(path).items():
                if videos.setdefault(number, video) != video:
                    raise InputError(
                        f"{path}: another collection.xml has id {number} too; name the one to use"
                    )
        return videos

    @cached_property
    def _ids(self) -> dict[str, str]:
        return {_stem(file): number for number, (file, _) in self._videos.items()}


def _read(file: Opened, kind: Kind, collection: _Collection) -> Iterator[Reference]:
    source, name = str(file), ENDING.sub("", os.path.basename(file)) or "video"
    if kind is Kind.TABLE:
        for video, shots in read_shot_table(file).items():
            yield Reference(kind, source, video, video, shots)
    elif kind is Kind.SCENES:
        yield Reference(kind, source, name, name, _read_scenes(file, name))
    elif kind is Kind.MASTER_TABLE:
        for number, shots in nist_shots.read_master_table(file).items():
            video, _, is_sample = collection.identify(number)
            yield Reference(kind, source, video, number, shots, is_sample)
    else:
        video, prefix, is_sample = collection.identify(name)
        if kind is Kind.MPEG7:
            stated, shots = nist_shots.read_mpeg7(file, prefix)
            video = _stem(stated) if stated and video == name else video
        else:
            shots = nist_shots.read_frame_list(file, prefix)
        yield Reference(kind, source, video, name, shots, is_sample)


def _read_scenes(path: TextPath, name: str) -> list[Shot]:
    """By their seconds, since PySceneDetect's versions number frames differently."""
    number, start, end = SCENE_COLUMNS

    def shot(row: Row) -> Shot:
        return Shot(row.seconds(start), row.seconds(end), f"{name}_{row.number(number):.0f}")

    rows = read_rows(path, SCENE_COLUMNS)
    return gather(path, ((row.place, name, shot(row)) for row in rows))[name]


def _stem(file: str) -> str:
    """Without the extension, a name still fits a video that was converted."""
    return PureWindowsPath(file).stem
