"""The three families of extractor: of a picture, of a moment's motion, and of a second of sound.

Each returns one row, with the `width` and `height` that its `keypoints` (x, y, diameter, angle) are
measured in. `descriptors` are bytes, padded with zeros to a multiple of four.
"""

from typing import ClassVar

import numpy as np

from reelsift.arrays import Array, Ragged
from reelsift.settings import Choice, Count, Positive


class Extractor(Choice, frozen=True):
    def describe_noise(self) -> Ragged:
        """A row for a made-up input, which loads or compiles all that the extractor needs."""
        raise NotImplementedError


class PictureExtractor(Extractor, frozen=True):
    def extract(self, picture: Array, inside: tuple[slice, slice], zoom: float = 1) -> Ragged:
        """Describe the part of an RGB picture `inside` its black bars.

        Keypoints are in the whole picture's pixels. `zoom` asks for a closer look.
        """
        raise NotImplementedError

    def describe_noise(self) -> Ragged:
        return self.extract(_noise(64, 64, 3), (slice(0, 64), slice(0, 64)))


class MotionExtractor(Extractor, frozen=True):
    frames: Count = 25  # from each sampled moment on
    frame_rate: Positive = 25.0  # at which those are taken, whatever the video's own
    width: Count = 320  # Wider frames are shrunk to this.

    def extract(self, greys: Array) -> Ragged:
        """Describe (n, height, width) grey bytes. At a video's end, n can be as low as 1."""
        raise NotImplementedError

    def describe_noise(self) -> Ragged:
        return self.extract(_noise(self.frames, 64, 64))


class SoundExtractor(Extractor, frozen=True):
    CONTEXT: ClassVar[float] = 0.25  # seconds

    sample_rate: Count = 16_000

    def extract(self, signal: Array, own: slice) -> Ragged:
        """Describe `signal[own]`: a second or less of mono float32, with up to CONTEXT around."""
        raise NotImplementedError

    def describe_noise(self) -> Ragged:
        signal = _noise(self.sample_rate).astype(np.float32) / 255 - 0.5
        return self.extract(signal, slice(0, len(signal)))


def _noise(*shape: int) -> Array:
    return np.random.default_rng(0).integers(0, 256, shape, np.uint8)
