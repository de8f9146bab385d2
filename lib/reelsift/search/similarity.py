"""Shots whose embeddings are like those of the examples."""

from collections.abc import Sequence

import numpy as np

from reelsift.arrays import Array, Columns, Ragged, concatenate, read_only, take
from reelsift.kernels.products import squared_distances
from reelsift.search.scorer import Piece, Scorer, in_order
from reelsift.search.vectors import Sample, VectorScorer, along, best_frames, described, unit
from reelsift.settings import Count


class Similarity(VectorScorer, frozen=True, tag="similarity"):
    """A shot scores its best frame's mean cosine with the views, seen from the centre."""

    shots: Count = 2000  # the most that are ranked

    def census(self) -> Scorer:
        return Sample()

    def prepare(self, views: Ragged, figures: Columns) -> Columns:
        offsets = views.items["descriptors"].astype(float) - figures["centre"]
        return {"direction": unit(offsets).mean(axis=0, keepdims=True)}

    def score(self, query: Columns, piece: Piece) -> Columns:
        frames = piece.derived(described)
        reach = along(frames["vector"], query["direction"], piece.figures["centre"])[:, 0]
        found = {"key": frames["key"], "shot": frames["shot"]}
        return self.combine(query, [found | {"score": reach / piece.derived(_lengths)}])

    def combine(self, query: Columns, partials: Sequence[Columns]) -> Columns:
        found = concatenate(partials)
        return take(found, best_frames(found["shot"], found["key"], found["score"], self.shots))

    def rank(self, query: Sequence[Columns], partials: Sequence[Columns]) -> Columns:
        return in_order(partials[0])


def _lengths(piece: Piece) -> Array:
    vectors, centre = piece.derived(described)["vector"], piece.figures["centre"]
    return np.sqrt(squared_distances(read_only(vectors), read_only(centre))).clip(1)
