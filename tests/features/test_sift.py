import cv2
import numpy as np
import pytest
from scipy.spatial import KDTree

from reelsift.features.dense import grid_histograms
from reelsift.features.detectors import Grid
from reelsift.features.dog import find_extrema
from reelsift.features.scale_space import scale_space
from reelsift.features.sift import gradient_histograms, mirror, orient, to_bytes
from tests.footage import photograph, scene


def grey(picture):
    return cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)


def describe(space, keypoints):
    return to_bytes(gradient_histograms(space, keypoints))


def sift(picture):
    with scale_space(picture, doubled=True) as space:
        keypoints = orient(space, find_extrema(space, 0.04))
        return keypoints, describe(space, keypoints)


def as_places(keypoints):
    angle = np.radians(keypoints[:, 3])
    return np.column_stack([keypoints[:, :3], np.cos(angle), np.sin(angle)])


@pytest.mark.parametrize("picture", [photograph(), photograph("flower.jpg"), scene(1, 201, 77)])
def test_gives_opencvs_keypoints_and_descriptors(picture):
    theirs, expected = cv2.SIFT_create().detectAndCompute(grey(picture), None)
    theirs = np.array([(*point.pt, point.size, point.angle) for point in theirs])
    keypoints, descriptors = sift(grey(picture))
    gaps, twins = KDTree(as_places(keypoints)).query(as_places(theirs))
    same = gaps < 0.02
    assert same.mean() > 0.98
    assert len(keypoints) < 1.02 * len(theirs)
    errors = np.abs(descriptors[twins[same]] - expected[same]).max(axis=1)
    assert (errors <= 1).mean() > 0.99


def test_describes_a_grid_as_opencv_does():
    picture = grey(photograph())[:150, :200]
    grid = np.array([(x, y, 3, 0) for y in range(0, 150, 7) for x in range(0, 200, 7)], "f4")
    points = [cv2.KeyPoint(*map(float, point)) for point in grid]
    _, expected = cv2.SIFT_create().compute(picture, points)
    with scale_space(picture, doubled=False, largest=3) as space:
        assert np.abs(describe(space, grid) - expected).max() <= 1


@pytest.mark.parametrize("shape", [(1, 1), (2, 300), (300, 3), (6, 6), (64, 64)])
def test_flat_and_tiny_pictures_have_no_keypoints(shape):
    keypoints, descriptors = sift(np.full(shape, 90, np.uint8))
    assert keypoints.shape == (0, 4)
    assert descriptors.shape == (0, 128)


def test_the_picture_before_leaves_no_trace():
    first = sift(grey(scene(2, 150, 90)))
    sift(grey(photograph()))
    again = sift(grey(scene(2, 150, 90)))
    assert all(map(np.array_equal, first, again, strict=True))


@pytest.mark.parametrize("seed", range(8))
def test_the_fast_grid_equals_point_by_point(seed):
    rng = np.random.default_rng(seed)
    picture = scene(seed, *rng.integers(20, 150, 2).tolist())
    grid = Grid(int(rng.integers(1, 9)), tuple(rng.uniform(0.8, 7, 2).tolist()))
    with scale_space(grey(picture), bool(seed % 2), grid.largest) as space:
        keypoints = grid.find(space, picture, most=700)
        fast, slow = to_bytes(grid_histograms(space, keypoints)), describe(space, keypoints)
    assert np.abs(fast.astype(int) - slow).max() <= 1


def test_mirroring_features_equals_describing_the_mirror_image():
    picture = grey(scene(3, 129, 97))
    keypoints = np.array([(40, 30, 3, 25), (90, 60, 4, 200)], "f4")
    with scale_space(picture, doubled=False) as space:
        flipped, expected = mirror(keypoints, describe(space, keypoints), 129)
    with scale_space(picture[:, ::-1], doubled=False) as space:
        assert np.abs(describe(space, flipped).astype(int) - expected).max() <= 1
