"""Shot tables: the user's own boundaries and names."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import count, pairwise
from os.path import basename, splitext
from typing import NamedTuple

from reelsift.errors import InputError
from reelsift.formats.spreadsheet import TextPath, read_rows

COLUMNS = {
    "video": ("file", "filename", "path", "clip"),
    "shot_id": ("shot", "shot_name"),
    "start_s": ("start", "start_seconds", "start_time"),
    "end_s": ("end", "end_seconds", "end_time"),
}
ROUNDING = 0.1  # seconds by which neighbours may overlap
SHORTEST = 0.002  # seconds; the store keeps times to a millisecond


class Shot(NamedTuple):
    start: float
    end: float
    name: str


def read_shot_table(path: TextPath) -> dict[str, list[Shot]]:
    """Each video's shots in order, under the name that the table gives the video."""
    table: dict[str, list[Shot]] = defaultdict(list)
    places: dict[str, str] = {}
    for row in read_rows(path, COLUMNS):
        video, name = row.cells["video"], row.cells["shot_id"]
        if not (video and name):
            raise InputError(f"{row.place}: a shot needs both a video and a shot_id")
        shot = Shot(row.seconds("start_s"), row.seconds("end_s"), name)
        if shot.end < shot.start + SHORTEST:
            raise InputError(f"{row.place}: shot {name} must end after it starts")
        if name in places:
            raise InputError(f"{row.place}: shot_id {name} is already used ({places[name]})")
        places[name] = row.place
        table[video].append(shot)
    if not table:
        raise InputError(f"{path}: the table has no shots")
    return {video: _in_order(shots, places) for video, shots in table.items()}


def _in_order(shots: list[Shot], places: dict[str, str]) -> list[Shot]:
    shots = sorted(shots)
    for at, (shot, following) in enumerate(pairwise(shots)):
        if following.start < max(shot.end - ROUNDING, shot.start + SHORTEST):
            raise InputError(
                f"{places[following.name]}: shot {following.name} overlaps {shot.name}; "
                "correct their times"
            )
        shots[at] = shot._replace(end=min(shot.end, following.start))
    return shots


def match_videos(names: Iterable[str], paths: Iterable[str]) -> dict[str, str]:
    """The table's name for each path that it mentions.

    A name is the end of a path, in whole folders, with or without the file's extension. Letter case
    matters only where it tells two files apart.
    """
    endings: dict[str, set[str]] = defaultdict(set)
    for path in paths:
        pieces = _tidy(path).casefold().split("/")
        for depth in range(len(pieces)):
            ending = "/".join(pieces[depth:])
            endings[ending].add(path)
            endings[ending.rpartition(".")[0]].add(path)
    matched: dict[str, str] = {}
    for name in names:
        found = sorted(endings.get(_tidy(name).casefold(), ()))
        if len(found) > 1:
            found = [path for path in found if _tidy(path).endswith(_tidy(name))] or found
        if len(found) > 1:
            raise InputError(
                f"the shot table's video {name!r} could be {found[0]} or {found[1]}; "
                "put its folder in front"
            )
        if found and matched.setdefault(found[0], name) != name:
            raise InputError(
                f"the shot table calls {found[0]} both {matched[found[0]]!r} and {name!r}; "
                "use one spelling"
            )
    return matched


def _tidy(name: str) -> str:
    return unicodedata.normalize("NFKC", name).replace("\\", "/").removeprefix("./")


def short_names(paths: Iterable[str]) -> dict[str, str]:
    """Each path's file stem or, where stems clash, as much of its end as tells it apart."""
    names = {path: splitext(basename(path))[0] for path in paths}
    for depth in count(1):
        uses = Counter(names.values())
        clashing = [path for path, name in names.items() if uses[name] > 1]
        if not clashing:
            break
        names |= {path: "/".join(path.split("/")[-depth:]) for path in clashing}
    return names
