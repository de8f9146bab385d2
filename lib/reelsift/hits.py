"""What a search returns."""

from dataclasses import dataclass


def timecode(seconds: float) -> str:
    minutes, milliseconds = divmod(round(1000 * seconds), 60_000)
    return f"{minutes // 60}:{minutes % 60:02d}:{milliseconds / 1000:06.3f}"


@dataclass(frozen=True, slots=True)
class Hit:
    query: str
    rank: int  # from 1
    score: float  # comparable within one query only
    video: str  # its source path
    shot: str
    start: float  # seconds
    end: float
    time: float  # of the frame that matched best
    verified: bool | None = None  # by geometry; None if the preset has no such check
    outline: list[list[float]] | None = None  # the object's four corners there, in pixels
