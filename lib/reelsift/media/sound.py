"""Decoded sound as one unbroken mono signal."""

from collections.abc import Iterator
from typing import NamedTuple

import av
import numpy as np

from reelsift.arrays import Array

LONGEST_DRIFT = 0.05  # seconds; a longer hole is filled with silence


class Sound(NamedTuple):
    time: float
    rate: int
    samples: Array  # mono float32; each piece begins where the last one ended


class Mixer:
    """Mixes down and resamples a track whose layout or rate may change on the way."""

    def __init__(self, rate: int, start: float) -> None:
        self._rate, self._position = rate, round(start * rate)
        self._format: tuple[str, str, int] | None = None

    def mix(self, raw: av.AudioFrame) -> Iterator[Sound]:
        found = raw.format.name, raw.layout.name, raw.sample_rate
        if found != self._format:
            self._format, self._resampler = found, av.AudioResampler("flt", "mono", self._rate)
        if raw.time is not None:
            if raw.time + raw.samples / raw.sample_rate < self._time - LONGEST_DRIFT:
                return
            while raw.time > self._time + LONGEST_DRIFT:
                hole = round(min(raw.time - self._time, 1) * self._rate)
                yield self._append(np.zeros(hole, np.float32))
        for piece in self._resampler.resample(raw):
            yield self._append(piece.to_ndarray()[0])

    @property
    def _time(self) -> float:
        return self._position / self._rate

    def _append(self, samples: Array) -> Sound:
        sound = Sound(self._time, self._rate, samples)
        self._position += len(samples)
        return sound
