"""The tables that come with MED's videos: ClipMD, EventDB, JudgementMD and TrialIndex."""

import logging
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from reelsift.errors import InputError
from reelsift.formats.folders import files_below, visible
from reelsift.formats.spreadsheet import Row, TextPath, has_columns, read_rows

log = logging.getLogger(__name__)

JUDGEMENTS = dict.fromkeys(("ClipID", "EventID", "INSTANCE_TYPE"), ())
DOUBTFUL = ("miss", "near_miss", "related", "not_sure")
NOT_VIDEO = (".csv", ".json", ".md5", ".srt", ".txt", ".xml")


def is_judgements(path: TextPath) -> bool:
    return has_columns(path, JUDGEMENTS)


def read_judgements(path: TextPath) -> Iterator[tuple[str, str]]:
    """Each clip's path with its EventID, which is empty for background."""
    folder, listed = Path(os.path.abspath(path)).parent, media_files(path)
    search, doubtful = cache(_files_by_clip), 0
    for row in read_rows(path, JUDGEMENTS):
        if (event := _event_shown(row)) is None:
            doubtful += 1
            continue
        clip = row.cells["ClipID"]
        file = folder / listed.get(clip, clip)
        found = [file] if os.path.isfile(file) else search(folder).get(_key(file, clip in listed))
        if not found:
            raise InputError(
                f"{row.place}: the video of clip {clip} is not below {folder}; "
                "link the videos' folder there, or give its path in a ClipMD table"
            )
        if len(found) > 1:
            raise InputError(
                f"{row.place}: clip {clip} could be {found[0]} or {found[1]}; "
                "give its path in a ClipMD table"
            )
        yield os.path.abspath(found[0]), event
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


def _files_by_clip(folder: Path) -> dict[str, list[Path]]:
    files = defaultdict(list)
    for file in files_below(folder):
        if file.suffix.lower() not in NOT_VIDEO:
            files[_key(file, has_suffix=True)].append(file)
    return files


def _key(file: Path, has_suffix: bool) -> str:
    return clip_id(file.stem if has_suffix else file.name).casefold()


def clip_id(name: str) -> str:
    """NIST calls the video of a clip HVC<ClipID>."""
    return re.sub(r"(?i)^HVC(?=\d+$)", "", name)


def media_files(table: TextPath) -> dict[str, str]:
    """Each ClipID's file, by the ClipMD tables beside `table`."""
    return _beside(table, "ClipMD", "ClipID", "MEDIA_FILE")


def event_names(table: TextPath) -> dict[str, str]:
    """Each EventID's name, by the EventDB tables beside `table`."""
    return _beside(table, "EventDB", "EventID", "EventName")


def _beside(table: TextPath, kind: str, key: str, value: str) -> dict[str, str]:
    return {
        row.cells[key]: row.cells[value].replace("\\", "/")
        for path in visible(Path(table).parent)
        if path.name.lower().endswith(f"{kind.lower()}.csv")
        for row in read_rows(path, {key: (), value: ()})
    }
