"""Hard cuts: frames that differ from the last far more than their neighbours do.

Each decision looks only NEARBY seconds either way, so a video can be scanned in pieces.
"""

from collections import deque
from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from reelsift.media.frames import Frame

NEARBY = 0.45  # seconds
MOST_NEIGHBOURS = 9  # frames on each side
LEAST_CHANGE = 6.0  # mean grey levels
PROMINENCE = 3.0  # How many times the motion nearby a cut must be.
MOST_LIKENESS = 0.9  # Frames that correlate better differ only in light, as in a flash.


def mark_cuts(frames: Iterable[Frame]) -> Iterator[tuple[Frame, bool]]:
    """Each frame, and whether a new shot begins with it."""
    ahead: deque[tuple[Frame, bool]] = deque()  # with whether it is a candidate
    changes: deque[tuple[float, float]] = deque(maxlen=2 * MOST_NEIGHBOURS + 1)
    last = None

    def decide() -> tuple[Frame, bool]:
        frame, is_candidate = ahead.popleft()
        return frame, is_candidate and _stands_out(list(changes), len(changes) - 1 - len(ahead))

    for frame in frames:
        change = _change(last, frame) if last else 0.0
        changes.append((frame.time, change))
        ahead.append((frame, change > LEAST_CHANGE and _likeness(last, frame) < MOST_LIKENESS))
        last = frame
        if len(ahead) > MOST_NEIGHBOURS:
            yield decide()
    while ahead:
        yield decide()


def _change(before: Frame, after: Frame) -> float:
    return cv2.norm(before.thumbnail, after.thumbnail, cv2.NORM_L1) / after.thumbnail.size


def _likeness(before: Frame | None, after: Frame) -> float:
    assert before
    a, b = (frame.thumbnail.ravel() - frame.thumbnail.mean() for frame in (before, after))
    return float(a @ b / (np.sqrt((a @ a) * (b @ b)) + 1))


def _stands_out(changes: list[tuple[float, float]], at: int) -> bool:
    time, change = changes[at]
    window = changes[max(at - MOST_NEIGHBOURS, 0) : at] + changes[at + 1 :]
    nearby = sorted(other for when, other in window if abs(when - time) <= NEARBY)
    # The largest two may be cuts themselves, around very short shots.
    motion = nearby[max(len(nearby) - 3, (len(nearby) - 1) // 2)] if nearby else 0.0
    return change > PROMINENCE * motion
