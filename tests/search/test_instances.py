import cv2
import numpy as np
import pytest

from reelsift import Collection, Example
from tests.footage import SHARED, needs_shared, paste, photograph, scene, write_shots, write_video

BADGE = scene(100, 110, 100)
TILT = np.array([[0.9, 0.3, 60], [-0.25, 1.0, 60]])


def example(picture):
    return Example("example", picture, np.ones(picture.shape[:2], bool))


def ingested(folder):
    collection = Collection(folder / "store")
    collection.ingest(folder / "videos")
    return collection


@pytest.fixture(scope="module")
def collection(tmp_path_factory):
    folder, shots = tmp_path_factory.mktemp("instances"), [scene(seed) for seed in range(40)]
    cv2.warpAffine(BADGE, TILT, (256, 192), shots[4], borderMode=cv2.BORDER_TRANSPARENT)
    shots[9] = paste(shots[9], BADGE[:, ::-1], 100, 30)
    write_shots(folder / "videos/v.mp4", shots, rate=4)
    return ingested(folder)


def test_tilted_and_mirrored_copies_are_verified_and_outlined(collection):
    hits = collection.search(example(BADGE))
    assert (
        {hit.shot for hit in hits[:2]}
        == {hit.shot for hit in hits if hit.verified}
        == {"v_5", "v_10"}
    )
    outlines = {hit.shot: hit.outline for hit in hits}
    corners = np.array([(0, 0), (110, 0), (110, 100), (0, 100)])
    np.testing.assert_allclose(outlines["v_5"], corners @ TILT[:, :2].T + TILT[:, 2], atol=4)
    np.testing.assert_allclose(outlines["v_10"], corners * (-1, 1) + (210, 30), atol=4)


def test_it_says_when_nothing_convinces(collection, caplog):
    assert not any(hit.verified for hit in collection.search(example(photograph())))
    assert "nothing convincing" in caplog.text


@pytest.mark.parametrize("seed", [0, 17, 33])
def test_a_lone_relevant_shot_comes_first(collection, seed):
    hits = collection.search(example(scene(seed)[40:160, 60:200].copy()))
    assert hits[0].shot == f"v_{seed + 1}"
    assert [hit.verified for hit in hits[:2]] == [True, False]


def test_a_small_object_in_a_large_photograph_is_looked_at_closely(collection):
    picture = paste(scene(200, 3000, 2000), BADGE, 1500, 700)
    mask = paste(np.zeros((2000, 3000), bool), np.ones((100, 110), bool), 1500, 700)
    hits = collection.search(Example("large", picture, mask))
    assert {hit.shot for hit in hits[:2] if hit.verified} == {"v_5", "v_10"}


def test_a_long_still_shot_does_not_hide_a_short_one(tmp_path):
    write_video(tmp_path / "videos/long.mp4", [paste(scene(0), BADGE, 9, 9)] * 90, rate=1)
    small = cv2.resize(BADGE, None, fx=0.8, fy=0.8, interpolation=cv2.INTER_AREA)
    write_shots(
        tmp_path / "videos/short.mp4", [*map(scene, range(1, 9)), paste(scene(9), small, 70, 50)]
    )
    hits = ingested(tmp_path).search(example(BADGE))
    assert {hit.shot for hit in hits[:2] if hit.verified} == {"long_1", "short_9"}


def test_a_title_card_in_every_episode_is_found_in_all(tmp_path):
    write_shots(
        tmp_path / "videos/v.mp4",
        [each for n in range(60) for each in (scene(n + 1), scene(0))],
        rate=2,
    )
    hits = ingested(tmp_path).search(example(scene(0)))
    assert {hit.shot for hit in hits[:60] if hit.verified} == {f"v_{2 * n + 2}" for n in range(60)}


@needs_shared
@pytest.mark.parametrize(("preset", "least"), [("instances", 0.85), ("tno-ins", 0.678)])
def test_accuracy_on_real_photographs(tmp_path, cli, preset, least):
    data, store = SHARED / "data/instances/products", tmp_path / "store"
    cli(
        "ingest",
        data / "videos",
        "--store",
        store,
        "--shots",
        data / "shots.csv",
        "--preset",
        preset,
    )
    run = cli("search", "--store", store, "--topics", data / "topics", "--format", "trec").stdout
    (tmp_path / "run").write_text(run)
    assert float(cli("eval", tmp_path / "run", data / "qrels.txt").stdout.split()[-1]) >= least
