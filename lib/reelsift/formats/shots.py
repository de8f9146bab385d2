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
MOST_SHOTS = 10_000_000
ROUNDING = 0.1  # seconds by which neighbours may overlap
SHORTEST = 0.002  # seconds; the store keeps times to a millisecond


class Shot(NamedTuple):
    start: float
    end: float
    name: str


def read_shot_table(path: TextPath) -> dict[str, list[Shot]]:
    """Each video's shots in order, under the name that the table gives the video."""
    return gather(
        path,
        (
            (
                row.place,
                row.cells["video"],
                Shot(row.seconds("start_s"), row.seconds("end_s"), row.cells["shot_id"]),
            )
            for row in read_rows(path, COLUMNS)
        ),
    )


def gather(path: TextPath, rows: Iterable[tuple[str, str, Shot]]) -> dict[str, list[Shot]]:
    """Check rows of a place in the file, a video and a shot, and order each video's shots."""
    table: dict[str, list[Shot]] = defaultdict(list)
    names: set[str] = set()
    for place, video, shot in rows:
        if not (video and shot.name):
            raise InputError(f"{place}: a shot needs both a video and a shot_id")
        if shot.end < shot.start + SHORTEST:
            raise InputError(f"{place}: shot {shot.name} must end after it starts")
        if shot.name in names:
            raise InputError(f"{place}: shot_id {shot.name} is already used; rename one")
        if len(names) == MOST_SHOTS:
            raise InputError(f"{path}: over {MOST_SHOTS:,} shots; split it")
        names.add(shot.name)
        table[video].append(shot)
    if not table:
        raise InputError(f"{path}: the file has no shots")
    for shots in table.values():
        _put_in_order(shots, path)
    return dict(table)


def _put_in_order(shots: list[Shot], path: TextPath) -> None:
    shots.sort()
    for at, (shot, following) in enumerate(pairwise(shots)):
        if following.start < max(shot.end - ROUNDING, shot.start + SHORTEST):
            raise InputError(
                f"{path}: shot {following.name} overlaps {shot.name}; correct their times"
            )
        if following.start < shot.end:
            shots[at] = shot._replace(end=following.start)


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
