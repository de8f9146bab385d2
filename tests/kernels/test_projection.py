import numpy as np

from reelsift.kernels.projection import offset_signs, rotate


def test_signs_of_offsets_are_those_of_the_rotated_vectors():
    rng = np.random.default_rng(0)
    vectors, centres = rng.integers(0, 256, (2, 50, 128), np.uint8)
    vectors[0], centres[:2] = 255, [[0], [255]]
    chosen = np.vstack([[0, 1, 2], rng.integers(0, 50, (49, 3))]).astype(np.int32)
    beyond = rotate(vectors)[:, None] > rotate(centres)[chosen]
    expected = np.packbits(beyond.reshape(50, -1), axis=1, bitorder="little")
    np.testing.assert_array_equal(offset_signs(vectors, centres, chosen), expected)
