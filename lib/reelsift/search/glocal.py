"""Whole-frame signatures and colour histograms (NII 2011, section I-B)."""

from collections.abc import Sequence
from functools import reduce
from typing import ClassVar, Literal

import numpy as np

from reelsift.arrays import Array, Columns, Ragged, take
from reelsift.search.scorer import Piece, Scorer, best_of_each, in_order
from reelsift.settings import Share

HISTOGRAMS = ("hsv", "rgb")


class Glocal(Scorer, frozen=True, tag="glocal"):
    """Half of each channel's Dice coefficient, plus a quarter of each colour similarity.

    The paper's colour term is 1 / L1, which is infinite for equal histograms though said to lie in
    [0, 1]. `overlap` is 1 - L1 / 2, and `reciprocal` is 1 / (1 + L1).
    """

    ENCODING: ClassVar = "signatures"

    gate: Share = 0.1  # A frame is dropped if a Dice coefficient is below this.
    colour: Literal["overlap", "reciprocal"] = "overlap"

    def prepare(self, views: Ragged, figures: Columns) -> Columns:
        return {name: views.rows[name] for name in ("signature", *HISTOGRAMS) if name in views.rows}

    def score(self, query: Columns, piece: Piece) -> Columns:
        rows = piece.frames.rows
        own, theirs = query["signature"].view(np.uint64), rows["signature"].view(np.uint64)
        shared = np.stack([_ones(theirs & example) for example in own], axis=1)
        dice = 2 * shared / (piece.derived(_sizes)[:, None] + _ones(own)).clip(1)
        found = {"key": rows["key"], "shot": rows["shot"], "dice": dice}
        passed = np.flatnonzero((dice >= self.gate).any(axis=1) & (rows["shot"] >= 0))
        colour = np.zeros((len(passed), len(own)))
        for name in (name for name in HISTOGRAMS if name in query):
            histograms = rows[name][passed]
            gaps = np.stack([np.abs(histograms - each).sum(axis=1) for each in query[name]], axis=1)
            colour += 1 - gaps / 2 if self.colour == "overlap" else 1 / (1 + gaps)
        return take(found, passed) | {"colour": colour}

    def rank(self, query: Sequence[Columns], partials: Sequence[Columns]) -> Columns:
        keys = np.sort(reduce(np.intersect1d, (partial["key"] for partial in partials)))
        channels = [
            take(each, np.intersect1d(each["key"], keys, return_indices=True)[1])
            for each in partials
        ]
        dice = np.stack([each["dice"] for each in channels])  # (channel, frame, example)
        dice_sums = dice.sum(axis=0)
        scores = dice_sums / 2 + np.sum([each["colour"] for each in channels], axis=0) / 4
        scores *= (dice >= self.gate).all(axis=0)
        scores /= scores.max(axis=0, initial=1e-30)  # Each example's best frame gets 1.
        shots, keys = (np.repeat(column, scores.shape[1]) for column in (channels[0]["shot"], keys))
        best = best_of_each(shots, scores.ravel(), dice_sums.ravel())
        found = take({"shot": shots, "key": keys, "score": scores.ravel()}, best)
        return in_order(found, dice_sums.ravel()[best])


def _ones(signatures: Array) -> Array:
    return np.bitwise_count(signatures).sum(axis=1, dtype=np.int32)


def _sizes(piece: Piece) -> Array:
    return _ones(piece.frames.rows["signature"].view(np.uint64))
