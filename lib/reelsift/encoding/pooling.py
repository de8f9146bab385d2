"""Encodings that pool a frame's descriptors into one vector, for classifiers."""

import numpy as np

from reelsift.arrays import Array, Ragged
from reelsift.codebooks.tree import VocabularyTree
from reelsift.encoding.encoding import Encoding


class Pooling(Encoding, frozen=True):
    """Sums add up over time, so a shot's or a clip's vector comes from those of its parts."""

    def sums(self, features: Ragged, vectors: Array, tree: VocabularyTree) -> Array:
        """(frames, n) float32. A row depends on its own frame alone, and is 0 for an empty one."""
        raise NotImplementedError

    def normalise(self, sums: Array, words: int) -> Array:
        """What a classifier sees, float32, for rows of added sums."""
        raise NotImplementedError

    def encode(self, features: Ragged, vectors: Array, tree: VocabularyTree) -> Ragged:
        sums = self.sums(features, vectors, tree).astype(np.float32, copy=False)
        return Ragged.flat(features.rows | {"sums": sums})
