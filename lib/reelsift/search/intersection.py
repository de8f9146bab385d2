"""Weighted histogram intersection over a vocabulary tree (NII 2011, section I-A)."""

from collections.abc import Sequence
from typing import ClassVar, Literal

import numpy as np

from reelsift.arrays import Array, Columns, Ragged, read_only, take
from reelsift.kernels import kernel
from reelsift.search.scorer import Piece, Scorer, in_order
from reelsift.settings import Share

Weighting = Literal["idf", "level"]


class Intersection(Scorer, frozen=True, tag="intersection"):
    """Histograms are weighted, then L1-normalised, so only the query's own lists are read.

    With several channels or weightings, a shot scores the mean over all pairs of them, each scaled
    so that its best shot has 1. The paper says only that its fusion is simple.
    """

    ENCODING: ClassVar = "node-counts"

    weightings: tuple[Weighting, ...] = ("idf",)
    background: Share = 1.0  # What a descriptor outside the mask counts for.

    def census(self) -> Scorer:
        return Census()

    def prepare(self, views: Ragged, figures: Columns) -> Columns:
        paths = views.items["path"]
        shares = np.where(views.items["distance"] > 0, self.background, 1.0)
        nodes, firsts, bins = np.unique(paths.ravel(), True, True)
        counts = np.bincount(bins, np.repeat(shares, paths.shape[1]))
        level_sizes = views.items["level_size"].ravel()[firsts]
        weights = np.stack([_weights(way, nodes, level_sizes, figures) for way in self.weightings])
        masses = weights * counts
        masses /= masses.sum(axis=1, keepdims=True).clip(1e-30)
        return {"node": nodes, "weight": weights, "mass": masses}

    def score(self, query: Columns, piece: Piece) -> Columns:
        assert piece.postings is not None
        lists = piece.lists(query["node"])
        shots, counts = (read_only(piece.postings.items[name]) for name in ("frame", "count"))
        scores = [
            _intersect(
                *lists,
                read_only(weights),
                read_only(masses),
                shots,
                counts,
                piece.derived(_norms, way),
            )
            for way, weights, masses in zip(
                self.weightings, query["weight"], query["mass"], strict=True
            )
        ]
        rows = piece.frames.rows
        found = {"key": rows["key"], "shot": rows["shot"], "scores": np.stack(scores, axis=1)}
        return take(found, rows["shot"] >= 0)

    def rank(self, query: Sequence[Columns], partials: Sequence[Columns]) -> Columns:
        channels = [take(partial, np.argsort(partial["shot"])) for partial in partials]
        shots, firsts = np.unique(np.concatenate([each["shot"] for each in channels]), True)
        totals = np.zeros(len(shots))
        for each in channels:
            scores = each["scores"]
            if len(channels) * len(self.weightings) > 1:
                scores = scores / scores.max(axis=0).clip(1e-30)
            totals[np.searchsorted(shots, each["shot"])] += scores.mean(axis=1) / len(channels)
        keys = np.concatenate([each["key"] for each in channels])[firsts]
        return in_order({"shot": shots, "key": keys, "score": totals})


class Census(Scorer, frozen=True, tag="census"):
    """Counts the live `shots`, and those that reach each node (`reach`)."""

    def score(self, query: Columns, piece: Piece) -> Columns:
        assert piece.postings is not None
        live, postings = piece.frames.rows["shot"] >= 0, piece.postings
        nodes = np.repeat(postings.rows["word"], postings.counts)[live[postings.items["frame"]]]
        return {"shots": np.array([live.sum()]), "reach": np.bincount(nodes)}

    def combine(self, query: Columns, partials: Sequence[Columns]) -> Columns:
        # It ends in a 0, which stands for every later node.
        reach = np.zeros(1 + max(len(partial["reach"]) for partial in partials), np.int64)
        for partial in partials:
            reach[: len(partial["reach"])] += partial["reach"]
        return {"shots": np.sum([partial["shots"] for partial in partials], axis=0), "reach": reach}

    def rank(self, query: Sequence[Columns], partials: Sequence[Columns]) -> Columns:
        return partials[0]


def _weights(way: Weighting, nodes: Array, level_sizes: Array, figures: Columns) -> Array:
    if way == "level":
        return level_sizes.astype(float)
    reach = figures["reach"].take(nodes, mode="clip")
    return np.where(reach > 0, np.log(figures["shots"] / reach.clip(1)), 0)


def _norms(piece: Piece, way: Weighting) -> Array:
    """The sum of each shot's weighted histogram."""
    postings = piece.postings
    assert postings is not None
    weights = _weights(way, postings.rows["word"], postings.rows["level_size"], piece.figures)
    masses = np.repeat(weights, postings.counts) * postings.items["count"]
    return np.bincount(postings.items["frame"], masses, len(piece.frames)).clip(1e-30)


@kernel
def _intersect(
    starts: Array,
    ends: Array,
    weights: Array,
    masses: Array,
    shots: Array,
    counts: Array,
    norms: Array,
) -> Array:
    scores = np.zeros(len(norms))
    for node, weight in enumerate(weights):
        for posting in range(starts[node], ends[node] if weight else 0):
            shot = shots[posting]
            scores[shot] += min(masses[node], weight * counts[posting] / norms[shot])
    return scores
