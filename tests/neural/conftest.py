from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from skimage import data

from reelsift import Collection
from tests.events import sound, write_clip
from tests.footage import photograph, write_shots


@pytest.fixture(scope="session")
def pictures():
    found = {"cat": data.chelsea(), "coffee": data.coffee(), "astronaut": data.astronaut()}
    found |= {"rocket": data.rocket(), "pagoda": photograph(), "flower": photograph("flower.jpg")}
    return {name: cv2.resize(picture, (320, 240)) for name, picture in found.items()}


@pytest.fixture(scope="session")
def films(pictures, tmp_path_factory):
    """A store that had `instances` first. Each shot is a photograph, held for four seconds."""
    pytest.importorskip("transformers")
    folder = tmp_path_factory.mktemp("films")
    contents = {
        "home": ["cat", "coffee"],
        "pet": ["cat"],
        "space": ["astronaut", "rocket"],
        "garden": ["pagoda", "flower"],
    }
    for name, shown in contents.items():
        write_shots(folder / f"videos/{name}.mp4", [pictures[each] for each in shown], 4, rate=5)
    side_by_side = np.hstack([pictures["flower"], pictures["rocket"]])
    write_shots(folder / "videos/both.mp4", [side_by_side], 4, rate=5)
    write_clip(folder / "videos/radio.mka", samples=sound(0, 300))
    collection = Collection(folder / "store")
    collection.ingest(folder / "videos")
    before = collection._published()
    collection.ingest(folder / "videos", "neural")
    return SimpleNamespace(collection=collection, store=folder / "store", before=before)
