import numpy as np
import pytest

from reelsift.features.mfcc import Cepstra, cepstra, with_derivatives

RATE = 16_000
TIMES = np.arange(3 * RATE) / RATE
NOISE = np.random.default_rng(0).normal(0, 0.02, len(TIMES))
CHIRP = (0.3 * np.sin(2 * np.pi * 600 * TIMES**2) + NOISE).astype(np.float32)


def describe(signal, own=slice(None)):
    return Cepstra().extract(signal, own).items["descriptors"]


def slow_cepstrum(frame):
    times, bins, bands = np.arange(256), np.arange(129), np.arange(29)
    windowed = frame * (0.54 - 0.46 * np.cos(2 * np.pi * times / 255))
    spectrum = np.abs(np.exp(-2j * np.pi * bins[:, None] * times / 256) @ windowed)
    edges = 700 * np.expm1(np.linspace(0, np.log1p(RATE / 2 / 700), 31))
    logs = [
        np.log(np.interp(bins * RATE / 256, edges[b:][:3], [0, 1, 0]) @ spectrum) for b in bands
    ]
    return [
        np.sqrt((2 if n else 1) / 29) * np.cos(np.pi * n * (bands + 0.5) / 29) @ logs
        for n in range(13)
    ]


def test_cepstra_follow_the_formula():
    frames = CHIRP[: 256 * 180].reshape(-1, 256)[::20]
    assert cepstra(frames, RATE) == pytest.approx(np.array([*map(slow_cepstrum, frames)]), abs=1e-6)


def test_derivatives_of_a_parabola():
    times = np.arange(20.0)
    values = with_derivatives(times[:, None] ** 2)
    assert values[4:-4, 1] == pytest.approx(2 * times[4:-4])
    assert values[5:-5, 2] == pytest.approx(2)
    assert values[0, 1] == pytest.approx((1 + 8 + 27 + 64) / 60)


def test_seconds_described_apart_join_up():
    pieces, context = [], round(Cepstra.CONTEXT * RATE)
    for start in range(0, len(CHIRP), RATE):
        lead = min(start, context)
        pieces.append(
            describe(CHIRP[start - lead : start + RATE + context], slice(lead, lead + RATE))
        )
    assert np.array_equal(np.vstack(pieces), describe(CHIRP))
    assert [len(piece) for piece in pieces] == [100] * 3


@pytest.mark.parametrize("gain", [0.01, 3])
def test_quiet_and_loud_sound_fit_in_bytes(gain):
    assert np.isin(describe(CHIRP * gain)[:, :39], (0, 255)).mean() < 0.002


def test_silence_and_garbage_give_nothing():
    assert not len(describe(np.zeros(RATE, np.float32)))
    assert not len(describe(np.full(RATE, np.nan, np.float32)))
