"""Labelled clips that differ only in motion or only in sound."""

from dataclasses import replace

import av
import numpy as np
import pytest

from tests.footage import scene

RATE, SOUND_RATE = 12, 16_000


def clip(seed, direction, seconds=1):
    """A patch moves over a still scene, both drawn by the seed."""
    background, patch, frames = scene(seed, 128, 96), scene(seed + 1000, 40, 40), []
    for step in range(RATE * seconds):
        shift = 3 * (step % RATE) - 16
        x, y = 44 + shift * direction[0], 28 + shift * direction[1]
        frames.append(background.copy())
        frames[-1][y : y + 40, x : x + 40] = patch
    return frames


def stripes(seed, axis):
    rng = np.random.default_rng(seed)
    waves = 100 * np.sin(np.indices((96, 128))[axis] * rng.uniform(0.3, 0.8))
    return np.uint8(0.4 * waves[..., None] + 40 + 0.65 * scene(seed, 128, 96))


def sound(seed, hertz, seconds=1):
    rng, time = np.random.default_rng(seed), np.arange(SOUND_RATE * seconds) / SOUND_RATE
    tone = np.sin(2 * np.pi * hertz * rng.uniform(0.95, 1.05) * time)
    return (0.3 * tone + rng.normal(0, 0.02, len(time))).astype(np.float32)


def write_clip(path, frames=(), samples=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as container:
        tracks = []
        if frames:
            stream = container.add_stream("libx264", RATE, {"preset": "veryfast", "g": "24"})
            stream.cctx.height, stream.cctx.width = frames[0].shape[:2]
            tracks.append((stream, [av.VideoFrame.from_ndarray(each, "rgb24") for each in frames]))
        if samples is not None:
            frame = av.AudioFrame.from_ndarray(samples[None], "fltp", "mono")
            frame.sample_rate, frame.pts = SOUND_RATE, 0
            tracks.append((container.add_stream("flac", SOUND_RATE, layout="mono"), [frame]))
        for stream, contents in tracks:
            for content in (*contents, None):
                container.mux(stream.encode(content))
    return path


# For each label, how the patch moves and the pitch of the sound.
KINDS = {
    "across": ((1, 0), 300),
    "down": ((0, 1), 300),
    "whistle": ((0, 0), 2500),
    "": ((0, 0), 300),
}


def write_events(folder, first_seed, count):
    """`count` clips of each kind, and their table. Every third moving clip has no sound track."""
    rows = ["clip,event"]
    for kind, (label, (direction, hertz)) in enumerate(KINDS.items()):
        for number in range(count):
            seed, name = first_seed + count * kind + number, f"{label or 'other'}{number}.mkv"
            is_silent = any(direction) and number % 3 == 2
            write_clip(
                folder / name, clip(seed, direction), None if is_silent else sound(seed, hertz)
            )
            rows.append(f"{name},{label}")
    (folder / "labels.csv").write_text("\n".join(rows))
    return folder / "labels.csv"


def nearly(detections):
    """Equals detections whose probabilities differ only as BLAS's rounding makes them."""
    return [replace(hit, score=pytest.approx(hit.score, rel=1e-7)) for hit in detections]
