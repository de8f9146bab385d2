"""The tables that come with MED's videos: ClipMD, EventDB, JudgementMD and TrialIndex."""

import logging
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from reelsift.errors import InputError
from reelsift.formats.folders import files_below, visible
from reelsift.formats.spreadsheet import Row, TextPath, has_columns, read_rows

log = logging.getLogger(__name__)

JUDGEMENTS = dict.fromkeys(("ClipID", "EventID", "INSTANCE_TYPE"), ())
DOUBTFUL = ("miss", "near_miss", "related", "not_sure")
NOT_VIDEO = (".csv", ".json", ".md5", ".srt", ".txt", ".xml")


class Clips:
    """Finds a ClipID among `videos`: by a ClipMD table beside `table`, or else by file name."""

    def __init__(self, table: TextPath, videos: Iterable[str]) -> None:
        self._table, self._videos = table, videos
        listed = _beside(table, "ClipMD", "ClipID", "MEDIA_FILE")
        self._files = {_key(clip): file.replace("\\", "/") for clip, file in listed.items()}

    def stated(self, clip: str) -> str:
        return self._files.get(_key(clip), "")

    def find(self, clip: str) -> str | None:
        stated = self.stated(clip)
        found = self._by_stem.get(_key(Path(stated).stem or clip), [])
        found = [video for video in found if video.endswith(f"/{stated}")] or found
        if len(found) > 1:
            raise InputError(
                f"{self._table}: clip {clip} could be {found[0]} or {found[1]}; "
                "give its path in a ClipMD table"
            )
        return next(iter(found), None)

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        videos = defaultdict(list)
        for video in sorted(self._videos):
            videos[_key(Path(video).stem)].append(video)
        return videos


def is_judgements(path: TextPath) -> bool:
    return has_columns(path, {"ClipID": (), "EventID": ()})


def read_judgements(path: TextPath) -> Iterator[tuple[str, str]]:
    """Each clip's path with its EventID, which is empty for background."""
    folder, doubtful = Path(os.path.abspath(path)).parent, 0
    files = (str(file) for file in files_below(folder) if file.suffix.lower() not in NOT_VIDEO)
    clips = Clips(path, files)
    for row in read_rows(path, JUDGEMENTS):
        clip = row.cells["ClipID"]
        if (event := _event_shown(row)) is None:
            doubtful += 1
        elif os.path.isfile(stated := folder / clips.stated(clip)):
            yield os.path.abspath(stated), event
        elif found := clips.find(clip):
            yield found, event
        else:
            raise InputError(
                f"{row.place}: the video of clip {clip} is not below {folder}; "
                "link the videos' folder there, or give its path in a ClipMD table"
            )
    if doubtful:
        log.info("Left out %d near misses and related clips.", doubtful)


def _event_shown(row: Row) -> str | None:
    """None if the clip is neither an example nor background."""
    event, kind = row.cells["EventID"], re.sub(r"[ -]", "_", row.cells["INSTANCE_TYPE"].lower())
    if event.upper() in ("", "NULL") or kind == "negative":
        return ""
    if kind not in ("positive", *DOUBTFUL):
        raise InputError(
            f"{row.place}: INSTANCE_TYPE {kind!r} is none of positive, {', '.join(DOUBTFUL)}"
        )
    return event if kind == "positive" else None


def clip_id(name: str) -> str:
    """NIST calls the video of a clip HVC<ClipID>."""
    return re.sub(r"(?i)^HVC(?=\d+$)", "", name)


def event_names(table: TextPath) -> dict[str, str]:
    """Each EventID's name, by the EventDB tables beside `table`."""
    return _beside(table, "EventDB", "EventID", "EventName")


def _key(name: str) -> str:
    """A spreadsheet drops the zeros in front of a ClipID."""
    return re.sub(r"^0+(?=\d+$)", "", clip_id(name)).casefold()


def _beside(table: TextPath, kind: str, key: str, value: str) -> dict[str, str]:
    return {
        row.cells[key]: row.cells[value]
        for path in visible(Path(table).parent)
        if path.name.lower().endswith(f"{kind.lower()}.csv")
        for row in read_rows(path, {key: (), value: ()})
    }
