"""The pooling of embeddings."""

import numpy as np

from reelsift.arrays import Array, Ragged
from reelsift.codebooks.tree import VocabularyTree
from reelsift.encoding.pooling import Pooling
from reelsift.search.vectors import unit


class Offsets(Pooling, frozen=True, tag="offsets"):
    """The mean direction of vectors from their words; with one word, from the collection's mean."""

    def sums(self, features: Ragged, vectors: Array, tree: VocabularyTree) -> Array:
        sums = np.zeros((len(features), vectors.shape[1]), np.float32)
        centres = tree.levels[-1][tree.assign(vectors)]
        np.add.at(sums, features.owners, vectors.astype(np.float32) - centres)
        return sums

    def normalise(self, sums: Array, words: int) -> Array:
        return unit(sums)
