import cv2
import numpy as np
import pytest

from reelsift.features.cuboids import describe, mirror_order, tile_histograms
from reelsift.features.dense_motion import DenseMotion
from reelsift.features.flow import optical_flow, without_camera
from reelsift.features.stip import SpaceTimePoints


def texture(seed, height, width):
    blurred = cv2.GaussianBlur(np.random.default_rng(seed).random((height, width)), (0, 0), 1.5)
    return cv2.normalize(blurred, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)


def film(pan, fall=None, frames=7):
    """A background that the camera pans over, and on it a square that falls from (60, 30)."""
    greys = np.array([texture(0, 120, 200)[:, pan * t :][:, :160] for t in range(frames)])
    for t, grey in enumerate(greys if fall else []):
        grey[30 + fall * t :, 60 - pan * t :][:40, :40] = texture(1, 40, 40)
    return greys


def flow_energy(found):
    """How a HOF descriptor's weight divides over its nine bins."""
    histograms = found.items["descriptors"][:, :162].reshape(-1, 9)
    energy = np.square(histograms, dtype=float).sum(axis=0)
    return energy / energy.sum()


def test_flow_finds_a_pan():
    assert np.median(optical_flow(film(2)), axis=(0, 1, 2)) == pytest.approx((-2, 0), abs=0.05)


def test_a_zoom_and_roll_are_removed_and_the_actor_stays():
    y, x = np.indices((90, 160))
    camera = np.dstack([0.02 * x - 0.01 * y + 1, 0.01 * x + 0.02 * y - 3])
    actor = np.zeros_like(camera)
    actor[10:60, 20:80] = 3, -2
    left = without_camera((camera + actor)[None].astype(np.float32))
    assert np.abs(left - actor).max() < 0.02


def test_cells_hold_the_roots_of_interpolated_histograms():
    flow = np.random.default_rng(0).normal(0, 0.5, (4, 24, 28, 2)).astype(np.float32)
    (tiles,) = tile_histograms("hof", None, flow, 8, 4)
    found = describe(tiles, np.array([[[0, 4], [1, 5], [3, 9]]]), (2, 2, 3))
    vectors = flow[..., 0] + 1j * flow[..., 1]
    apart = np.abs(np.angle(vectors[..., None] / np.exp(2j * np.pi * np.arange(8) / 8)))
    speeds = np.abs(vectors)[..., None]
    votes = speeds * (1 - apart / (np.pi / 4)).clip(0) * (speeds >= 0.25)
    votes = np.concatenate([votes, 0.25 * (speeds < 0.25)], axis=-1)
    cells = [
        votes[t : t + 2, y : y + 8, x : x + 8].sum(axis=(0, 1, 2))
        for t in (0, 2)
        for y in (4, 12)
        for x in (12, 20, 28)  # The last lies outside.
    ]
    assert found[0] == pytest.approx(255 * np.sqrt(np.ravel(cells) / np.sum(cells)), abs=0.7)


def test_gradients_and_motion_boundaries_point_up_the_slope():
    y, x = np.indices((1, 8, 8), np.float32)[1:]
    (hog,) = tile_histograms("hog", (10 * y).astype(np.uint8), y, 4, 8)
    across, down = tile_histograms("mbh", None, np.stack([-x, -y], axis=-1), 4, 8)
    assert [tiles.argmax() for tiles in (hog, across, down)] == [1, 2, 3]


@pytest.mark.parametrize("part", ["hog", "hof", "mbh"])
def test_reordering_gives_the_descriptor_of_the_mirror_image(part):
    def whole(greys, flow):
        box, fields = np.array([[[0, 2], [0, 6], [0, 6]]]), tile_histograms(part, greys, flow, 8, 4)
        return np.ravel([describe(tiles, box, (2, 2, 3)) for tiles in fields]).astype(int)

    greys = film(1)[:2, :24, :24]
    flow = np.random.default_rng(0).normal(0, 1, (2, 24, 24, 2)).astype(np.float32)
    expected = whole(greys[..., ::-1], flow[:, :, ::-1] * np.float32([-1, 1]))
    assert whole(greys, flow)[mirror_order(part, 8, (2, 2, 3))] == pytest.approx(expected, abs=1)


@pytest.mark.parametrize(("rightwards", "direction"), [(True, 0), (False, 4)])
def test_a_move_to_the_left_can_be_told_as_one_to_the_right(rightwards, direction):
    leftwards = np.rot90(film(0, fall=2), -1, axes=(1, 2))
    found = DenseMotion(parts=("hof",), most=10, rightwards=rightwards).extract(leftwards)
    assert flow_energy(found).argmax() == direction


@pytest.mark.parametrize("pan", [0, 2])
def test_dense_motion_sees_the_fall_whatever_the_camera_does(pan):
    found = DenseMotion(parts=("hof",), most=10).extract(film(pan, fall=2))
    assert np.abs(found.items["keypoints"][:, :2] - (80 - 3 * pan, 56)).max() <= 20
    assert flow_energy(found)[2] > 0.8


def test_a_pan_alone_is_hardly_motion():
    assert DenseMotion().extract(film(2)).counts < DenseMotion().extract(film(2, 2)).counts / 3


def test_the_strongest_space_time_point_is_where_a_ball_bounces():
    greys = np.zeros((25, 120, 160), np.uint8)
    for t, grey in enumerate(greys):
        cv2.circle(grey, (100, 80 - 3 * abs(t - 14)), 6, 255, -1)
    frame, y, x, *_ = SpaceTimePoints().points(greys)[0]
    assert abs(frame - 14) <= 1
    assert np.hypot(x - 100, y - 80) < 10


def test_a_still_scene_has_no_space_time_points():
    assert SpaceTimePoints().extract(film(0, frames=25)).counts == 0
