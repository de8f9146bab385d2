"""Votes of the nearest descriptors in the whole collection (NII 2011, section I-C)."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from reelsift.arrays import Columns, Ragged
from reelsift.kernels.nearest import FAR, nearest
from reelsift.search.scorer import Piece, Scorer, sum_by_shot
from reelsift.settings import Count


class NearestVotes(Scorer, frozen=True, tag="knn"):
    """A query descriptor's k-th nearest gives its shot 1 / 2^(k-1). The mask plays no part."""

    READS: ClassVar = ("descriptors",)

    neighbours: Count = 4

    def prepare(self, views: Ragged, figures: Columns) -> Columns:
        return {"descriptors": views.items["descriptors"]}

    def score(self, query: Columns, piece: Piece) -> Columns:
        frames = piece.derived(_in_key_order)
        found = nearest(query["descriptors"], frames.items["descriptors"], self.neighbours)
        owners = np.searchsorted(frames.offsets, found.indices.clip(0), "right") - 1
        places = {name: frames.rows[name].take(owners, mode="clip") for name in ("key", "shot")}
        return {"distance": found.distances} | places

    def combine(self, query: Columns, partials: Sequence[Columns]) -> Columns:
        joined = {name: np.hstack([partial[name] for partial in partials]) for name in partials[0]}
        best = np.lexsort([joined["key"], joined["distance"]])[:, : self.neighbours]
        return {name: np.take_along_axis(column, best, axis=1) for name, column in joined.items()}

    def rank(self, query: Sequence[Columns], partials: Sequence[Columns]) -> Columns:
        found = partials[0]
        votes = (found["distance"] < FAR) / 2.0 ** np.arange(self.neighbours)
        keys, firsts, frames = np.unique(found["key"].ravel(), True, True)
        scores = np.bincount(frames, votes.ravel())
        return sum_by_shot({"key": keys, "shot": found["shot"].ravel()[firsts], "score": scores})


def _in_key_order(piece: Piece) -> Ragged:
    """So that of equally near descriptors the same one wins, however chunks were filled."""
    return piece.frames.take(np.argsort(piece.frames.rows["key"], kind="stable"))
