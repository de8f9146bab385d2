"""The demo's videos: camera moves over the two photographs that scikit-learn ships."""

from collections.abc import Iterator
from importlib.metadata import distribution
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np
from PIL import Image

from reelsift.arrays import Array

CREDIT = "The photographs are by danielbuechele and vultilion on Flickr (CC BY 2.0)."
WIDTH, HEIGHT, RATE, SHOT_SECONDS = 480, 360, 12, 2
PAGODA = np.s_[50:300, 40:330]  # in china.jpg


class Move(NamedTuple):
    """A slow pan over a scene."""

    scene: str
    x: int
    y: int
    zoom: float
    degrees: float = 0


VIDEOS = {
    "palace": [
        Move("china", 500, 230, 2.2),
        Move("china", 215, 190, 1.3),
        Move("flower", 320, 210, 1.0),
        Move("china", 500, 350, 2.6),
    ],
    "garden": [
        Move("flower", 300, 230, 2.0, 30),
        Move("postcard", 320, 210, 0.95),
        Move("flower", 150, 320, 1.8),
        Move("china", 470, 130, 2.0),
    ],
    "souvenirs": [
        Move("mirrored", 400, 205, 1.1, 5),
        Move("flower", 420, 140, 1.7),
        Move("china", 330, 375, 3.6),
        Move("china", 195, 180, 1.9, -20),
    ],
}


def make_footage(folder: Path) -> tuple[Path, Path]:
    """Returns a folder of videos, four of whose twelve shots show a pagoda, and one of topics."""
    videos, topic = folder / "videos", folder / "topics" / "pagoda"
    scenes = _scenes()
    for path in (videos, topic):
        path.mkdir(parents=True, exist_ok=True)
    mask = np.zeros(scenes["china"].shape[:2], np.uint8)
    mask[PAGODA] = 255
    Image.fromarray(scenes["china"]).save(topic / "1.src.jpg")
    Image.fromarray(mask).save(topic / "1.mask.png")
    for name, moves in VIDEOS.items():
        with av.open(str(videos / f"{name}.mp4"), "w") as container:
            stream = container.add_stream("libx264", RATE, {"preset": "veryfast"})
            stream.cctx.width, stream.cctx.height = WIDTH, HEIGHT
            for picture in (each for move in moves for each in _film(scenes[move.scene], move)):
                container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
            container.mux(stream.encode())
    return videos, topic.parent


def _scenes() -> dict[str, Array]:
    images = Path(str(distribution("scikit-learn").locate_file("sklearn/datasets/images")))
    china, flower = (np.asarray(Image.open(images / f"{name}.jpg")) for name in ("china", "flower"))
    card = cv2.copyMakeBorder(china[PAGODA], *[10] * 4, cv2.BORDER_CONSTANT, value=(250, 250, 245))
    lying = np.array([[0.62, 0.2, 330], [-0.14, 0.58, 190]])
    postcard = cv2.warpAffine(
        card, lying, flower.shape[1::-1], flower.copy(), borderMode=cv2.BORDER_TRANSPARENT
    )
    return {"china": china, "flower": flower, "postcard": postcard, "mirrored": cv2.flip(china, 1)}


def _film(scene: Array, move: Move) -> Iterator[Array]:
    for step in range(RATE * SHOT_SECONDS):
        view = cv2.getRotationMatrix2D((move.x, move.y), move.degrees, move.zoom)
        view[:, 2] += WIDTH / 2 - move.x - step / 2, HEIGHT / 2 - move.y
        yield cv2.warpAffine(scene, view, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REFLECT)
