"""Vectors of locally aggregated descriptors (Jégou et al. 2010)."""

import numpy as np

from reelsift.arrays import Array, Ragged, read_only
from reelsift.codebooks.tree import VocabularyTree
from reelsift.encoding.tiling import Tiled, places
from reelsift.kernels import kernel
from reelsift.settings import Share

MOMENTS = 3


class Vlad(Tiled, frozen=True, tag="vlad"):
    """A row is (tiles, words, values + MOMENTS): how each word's vectors differ from it, and where.

    Residuals count at unit length (Delhumeau et al. 2013), so that outliers do not dominate.
    Moments of place (Krapac et al. 2011) tell about as much as tiles do, in far fewer values.
    """

    layout: Share = 0.15  # The moments' share of a normalised row's squared length.

    def sums(self, features: Ragged, vectors: Array, tree: VocabularyTree) -> Array:
        centres = tree.levels[-1]
        shape = self.tile_count, len(centres), centres.shape[1] + MOMENTS
        sums = np.zeros((len(features), *shape), np.float32)
        slots = features.owners, self.tiles(features), tree.assign(vectors)
        _add(*map(read_only, (vectors, centres, _moments(features), *slots)), sums)
        return sums.reshape(len(features), np.prod(shape))

    def normalise(self, sums: Array, words: int) -> Array:
        """Signed roots, which damp bursts of like descriptors, and then unit length."""
        roots = np.sqrt(np.abs(sums), dtype=np.float32, order="C")
        np.copysign(roots, sums, out=roots)
        slots = self.tile_count * words
        blocks = roots.reshape(len(sums), slots, sums.shape[1] // slots)
        _scale(blocks[..., :-MOMENTS], 1 - self.layout)
        _scale(blocks[..., -MOMENTS:], self.layout)
        return roots


def _moments(features: Ragged) -> Array:
    """Each keypoint's height and spread, against an even scatter. Left and right are alike."""
    offsets = places(features) - 0.5
    return np.column_stack([offsets[:, 0], offsets**2 - 1 / 12]).astype(np.float32)


def _scale(blocks: Array, squared_length: float) -> None:
    squares = np.square(blocks).sum(axis=(1, 2), keepdims=True)
    blocks *= np.sqrt(squared_length / np.where(squares > 0, squares, 1))


@kernel
def _add(
    vectors: Array,
    centres: Array,
    moments: Array,
    frames: Array,
    tiles: Array,
    words: Array,
    sums: Array,
) -> None:
    size = vectors.shape[1]
    residual = np.empty(size, np.int32)
    for row, word in enumerate(words):
        squares = 0
        for at in range(size):
            residual[at] = np.int32(vectors[row, at]) - np.int32(centres[word, at])
            squares += residual[at] * residual[at]
        gain = np.float32(1 / np.sqrt(max(squares, 1)))
        for tile in tiles[row]:
            total = sums[frames[row], tile, word]
            for at in range(size):
                total[at] += np.float32(residual[at]) * gain
            for at in range(MOMENTS):
                total[size + at] += moments[row, at]
