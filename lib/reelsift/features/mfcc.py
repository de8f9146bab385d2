"""Mel-frequency cepstra, as VOICEBOX's `melcepst` makes them in mode `0dD`."""

import math
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
lazy from librosa.filters import mel  # `librosa.feature` would take longer still to import.
lazy from scipy.fft import dct

from reelsift.arrays import Array, Ragged
from reelsift.features.extractor import SoundExtractor
from reelsift.features.rows import as_row

COEFFICIENTS = 13  # c0 to c12
HOP = 0.01  # seconds
FLOOR = 1e-4  # A band's least magnitude: about the rounding noise of 16-bit sound.
REACH = 5  # frames on each side that the second derivative depends on

# To fit a byte, each kind of value is scaled by its usual spread. Only c0 is not centred on 0.
_GAINS = np.repeat([3, 16, 16, 64, 48, 192], [1, COEFFICIENTS - 1] * 3)
_ZEROS = np.array([160] + [128] * (3 * COEFFICIENTS - 1))


class Cepstra(SoundExtractor, frozen=True, tag="mfcc"):
    """13 coefficients and two derivatives, every 10 ms. Digital silence gives no descriptors."""

    def __post_init__(self) -> None:
        if not 4_000 <= self.sample_rate <= 192_000:
            raise ValueError("sample_rate must lie between 4,000 and 192,000")

    def extract(self, signal: Array, own: slice) -> Ragged:
        start, stop, _ = own.indices(len(signal))
        hop, size = round(HOP * self.sample_rate), _frame_size(self.sample_rate)
        centres = np.arange(start - min(start // hop, REACH) * hop, stop + REACH * hop, hop)
        centres = centres[centres < len(signal)]
        # Float files can hold anything.
        bounded = np.nan_to_num(signal).clip(-8, 8)
        frames = sliding_window_view(np.pad(bounded, size // 2), size)[centres]
        kept = (start <= centres) & (centres < stop) & frames.any(axis=1)
        values = with_derivatives(cepstra(frames, self.sample_rate))[kept]
        descriptors = np.rint(values * _GAINS + _ZEROS).clip(0, 255).astype(np.uint8)
        return as_row(np.zeros((len(values), 4)), descriptors, (1, 1))


def cepstra(frames: Array, sample_rate: int) -> Array:
    """(n, COEFFICIENTS): the cosine transform of each frame's log magnitudes in mel bands."""
    window, bands, cosines = _transforms(sample_rate)
    magnitudes = np.abs(np.fft.rfft(frames * window))
    return np.log(np.maximum(magnitudes @ bands.T, FLOOR)) @ cosines.T


def with_derivatives(values: Array) -> Array:
    """Append the slope over nine frames, and its central difference. End frames are repeated."""
    slopes = _slopes(values, REACH - 1)
    return np.hstack([values, slopes, _slopes(slopes, 1)])


def _slopes(values: Array, reach: int) -> Array:
    steps = np.arange(-reach, reach + 1)
    around = values.take(np.arange(len(values))[:, None] + steps, axis=0, mode="clip")
    return steps @ around / (steps @ steps)


def _frame_size(sample_rate: int) -> int:
    return 2 ** math.floor(math.log2(0.03 * sample_rate))


@cache
def _transforms(sample_rate: int) -> tuple[Array, Array, Array]:
    size, count = _frame_size(sample_rate), math.floor(3 * math.log(sample_rate))
    bands = mel(sr=sample_rate, n_fft=size, n_mels=count, htk=True, norm=None, dtype=np.float64)
    return np.hamming(size), bands, dct(np.eye(count), axis=0, norm="ortho")[:COEFFICIENTS]
