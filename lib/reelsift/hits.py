"""What searching and detecting return."""

import os
import re
from dataclasses import dataclass


def timecode(seconds: float) -> str:
    minutes, milliseconds = divmod(round(1000 * seconds), 60_000)
    return f"{minutes // 60}:{minutes % 60:02d}:{milliseconds / 1000:06.3f}"


def seconds_of(text: str) -> float | None:
    """A time given as seconds or as [hours:]minutes:seconds; None if it is neither."""
    match = re.fullmatch(
        r"(?:(?:(\d+):)?(\d+):)?\+?((?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d\d?)?)", text
    )
    if not match:
        return None
    hours, minutes, seconds = (float(part.replace(",", ".")) for part in match.groups("0"))
    return 3600 * hours + 60 * minutes + seconds


@dataclass(frozen=True, slots=True)
class Moment:
    """A frame of a video, to search with or to mark."""

    video: str
    time: float  # seconds
    outline: list[list[float]] | None = None  # the object's corners there, in pixels

    def __post_init__(self) -> None:
        object.__setattr__(self, "video", os.fspath(self.video))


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


Mark = Hit | Moment


@dataclass(frozen=True, slots=True)
class Detection:
    query: str  # the event's or concept's label
    rank: int
    score: float  # from 0 to 1; a trained model's is a probability
    video: str
    shot: str  # or the clip's name, if the model ranks clips
    start: float  # of that shot, or of the part of the clip that gave the most evidence
    end: float
    time: float
    detected: bool  # The score is above the label's threshold.
