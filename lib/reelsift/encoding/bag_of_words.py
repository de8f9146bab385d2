"""Histograms of words in the tiles of a picture (TNO 2013, section 2.2; NII 2011, section II)."""

from typing import Literal

import numpy as np

from reelsift.arrays import Array, Ragged
from reelsift.codebooks.tree import VocabularyTree
from reelsift.encoding.tiling import Tiled

SOFT_NEIGHBOURS = 4


class BagOfWords(Tiled, frozen=True, tag="bag-of-words"):
    """A row is (tiles, words), and is normalised to sum to 1 as a whole."""

    # Soft weighting gives the i-th nearest word its cosine / 2^(i - 1) (Jiang et al. 2007).
    weighting: Literal["hard", "soft"] = "hard"
    rooted: bool = False  # Square roots have length 1, which suits a linear classifier.

    def sums(self, features: Ragged, vectors: Array, tree: VocabularyTree) -> Array:
        words, weights = self._votes(vectors, tree)
        size = self.tile_count * len(tree)
        firsts = features.owners[:, None] * size + self.tiles(features) * len(tree)
        bins = firsts[:, :, None] + words[:, None]
        weights = np.broadcast_to(weights[:, None], bins.shape)
        counts = np.bincount(bins.ravel(), weights.ravel(), len(features) * size)
        return counts.reshape(len(features), size).astype(np.float32)

    def normalise(self, sums: Array, words: int) -> Array:
        totals = sums.sum(axis=1, keepdims=True)
        shares = (sums / np.where(totals > 0, totals, 1)).astype(np.float32, copy=False)
        return np.sqrt(shares) if self.rooted else shares

    def _votes(self, vectors: Array, tree: VocabularyTree) -> tuple[Array, Array]:
        """The words that each vector counts for, and by how much."""
        if self.weighting == "hard":
            return tree.assign(vectors)[:, None], np.ones((len(vectors), 1))
        distances, words = tree.nearest(vectors, SOFT_NEIGHBOURS)
        own, theirs = _squared_lengths(vectors)[:, None], _squared_lengths(tree.levels[-1])[words]
        cosines = (own + theirs - distances) / (2 * np.sqrt(np.maximum(own * theirs, 1)))
        return words, cosines / 2 ** np.arange(words.shape[1])


def _squared_lengths(vectors: Array) -> Array:
    return np.einsum("ij,ij->i", vectors, vectors, dtype=np.int64)
