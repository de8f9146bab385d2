"""Compact codes: a word, and 21 bytes that say where in that word and in the frame a point lies.

The 128 bits are the signs of the rotated offset from the word's centre, as in Hamming embedding
(Jégou et al. 2008). With the offset's length they give an estimate of the true distance.
"""

import numpy as np

from reelsift.arrays import Array, Columns, Ragged
from reelsift.codebooks.tree import VocabularyTree
from reelsift.encoding.encoding import Encoding, invert
from reelsift.kernels.projection import offset_signs
from reelsift.search.geometry import pack_places, places_of
from reelsift.search.neighbours import RADIUS_STEP
from reelsift.settings import Count

FINE = 1 << 14  # words. With more, true matches are parted oftener; a million double the lists.


class Codes(Encoding, frozen=True, tag="codes"):
    query_words: Count = (
        4  # A query descriptor looks in this many lists, or more if words are fine.
    )

    def encode(self, features: Ragged, vectors: Array, tree: VocabularyTree) -> Ragged:
        codes = _codes(vectors, tree, 1)
        items = codes | {"word": codes["word"][:, 0], "place": pack_places(places_of(features))}
        return features.with_items(items)

    def encode_query(self, features: Ragged, vectors: Array, tree: VocabularyTree) -> Ragged:
        lists = round(self.query_words * max(len(tree) / FINE, 1) ** (1 / 6))
        items = features.items | _codes(vectors, tree, lists)
        return features.with_items(items)

    def build(self, frames: Ragged, tree: VocabularyTree) -> tuple[Ragged, Ragged]:
        rows = frames.rows | {"size": frames.counts.astype(np.int32)}
        return Ragged.flat(rows), invert(frames, len(tree))


def _codes(vectors: Array, tree: VocabularyTree, k: int) -> Columns:
    """For each vector's k nearest words: `word` (n, k), `code` (n, 16 k) and `radius` (n, k)."""
    found = tree.nearest(vectors, k)
    radii = np.rint(np.sqrt(found.distances, dtype=np.float32) / RADIUS_STEP).clip(max=255)
    codes = offset_signs(vectors, tree.levels[-1], found.indices)
    return {"word": found.indices, "code": codes, "radius": radii.astype(np.uint8)}
