"""Stretches of picture and of sound, for features that need more than an instant."""

import math
from collections import deque
from collections.abc import Iterator

import numpy as np

from reelsift.arrays import Array
from reelsift.media.sampling import Showing
from reelsift.media.sound import Sound


class MotionWindows:
    """Gathers the grey pictures on screen at a fixed rate from given moments on."""

    def __init__(self, frames: int, frame_rate: float, width: int) -> None:
        self._frames, self._frame_rate, self._width = frames, frame_rate, width
        self._open: deque[tuple[float, list[Array]]] = deque()

    def open(self, time: float) -> None:
        self._open.append((time, []))

    def feed(self, showing: Showing) -> Iterator[tuple[float, Array]]:
        """The windows that this frame completes. A cut, or the video's end, closes one early."""
        while self._open and showing.is_cut and self._open[0][1]:
            yield self._close()
        until = showing.frame.time + 1 / self._frame_rate if showing.is_last else showing.end
        for time, greys in self._open:
            due = min(max(math.ceil((until - time) * self._frame_rate), 1), self._frames)
            if due > len(greys):
                greys += [self._grey(showing, greys)] * (due - len(greys))
        while self._open and (showing.is_last or len(self._open[0][1]) == self._frames):
            yield self._close()

    def _close(self) -> tuple[float, Array]:
        time, greys = self._open.popleft()
        return time, np.stack(greys)

    def _grey(self, showing: Showing, earlier: list[Array]) -> Array:
        width, height = showing.frame.size
        zoom = min(self._width / width, 1)
        size = (
            earlier[0].shape[::-1] if earlier else (round(width * zoom), math.ceil(height * zoom))
        )
        return showing.frame.grey(*size)


class SoundSeconds:
    """Cuts an unbroken signal into whole seconds, each with some context on both sides."""

    def __init__(self, rate: int, context: float) -> None:
        self._rate, self._context = rate, round(context * rate)
        self._pieces: list[Array] = []
        self._first = self._end = self._next = 0  # in samples: what is held, and the next second

    def feed(self, sound: Sound) -> Iterator[tuple[float, Array, slice]]:
        """(time, signal, the second's own part of it) for each second that is now complete."""
        if not self._pieces:
            self._first = self._end = round(sound.time * self._rate)
            self._next = -(-self._first // self._rate) * self._rate
        self._pieces.append(sound.samples)
        self._end += len(sound.samples)
        while self._end >= self._next + self._rate + self._context:
            yield self._cut()

    def finish(self) -> Iterator[tuple[float, Array, slice]]:
        while self._end > self._next:
            yield self._cut()

    def _cut(self) -> tuple[float, Array, slice]:
        held, time = np.concatenate(self._pieces), self._next / self._rate
        start = self._next - self._first
        before = min(self._context, start)
        signal = held[start - before : start + self._rate + self._context]
        self._next += self._rate
        dropped = min(start + self._rate - self._context, len(held))
        self._pieces, self._first = [held[dropped:]], self._first + dropped
        return time, signal, slice(before, min(before + self._rate, len(signal)))
