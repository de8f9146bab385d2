import json
from itertools import pairwise

import cv2
import numpy as np
import pytest

from reelsift import Collection, Example, InputError
from reelsift.media.reader import Reader
from reelsift.media.sampling import on_screen
from reelsift.media.sound import Sound

RATE = 8000


@pytest.fixture(scope="module")
def store(awkward, cli):
    cli(
        "ingest",
        awkward.folder / "media",
        "--store",
        awkward.folder / "store",
        "--preset",
        "tno-ins",
        "--preset",
        "instances",
        status=3,
    )
    return awkward.folder / "store"


def test_every_file_gets_its_outcome(awkward, store, cli):
    lines = cli("status", "--store", store, "--videos", "--format", "json").stdout.splitlines()
    videos = {video["video"].rpartition("/")[2]: video for video in map(json.loads, lines)}
    assert videos.keys() == awkward.media.keys()
    for name, expected in awkward.media.items():
        found = videos[name]
        allowed = {expected["status"], *(["ok"] if expected.get("may_pass_as_ok") else [])}
        assert found["status"] in allowed, name
        if expected["status"] == "refused":
            assert found["reason"].startswith(f"{expected['cause']}: "), name
            continue
        for field in ("width", "height", "has_audio"):
            assert found[field] == expected[field], name
        assert abs(found["duration"] - expected["duration"]) <= expected["duration_tolerance"], name
        assert found["shot_starts"][1:] == pytest.approx(
            expected["cuts"], abs=expected["tolerance"]
        ), name


def test_sound_keeps_time_with_the_picture(awkward):
    for name, expected in awkward.media.items():
        if not expected.get("has_audio"):
            continue
        with (awkward.folder / "media" / name).open("rb") as file, Reader(file) as reader:
            pieces = [each.samples for each in reader.read(0, [RATE]) if isinstance(each, Sound)]
        signal = np.concatenate(pieces)
        windows = signal[: len(signal) // 200 * 200].reshape(-1, 200)
        tones = np.exp(-2j * np.pi * np.outer(np.arange(200) / RATE, (440, 660, 990)))
        loud = np.flatnonzero(windows.std(axis=1) > 0.05)
        pitches = np.abs(windows[loud] @ tones).argmax(axis=1)
        changes = [
            at / 40 for at, (a, b) in zip(loud[1:], pairwise(pitches), strict=True) if a != b
        ]
        assert changes == pytest.approx(expected["tone_changes"], abs=expected["tolerance"]), name


@pytest.mark.parametrize(
    "name",
    [
        "phone_hdr_hlg.mov",
        "phone_rotated_90.mp4",
        "phone_rotated_180.mov",
        "download_vp9_426.webm",
        "camera_mjpeg.avi",
        "dvd_anamorphic.mpg",
    ],
)
def test_pictures_look_like_the_original(awkward, name):
    with (awkward.folder / "media" / name).open("rb") as file, Reader(file) as reader:
        picture = on_screen(reader.frames(), 3.0).picture
    original = Example.load(awkward.folder / "queries/query.png").picture
    a, b = (cv2.resize(each, (16, 9), interpolation=cv2.INTER_AREA) for each in (picture, original))
    assert np.abs(a.astype(int) - b).mean() < 4


@pytest.mark.parametrize("preset", ["tno-ins", "instances"])
def test_every_query_gets_its_outcome(awkward, store, preset):
    collection, folder = Collection(store), awkward.folder / "queries"
    pictured = {name for name, expected in awkward.media.items() if expected.get("has_video")}
    for name, expected in awkward.queries.items():
        paths = folder / expected["image"], expected["mask"] and folder / expected["mask"]
        if expected["status"] == "refused":
            words = {"empty_mask": "mask is empty", "mask_shape_mismatch": "does not match"}
            with pytest.raises(InputError, match=words[expected["cause"]]):
                Example.load(*paths)
            continue
        example = Example.load(*paths)
        assert example.mask.shape == (expected["height"], expected["width"]), name
        assert example.box == pytest.approx(expected["mask_box"], abs=2), name
        assert example.mask.mean() == pytest.approx(expected["mask_fraction"], abs=0.01), name
        hits = collection.search(example, preset=preset, top=len(pictured))
        assert {hit.video.rpartition("/")[2] for hit in hits} == pictured, name
        assert all(hit.shot.endswith("_2") for hit in hits), name
