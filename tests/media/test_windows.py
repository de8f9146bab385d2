from itertools import pairwise

import numpy as np
import pytest

from reelsift.media.reader import Reader
from reelsift.media.sampling import showings
from reelsift.media.sound import Sound
from reelsift.media.windows import MotionWindows, SoundSeconds
from tests.footage import scene, write_video


@pytest.mark.parametrize("seed", range(10))
def test_seconds_of_sound_do_not_depend_on_the_pieces(seed):
    rng, rate = np.random.default_rng(seed), 100
    first, signal = 100 * rng.integers(3), np.arange(rng.integers(1, 900), dtype=np.float32)
    edges = np.unique([0, *rng.integers(0, len(signal), 12), len(signal)])
    seconds, found = SoundSeconds(rate, 0.25), []
    for start, end in pairwise(edges):
        found += seconds.feed(Sound((first + start) / rate, rate, signal[start:end]))
    found += seconds.finish()
    assert [time for time, _, _ in found] == [
        (first + at) / rate for at in range(0, len(signal), rate)
    ]
    for at, (_, around, own) in zip(range(0, len(signal), rate), found, strict=True):
        assert (around[own] == signal[at : at + rate]).all()
        assert (around == signal[max(at - 25, 0) : at + rate + 25]).all()


def test_motion_is_taken_at_its_own_rate_and_stops_at_a_cut(tmp_path):
    frames = [scene(0) // 4 + 2 * at for at in range(30)] + [scene(1)] * 20
    windows, found = MotionWindows(frames=5, frame_rate=5, width=128), []
    with (
        write_video(tmp_path / "a.mp4", frames, rate=20).open("rb") as file,
        Reader(file) as reader,
    ):
        for showing in showings(reader.frames(), find_cuts=True):
            if showing.frame.time in (0, 1, 2):
                windows.open(showing.frame.time)
            found += windows.feed(showing)
    assert [(time, greys.shape) for time, greys in found] == [
        (0, (5, 96, 128)),
        (1, (3, 96, 128)),
        (2, (4, 96, 128)),
    ]
    assert np.diff(found[0][1].mean(axis=(1, 2))) == pytest.approx([8] * 4, abs=1)
