"""Bags of words: counts over all nodes of a tree, or one bit a word."""

import numpy as np

from reelsift.arrays import Array, Ragged, narrowed, offsets_of, take
from reelsift.codebooks.tree import VocabularyTree
from reelsift.encoding.encoding import Encoding, invert


class NodeCounts(Encoding, frozen=True, tag="node-counts"):
    """One histogram a shot, in which a descriptor counts at every node on its path.

    NII 2011, section I-A. Counts are stored raw, because weights depend on the whole collection.
    """

    @property
    def keeps_shots_whole(self) -> bool:
        return True

    def encode(self, features: Ragged, vectors: Array, tree: VocabularyTree) -> Ragged:
        return features.with_items({"word": tree.assign(vectors)})

    def encode_query(self, features: Ragged, vectors: Array, tree: VocabularyTree) -> Ragged:
        path = tree.paths(tree.assign(vectors))
        added = {"path": path, "level_size": _level_sizes(path, tree)}
        return features.with_items(features.items | added)

    def build(self, frames: Ragged, tree: VocabularyTree) -> tuple[Ragged, Ragged]:
        _, firsts, shots = np.unique(frames.rows["shot"], return_index=True, return_inverse=True)
        nodes = int(tree.level_offsets[-1])
        cells = shots[frames.owners, None] * nodes + tree.paths(frames.items["word"])
        cells, counts = np.unique(cells, return_counts=True)
        histograms = Ragged(
            take(frames.rows, firsts),
            offsets_of(np.bincount(cells // nodes, minlength=len(firsts))),
            {"word": cells % nodes, "count": narrowed(counts)},
        )
        postings = invert(histograms, nodes)
        level_size = _level_sizes(postings.rows["word"], tree)
        return Ragged.flat(histograms.rows), postings.with_rows(level_size=level_size)


def _level_sizes(nodes: Array, tree: VocabularyTree) -> Array:
    offsets = tree.level_offsets
    return np.diff(offsets).astype(np.int32)[np.searchsorted(offsets, nodes, "right") - 1]


class Signatures(Encoding, frozen=True, tag="signatures"):
    """For each frame, a bit a word that says whether it occurs: NII 2011's Glocal descriptor."""

    def encode(self, features: Ragged, vectors: Array, tree: VocabularyTree) -> Ragged:
        occurs = np.zeros((len(features), -(-len(tree) // 64) * 64), bool)
        occurs[features.owners, tree.assign(vectors)] = True
        return Ragged.flat(features.rows | {"signature": np.packbits(occurs, axis=1)})

    def encode_query(self, features: Ragged, vectors: Array, tree: VocabularyTree) -> Ragged:
        return self.encode(features, vectors, tree)
