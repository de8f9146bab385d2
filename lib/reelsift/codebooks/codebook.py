"""The settings of a vocabulary, and the space in which its words lie."""

import math
from typing import Literal

import numpy as np

from reelsift.arrays import Array, read_only
from reelsift.kernels import kernel
from reelsift.kernels.projection import rotate
from reelsift.settings import Count, Settings

PROJECTED = 32  # values


class Codebook(Settings, frozen=True):
    """A tree of k-means clusterings. With a depth of 1, it is flat k-means."""

    words: Count  # The most leaves; a small collection gets fewer.
    depth: Count = 1  # Levels of equal branching, unless `branching` is set.
    branching: Count | None = None  # Children of a node; the depth then follows from the words.
    descriptors_per_word: Count = 10  # in the collection, at least
    samples_per_word: Count = 40
    iterations: Count = 8
    seeding: Literal["random", "greedy-rsc"] = "random"  # of the first level
    beam: Count = 1  # Nodes kept at each level on the way to a word.
    space: Literal["plain", "root", "projected"] = "plain"
    samples_per_task: Count = 1_000_000  # No task holds many more than this.

    def shape(self, descriptors: int) -> tuple[int, ...]:
        """Each level's branching, for a collection of this many descriptors."""
        words = min(max(descriptors // self.descriptors_per_word, 1), self.words)
        if not self.branching:
            return (round(words ** (1 / self.depth)),) * self.depth
        shape: list[int] = []
        while not shape or words // math.prod(shape) > 1 < self.branching:
            shape.append(min(self.branching, words // math.prod(shape)))
        return tuple(shape)

    def embed(self, descriptors: Array) -> Array:
        """Descriptors as the byte vectors that are clustered."""
        if self.space == "root":
            return _root(read_only(descriptors))
        if self.space == "projected":
            # A SIFT vector's projections have a deviation of 512, which this brings to 32.
            return (rotate(descriptors)[:, :PROJECTED] // 16 + 128).clip(0, 255).astype(np.uint8)
        return descriptors


@kernel
def _root(descriptors: Array) -> Array:
    """RootSIFT (Arandjelović and Zisserman 2012), at SIFT's own length of 512."""
    roots = np.empty(descriptors.shape, np.uint8)
    for row in range(len(descriptors)):
        total = 0
        for column in range(descriptors.shape[1]):
            total += descriptors[row, column]
        gain = np.float32(512**2 / max(total, 1))
        for column in range(descriptors.shape[1]):
            root = np.sqrt(np.float32(descriptors[row, column]) * gain) + np.float32(0.5)
            roots[row, column] = np.int32(min(root, np.float32(255)))
    return roots
