"""The vocabulary tree (Nistér and Stewénius 2006)."""

from dataclasses import dataclass

import numpy as np

from reelsift.arrays import Array, offsets_of
from reelsift.kernels.nearest import Neighbours, nearest_in_groups

BATCH = 1 << 15  # vectors; their lists of neighbours then stay in cache


@dataclass(frozen=True)
class VocabularyTree:
    """Byte centres, level by level. Node n's children are n x branching onwards in the next."""

    levels: list[Array]
    beam: int = 1

    def __len__(self) -> int:
        """The number of words."""
        return len(self.levels[-1]) if self.levels else 1

    def assign(self, vectors: Array) -> Array:
        """Each vector's word."""
        return self.nearest(vectors, 1).indices[:, 0]

    def nearest(self, vectors: Array, k: int) -> Neighbours:
        """The k nearest words that the beam finds; fewer if the vocabulary is smaller."""
        batches = range(0, max(len(vectors), 1), BATCH)
        found = [self._descend(vectors[at : at + BATCH], k) for at in batches]
        return Neighbours(*map(np.concatenate, zip(*found, strict=True)))

    def _descend(self, vectors: Array, k: int) -> Neighbours:
        found, parents = Neighbours(*np.zeros((2, len(vectors), 1), np.int32)), 1
        for centres in self.levels:
            branching, parents = len(centres) // parents, len(centres)
            kept = k if centres is self.levels[-1] else max(self.beam, k)
            kept = min(kept, found.indices.shape[1] * branching)
            found = nearest_in_groups(vectors, centres, found.indices, branching, kept)
        return found

    @property
    def level_offsets(self) -> Array:
        """Where each level starts when all nodes below the root are numbered in turn."""
        return offsets_of(np.array([len(level) for level in self.levels]))

    def paths(self, words: Array) -> Array:
        """(n, depth): the numbers of all nodes on the way to each word."""
        words_below = len(self) // np.diff(self.level_offsets)
        return words[:, None] // words_below + self.level_offsets[:-1]
