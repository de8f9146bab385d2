import cv2
import numpy as np
import pytest
from skimage.feature import local_binary_pattern

from reelsift.features.lbp import BinaryPatterns, pattern_codes
from tests.footage import photograph

GREY = cv2.cvtColor(photograph(), cv2.COLOR_RGB2GRAY)


@pytest.mark.parametrize(
    "grey", [GREY, GREY // 32 * 37, np.full((40, 70), 251, np.uint8), GREY[:1, :1], GREY[::9, :3]]
)
def test_gives_scikit_images_codes_even_where_neighbours_tie(grey):
    assert np.array_equal(pattern_codes(grey), local_binary_pattern(grey, 16, 2, "uniform"))


def test_counts_the_codes_of_each_whole_cell_inside_the_bars():
    inside = slice(200, 240), slice(100, 150)
    found = BinaryPatterns().extract(photograph(), inside).items
    codes = local_binary_pattern(GREY[inside], 16, 2, "uniform").astype(int)
    corners = [(x, y) for y in (0, 16) for x in (0, 16, 32)]
    counts = [np.bincount(codes[y : y + 16, x : x + 16].ravel(), None, 20) for x, y in corners]
    assert np.array_equal(found["descriptors"], counts)
    assert np.array_equal(found["keypoints"][:, :2], np.add(corners, (107.5, 207.5)))


def test_a_cell_of_one_code_does_not_wrap_round():
    black = np.zeros((16, 16, 3), np.uint8)
    assert BinaryPatterns().extract(black, np.s_[0:, 0:]).items["descriptors"][0, 16] == 255
