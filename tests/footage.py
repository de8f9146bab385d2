"""Pictures and videos for tests, made from seeds and from scikit-learn's two photographs."""

from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from PIL import Image
from sklearn.datasets import load_sample_image

SHARED = Path(__file__).parents[2] / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared is absent")


def photograph(name="china.jpg"):
    return np.array(load_sample_image(name))


def scene(seed, width=256, height=192):
    """A cluttered RGB picture that shares nothing with another seed's."""
    rng = np.random.default_rng(seed)
    wash = rng.integers(40, 216, (3, 4, 3), np.uint8)
    picture = cv2.resize(wash, (width, height), interpolation=cv2.INTER_CUBIC)
    for _ in range(width * height // 500):
        corners = rng.integers(-14, 15, (5, 2)) + rng.integers(0, (width, height))
        cv2.fillPoly(picture, [corners], rng.integers(30, 256, 3).tolist(), cv2.LINE_AA)
    return picture


def paste(picture, patch, left, top):
    picture = picture.copy()
    picture[top : top + patch.shape[0], left : left + patch.shape[1]] = patch
    return picture


def write_video(path, frames, rate=10, times=None, **options):
    """Encode RGB frames as H.264, at a steady rate or at the given seconds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as container:
        settings = {"preset": "veryfast", "crf": "18", "g": "25"} | options
        stream = container.add_stream("libx264", rate=rate, options=settings)
        stream.cctx.height, stream.cctx.width = frames[0].shape[:2]
        stream.cctx.time_base = Fraction(1, 1000)
        for index, picture in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(picture, "rgb24")
            frame.pts = round(1000 * (times[index] if times else index / rate))
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def write_shots(path, pictures, seconds=1, rate=10):
    """A video of still shots."""
    return write_video(path, [p for p in pictures for _ in range(round(seconds * rate))], rate)


def write_image(path, picture):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(picture).save(path)
    return path
