"""Which frames to describe: those on screen at regular moments, and one of every shot.

A picture that is held over several moments of a shot is sampled once. Every choice depends only on
frames within a few seconds, so a video can be sampled in pieces.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import cv2

from reelsift.media.cuts import mark_cuts
from reelsift.media.frames import Frame

EARLY = 0.01  # A frame counts as on screen this many seconds ahead, for clocks that round.
STILL = 8  # levels of a colour; noise and compression stay below this
TAIL = 0.1  # Sound often outlasts the picture by this much, which earns no further sample.


class Showing(NamedTuple):
    frame: Frame
    start: float  # The frame is on screen for start <= moment < end.
    end: float
    is_cut: bool
    is_last: bool


def showings(frames: Iterable[Frame], find_cuts: bool) -> Iterator[Showing]:
    """Each frame with its time on screen. The first reaches back to 0."""
    marked = mark_cuts(frames) if find_cuts else ((frame, False) for frame in frames)
    held, start, was_cut = None, 0.0, False
    for frame, is_cut in marked:
        if held:
            end = max(frame.time - EARLY, start)
            yield Showing(held, start, end, was_cut, False)
            start = end
        held, was_cut = frame, is_cut
    if held:
        yield Showing(held, start, math.inf, was_cut, True)


def on_screen(frames: Iterable[Frame], time: float) -> Frame | None:
    return next((each.frame for each in showings(frames, False) if time < each.end), None)


class Sample(NamedTuple):
    time: float  # A moment inside the sample's shot, at which `frame` is on screen.
    frame: Frame
    shot: int  # differs from one shot to the next


def is_still(earlier: Sample, later: Sample) -> bool:
    """Whether nothing has changed in a shot, not even in a patch a 64th of the picture wide."""
    before, after = earlier.frame.patches, later.frame.patches
    return earlier.shot == later.shot and cv2.norm(before, after, cv2.NORM_INF) <= STILL


class DetectedShots:
    """Samples a video whose cuts are marked in its showings."""

    def __init__(self, rate: float, every_shot: bool = True) -> None:
        self._rate, self._every_shot = rate, every_shot
        self._unsampled: Frame | None = None  # The first frame of a shot that has no sample yet.
        self._shot = 0  # None has begun.

    def wants(self, start: float, end: float) -> bool:
        """Whether a moment falls between two times."""
        return math.ceil(start * self._rate) / self._rate < end

    def feed(self, showing: Showing, video_end: float) -> Iterator[Sample]:
        frame = showing.frame
        if (showing.is_cut and self._every_shot) or not self._shot:
            if self._unsampled:
                yield Sample(self._unsampled.time, self._unsampled, self._shot)
            self._unsampled, self._shot = frame, self._shot + 1
        if math.ceil(showing.start * self._rate) / self._rate < min(showing.end, video_end - TAIL):
            self._unsampled = None
            yield Sample(frame.time, frame, self._shot)
        if showing.is_last and self._unsampled:
            yield Sample(self._unsampled.time, self._unsampled, self._shot)


class GivenShots:
    """Samples the user's shots, which are in order and do not overlap."""

    def __init__(self, rate: float, starts: Sequence[float], ends: Sequence[float]) -> None:
        self._rate, self._starts, self._ends = rate, starts, ends

    def wants(self, start: float, end: float) -> bool:
        """Its middle may stand for a short shot, so all of one is wanted."""
        shots = range(bisect_right(self._ends, start), bisect_left(self._starts, end))
        return self._next_moment(start) < end or any(
            self._ends[shot] - self._starts[shot] < 1 / self._rate + 2 * EARLY for shot in shots
        )

    def feed(self, showing: Showing, video_end: float) -> Iterator[Sample]:
        until = video_end if showing.is_last else showing.end
        for shot in range(
            bisect_right(self._ends, showing.start), bisect_left(self._starts, until)
        ):
            # A moment at the very end of a shot might show the next one.
            start, end = self._starts[shot], min(self._ends[shot], video_end)
            safe_end = end - 2 * EARLY
            if self._next_moment(start) < safe_end:
                moment = self._next_moment(max(start, showing.start))
                if moment < min(until, safe_end):
                    yield Sample(moment, showing.frame, shot)
            elif showing.start <= (middle := (start + end) / 2) < until:
                yield Sample(middle, showing.frame, shot)

    def _next_moment(self, time: float) -> float:
        return max(math.ceil(time * self._rate - 1e-9) / self._rate, time)
