"""Vectors of locally aggregated descriptors (Jégou et al. 2010)."""

import numpy as np

from reelsift.arrays import Array, Ragged, read_only
from reelsift.codebooks.tree import VocabularyTree
from reelsift.encoding.tiling import Tiled
from reelsift.kernels import kernel


class Vlad(Tiled, frozen=True, tag="vlad"):
    """A row is (tiles, words, values): the sum of the directions from each word to its vectors.

    Residuals count at unit length (Delhumeau et al. 2013), so that outliers do not dominate.
    """

    def sums(self, features: Ragged, vectors: Array, tree: VocabularyTree) -> Array:
        centres = tree.levels[-1]
        sums = np.zeros((len(features), self.tile_count, *centres.shape), np.float32)
        places = features.owners, self.tiles(features), tree.assign(vectors)
        _add_residuals(*map(read_only, (vectors, centres, *places)), sums)
        return sums.reshape(len(features), self.tile_count * centres.size)

    def normalise(self, sums: Array, words: int) -> Array:
        """Signed roots, then unit length."""
        roots = np.copysign(np.sqrt(np.abs(sums)), sums).astype(np.float32, copy=False)
        return _unit(roots)


def _unit(vectors: Array) -> Array:
    lengths = np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None]
    return vectors / np.where(lengths > 0, lengths, 1)


@kernel
def _add_residuals(
    vectors: Array, centres: Array, frames: Array, tiles: Array, words: Array, sums: Array
) -> None:
    residual = np.empty(vectors.shape[1], np.int32)
    for row, word in enumerate(words):
        squares = 0
        for at in range(len(residual)):
            residual[at] = np.int32(vectors[row, at]) - np.int32(centres[word, at])
            squares += residual[at] * residual[at]
        gain = np.float32(1 / np.sqrt(max(squares, 1)))
        for tile in tiles[row]:
            total = sums[frames[row], tile, word]
            for at in range(len(residual)):
                total[at] += np.float32(residual[at]) * gain
