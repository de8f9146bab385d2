from types import SimpleNamespace

import av
import numpy as np
import pytest

from reelsift.media.borders import content_box
from reelsift.media.reader import Reader
from reelsift.media.sampling import DetectedShots, GivenShots, showings
from tests.footage import paste, scene, write_shots, write_video


def scan(path):
    """Cuts, the times of samples at one a second, and the duration."""
    sampler, cuts, times = DetectedShots(1), [], []
    with path.open("rb") as file, Reader(file) as reader:
        for showing in showings(reader.frames(), find_cuts=True):
            cuts += [showing.frame.time] * showing.is_cut
            times += [sample.time for sample in sampler.feed(showing, reader.end)]
        assert not reader.damage
        return cuts, times, reader.end


def test_a_shot_of_one_frame_is_found_and_sampled(tmp_path):
    frames = [scene(0)] * 31 + [scene(1)] + [scene(2)] * 30
    cuts, times, _ = scan(write_video(tmp_path / "a.mp4", frames, rate=25))
    assert cuts == pytest.approx([1.24, 1.28])
    assert times == pytest.approx([0, 1, 1.24, 2])


def test_a_fast_pan_a_flash_and_repeated_frames_are_no_cuts(tmp_path):
    wide = scene(0, 1200)
    frames = [wide[:, 8 * (at - at % 3) :][:, :256].copy() for at in range(60)]
    frames += [frames[-1]] * 15 + [frames[-1] // 2 + 125] + [frames[-1]] * 15
    assert scan(write_video(tmp_path / "a.mp4", frames, rate=25))[0] == []


def test_a_picture_is_held_across_a_gap(tmp_path):
    frames, times = [scene(0), scene(1), scene(2), scene(2)], [0, 0.5, 9, 9.5]
    path = write_video(tmp_path / "a.mkv", frames, times=times)
    assert scan(path)[:2] == ([0.5, 9], [0, 0.5, 9])
    with path.open("rb") as file, Reader(file) as reader:
        sampler = GivenShots(1, [4.2], [4.4])
        samples = [s for each in showings(reader.frames(), False) for s in sampler.feed(each, 10)]
    assert [(sample.time, sample.frame.time) for sample in samples] == [(pytest.approx(4.3), 0.5)]


@pytest.mark.parametrize("restart", [0, 5000])
def test_a_clock_that_restarts_runs_on(tmp_path, restart):
    pieces = []
    for number, start in enumerate((0, restart)):
        frames = [scene(2 * number + at // 20) for at in range(40)]
        path = write_video(
            tmp_path / "piece.ts", frames, times=[1 + start + at / 10 for at in range(40)]
        )
        pieces.append(path.read_bytes())
    (tmp_path / "joined.ts").write_bytes(b"".join(pieces))
    cuts, _, duration = scan(tmp_path / "joined.ts")
    assert cuts == pytest.approx([2, 4, 6], abs=0.15)
    assert duration == pytest.approx(8, abs=0.2)


def test_a_recording_that_goes_on_in_other_streams_is_not_called_whole(tmp_path):
    head = write_shots(tmp_path / "a.ts", [scene(0)] * 30).read_bytes()
    tail, options = (
        write_shots(tmp_path / "b.ts", list(map(scene, range(40)))),
        {"mpegts_start_pid": "500"},
    )
    with av.open(tail) as source, av.open(tmp_path / "c.ts", "w", options=options) as moved:
        stream = moved.add_stream_from_template(source.streams[0])
        for packet in (packet for packet in source.demux() if packet.size):
            packet.stream = stream
            moved.mux(packet)
    (tmp_path / "joined.ts").write_bytes(head + (tmp_path / "c.ts").read_bytes())
    with (tmp_path / "joined.ts").open("rb") as file, Reader(file) as reader:
        assert len(list(reader.frames())) == 300
        assert "streams stop" in reader.damage


@pytest.mark.parametrize("seed", range(40))
def test_every_given_shot_gets_the_pictures_on_screen_inside_it(seed):
    rng = np.random.default_rng(seed)
    times = np.cumsum(rng.choice([0.04, 0.04, 0.5, 3], 60))
    edges = np.cumsum(rng.choice([0.005, 0.04, 0.7, 4], 24))
    starts, ends = edges[:-1].tolist(), edges[1:].tolist()
    sampler, frames = (
        GivenShots(rng.choice([0.25, 1, 3]), starts, ends),
        [SimpleNamespace(time=t) for t in times],
    )
    end = max(times[-1], edges[-1]) + 1
    samples = [sample for each in showings(frames, False) for sample in sampler.feed(each, end)]
    shots = np.searchsorted(edges, [sample.time for sample in samples], "right") - 1
    assert set(shots) == set(range(len(starts)))
    assert len({(shot, s.frame.time) for shot, s in zip(shots, samples, strict=True)}) == len(
        samples
    )
    for sample in samples:
        showing = max(np.searchsorted(times - 0.01, sample.time, "right") - 1, 0)
        assert sample.frame.time == times[showing]


def test_bars_are_cut_off_and_a_black_frame_is_left_alone(tmp_path):
    boxed = paste(np.zeros((192, 256, 3), np.uint8), scene(0, 200, 100), 20, 46)
    with write_shots(tmp_path / "a.mp4", [boxed]).open("rb") as file, Reader(file) as reader:
        rows, columns = content_box(next(reader.frames()).picture)
    assert 46 <= rows.start < 50 < 142 < rows.stop <= 146
    assert 20 <= columns.start < 24 < 216 < columns.stop <= 220
    assert content_box(0 * boxed) == (slice(0, 192), slice(0, 256))
