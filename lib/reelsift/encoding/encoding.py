"""What every encoding does, and the inversion that most of them end with."""

import numpy as np

from reelsift.arrays import Array, Ragged, narrowed, offsets_of, take
from reelsift.codebooks.tree import VocabularyTree
from reelsift.kernels.grouping import group_by
from reelsift.settings import Choice

STRETCH = 300  # Seconds of a video that are never split over shards.


class Encoding(Choice, frozen=True):
    """Turns features into an index. `vectors` are their descriptors in the vocabulary's space."""

    @property
    def keeps_shots_whole(self) -> bool:
        """Whether shards must part at shots instead."""
        return False

    def encode(self, features: Ragged, vectors: Array, tree: VocabularyTree) -> Ragged:
        """The same frames, holding what the index needs in place of descriptors."""
        raise NotImplementedError

    def encode_query(self, features: Ragged, vectors: Array, tree: VocabularyTree) -> Ragged:
        """The same example views, with what a scorer needs added."""
        raise NotImplementedError

    def build(self, frames: Ragged, tree: VocabularyTree) -> tuple[Ragged, Ragged | None]:
        """A shard's rows and inverted lists, from encoded frames in order of their `key`."""
        return frames, None


def invert(frames: Ragged, words: int) -> Ragged:
    """A row for each `word` in use, whose items are the frames' own, each with its `frame`.

    If most words are in use, every one gets a row, so that a word's list is found by its number.
    """
    items = frames.items | {"frame": narrowed(frames.owners)}
    order, offsets = group_by(items.pop("word"), words)
    counts = np.diff(offsets)
    used = np.flatnonzero(counts) if 2 * np.count_nonzero(counts) < words else np.arange(words)
    offsets = offsets_of(counts[used]).astype(np.int32)
    return Ragged({"word": used.astype(np.int32)}, offsets, take(items, order))
