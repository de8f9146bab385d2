import numpy as np
import pytest

from reelsift.media.reader import Reader
from reelsift.media.sampling import GivenShots, showings
from tests.footage import scene, write_video


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_skipping_decodes_fewer_frames_and_gives_the_same_samples(tmp_path, seed, suffix):
    rng, wide = np.random.default_rng(seed), scene(seed, 400, 96)
    frames = [wide[:, x : x + 128].copy() for x in range(200)]
    path = write_video(tmp_path / f"pan{suffix}", frames, rate=25, preset="medium")
    edges = np.sort(rng.uniform(0, 8, 6)).tolist()

    def read(skips):
        sampler = GivenShots(1, edges[:-1], edges[1:])
        with path.open("rb") as file, Reader(file) as reader:
            shown = list(showings(reader.read(0, (), sampler.wants if skips else None), False))
            samples = [sample for each in shown for sample in sampler.feed(each, 8)]
            return len(shown), [(sample.time, sample.frame.picture.tobytes()) for sample in samples]

    (few, samples), (every, expected) = read(True), read(False)
    assert few < 0.9 * every
    assert samples == expected != []
