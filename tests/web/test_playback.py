import io

import av
import cv2
import numpy as np
import pytest

from reelsift.media.playback import SOUND_RATE, playable
from reelsift.media.reader import MediaError, Reader
from reelsift.media.sampling import on_screen
from tests.events import sound, write_clip
from tests.footage import scene, write_video


def transcoded(path, start, end):
    with path.open("rb") as file, Reader(file) as reader:
        return io.BytesIO(playable(reader, start, end))


def difference(picture, other):
    small = (cv2.resize(p, (32, 24), interpolation=cv2.INTER_AREA) for p in (picture, other))
    return cv2.absdiff(*small).mean()


def test_a_clip_has_just_its_own_frames_and_sound(tmp_path):
    frames = [scene(second, 128, 96) for second in range(4) for _ in range(12)]
    tones = np.concatenate([sound(0, hertz) for hertz in (300, 600, 1200, 2400)])
    content = transcoded(write_clip(tmp_path / "a.mkv", frames, tones), 2, 3)
    with av.open(content) as clip:
        assert [stream.cctx.codec.name for stream in clip.streams] == ["h264", "aac"]
        assert clip.duration / av.time_base == pytest.approx(1, abs=0.06)
        decoded = list(clip.decode())
    pictures = [f.to_ndarray(format="rgb24") for f in decoded if isinstance(f, av.VideoFrame)]
    assert len(pictures) >= 12
    assert max(difference(picture, frames[24]) for picture in pictures) < 5
    samples = np.hstack([f.to_ndarray()[0] for f in decoded if isinstance(f, av.AudioFrame)])
    pitch = abs(np.fft.rfft(samples, SOUND_RATE)).argmax()
    assert pitch == pytest.approx(1200, rel=0.06)


def test_a_held_frame_lasts_and_a_large_one_shrinks(tmp_path):
    pictures = [cv2.resize(scene(seed), (1920, 1082)) for seed in range(3)]
    path = write_video(tmp_path / "slides.mp4", pictures, times=[0, 10, 11])
    with av.open(transcoded(path, 4, 9)) as clip:
        assert clip.duration / av.time_base == pytest.approx(5, abs=0.1)
        first = next(clip.decode()).to_ndarray(format="rgb24")
    assert first.shape == (540, 960, 3)
    assert difference(first, pictures[0]) < 5
    with pytest.raises(MediaError, match="nothing to play"):
        transcoded(path, 20, 21)


def test_every_awkward_file_plays_what_its_frames_show(awkward):
    for name, expected in awkward.media.items():
        if expected["status"] == "refused":
            continue
        path, start = awkward.folder / "media" / name, expected["duration"] / 3
        with av.open(transcoded(path, start, start + 0.4)) as clip:
            kinds = bool(clip.streams.video), bool(clip.streams.audio)
            assert kinds == (bool(expected["width"]), expected["has_audio"]), name
            if clip.streams.video:
                first = next(clip.decode(video=0)).to_ndarray(format="rgb24")
                with path.open("rb") as file, Reader(file) as reader:
                    assert difference(first, on_screen(reader.frames(), start).picture) < 8, name
