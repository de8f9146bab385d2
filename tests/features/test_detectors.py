import cv2
import numpy as np
import pytest
from scipy.spatial import KDTree

from reelsift.features import detectors
from reelsift.features.colour import frame_histograms
from reelsift.features.local import LocalFeatures
from reelsift.kernels.nearest import nearest
from tests.footage import photograph, scene

SPARSE = [
    detectors.DifferenceOfGaussians(),
    detectors.DifferenceOfGaussians(coarse=True),
    detectors.HarrisLaplace(),
    detectors.Hessian(),
    detectors.StableRegions(),
]


def extract(picture, detector, **settings):
    whole = slice(0, picture.shape[0]), slice(0, picture.shape[1])
    return LocalFeatures((detector,), **settings).extract(picture, whole).items


@pytest.mark.parametrize("detector", SPARSE)
def test_features_survive_a_turn_and_a_zoom(detector):
    picture = photograph()[30:330, 40:340]
    move = cv2.getRotationMatrix2D((150, 150), 35, 1.3)
    before, after = (
        extract(picture, detector),
        extract(cv2.warpAffine(picture, move, (300, 300)), detector),
    )
    found = nearest(before["descriptors"], after["descriptors"], 2)
    strong = found.distances[:, 0] < 0.5 * found.distances[:, 1]
    expected = before["keypoints"][strong, :2] @ move[:, :2].T + move[:, 2]
    misses = np.linalg.norm(after["keypoints"][found.indices[strong, 0], :2] - expected, axis=1)
    assert (misses < 3).sum() > max(25, 0.8 * len(misses))


@pytest.mark.parametrize("detector", [*SPARSE, detectors.Grid(), detectors.BrightestOfGrid()])
@pytest.mark.parametrize("shape", [(1, 1), (2, 40), (40, 40)])
def test_flat_pictures_give_nothing(detector, shape):
    found = extract(np.full((*shape, 3), 99, np.uint8), detector, descriptor="colour-sift")
    assert found["descriptors"].shape == (0, 192)


def test_keypoints_of_a_shrunk_picture_are_in_its_own_pixels():
    picture = scene(0)
    large = cv2.resize(picture, None, fx=3, fy=3, interpolation=cv2.INTER_NEAREST)
    small, shrunk = extract(picture, SPARSE[0]), extract(large, SPARSE[0], longest_side=256)
    assert (
        KDTree(3 * small["keypoints"][:, :2] + 1).query(shrunk["keypoints"][:, :2])[0].max() < 0.01
    )


def test_the_brightest_pixel_of_each_square():
    picture = np.random.default_rng(0).integers(0, 256, (23, 30, 3), np.uint8)
    luminance = np.sqrt(picture.astype(float) ** 2 @ (0.241, 0.691, 0.068))
    x, y = detectors.BrightestOfGrid(7).places(picture)
    expected = [
        [luminance[i : i + 7, j : j + 7].max() for j in range(0, 22, 7)] for i in (0, 7, 14)
    ]
    assert (luminance[y, x] == expected).all()


def test_colour_sift_tells_apart_colours_of_equal_brightness():
    pattern = scene(1)[..., :1] > 128
    red, green = np.uint8([200, 78, 100]), np.uint8([43, 158, 100])
    shading = scene(2)[..., :1] // 8
    a, b = (
        extract(np.where(pattern, *pair) + shading, detectors.Grid(), descriptor="colour-sift")[
            "descriptors"
        ].astype(int)
        for pair in ((red, green), (green, red))
    )
    assert np.abs(a - b)[:, 128:].mean() > 5 * np.abs(a - b)[:, :128].mean()


def test_frame_histograms_count_each_channel():
    picture = scene(3)
    expected = [np.histogram(picture[..., c], 64, (0, 256))[0] / picture.size for c in range(3)]
    np.testing.assert_allclose(frame_histograms(picture)["rgb"], np.ravel(expected), rtol=1e-5)
