"""What the scorers of embeddings share: a frame's vector, and the collection's typical ones."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from reelsift.arrays import Array, Columns, concatenate, take
from reelsift.kernels.products import ZERO, products
from reelsift.search.scorer import Piece, Scorer, best_of_each

SAMPLED = 2048  # frames
LENGTH = 1 << 14  # of a query's vector in whole numbers


class VectorScorer(Scorer, frozen=True):
    READS: ClassVar = ("descriptors",)

    @property
    def is_compact(self) -> bool:
        return True


class Sample(VectorScorer, frozen=True, tag="sample"):
    """A `sample` of the collection's vectors, as good as random, and their `centre`.

    All pictures share much of their vectors, so only offsets from the centre tell them apart.
    """

    def score(self, query: Columns, piece: Piece) -> Columns:
        frames = piece.derived(described)
        lots = frames["key"].astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
        lots = (lots ^ lots >> np.uint64(29)) * np.uint64(0x9E3779B97F4A7C15)
        order = np.argsort(lots)
        drawn = order[frames["key"][order] >= 0][:SAMPLED]
        return {"lot": lots[drawn], "sample": frames["vector"][drawn]}

    def combine(self, query: Columns, partials: Sequence[Columns]) -> Columns:
        joined = concatenate(partials)
        return take(joined, np.argsort(joined["lot"])[:SAMPLED])

    def rank(self, query: Sequence[Columns], partials: Sequence[Columns]) -> Columns:
        sample = partials[0]["sample"]
        if not len(sample):  # The store holds nothing but sound.
            sample = np.full((1, sample.shape[1]), ZERO, np.uint8)
        return {"sample": sample, "centre": np.rint(sample.mean(axis=0)).astype(np.uint8)}


def described(piece: Piece) -> Columns:
    """The `key`, `shot`, `clip` and `vector` of each frame that has a picture."""
    rows = {name: piece.frames.rows[name] for name in ("key", "shot", "clip")}
    return take(rows, piece.frames.counts > 0) | {"vector": piece.frames.items["descriptors"]}


def along(vectors: Array, directions: Array, centre: Array) -> Array:
    """(vectors, directions): how far each lies from the centre, along directions of length <= 1."""
    whole = np.rint(directions * LENGTH)
    return (products(vectors, whole) - products(centre[None], whole)) / LENGTH


def unit(vectors: Array) -> Array:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-9)


def best_frames(groups: Array, keys: Array, scores: Array, count: int) -> Array:
    """The best frame of each of the `count` best groups, best first. Group -1 is left out."""
    scores, looked_at = np.where(groups < 0, -np.inf, scores), 2 * count
    while True:  # Sorting only the highest scores is usually enough.
        is_all = looked_at >= len(scores)
        floor = -np.inf if is_all else np.partition(scores, -looked_at)[-looked_at]
        high = np.flatnonzero((scores >= floor) & (groups >= 0))
        best = high[best_of_each(groups[high], scores[high], -keys[high])]
        if len(best) >= count or floor == -np.inf:
            return best[np.lexsort([keys[best], -scores[best]])[:count]]
        looked_at *= 4
