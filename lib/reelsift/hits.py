"""What searching and detecting return."""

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


@dataclass(frozen=True, slots=True)
class Detection:
    query: str  # the event's or concept's label
    rank: int
    score: float  # a probability; 0.5 is even odds
    video: str
    shot: str  # or the clip's name, if the model ranks clips
    start: float  # of that shot, or of the part of the clip that gave the most evidence
    end: float
    time: float
    detected: bool  # The score is above the label's threshold.
