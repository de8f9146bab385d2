"""The tables that come with MED's videos: ClipMD, EventDB, JudgementMD and TrialIndex."""

import re
from pathlib import Path

from reelsift.formats.spreadsheet import TextPath, read_rows
from reelsift.formats.topics import visible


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
