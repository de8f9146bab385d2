"""Exhaustive matching with Lowe's ratio test (TNO 2013, section 4.3)."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from reelsift.arrays import Array, Columns, Ragged, read_only
from reelsift.kernels import kernel
from reelsift.kernels.nearest import FAR, LANES, as_words, lanes_of, pack, row_terms, scan
from reelsift.search.scorer import Piece, Scorer, sum_by_shot
from reelsift.settings import Positive, Share


class RatioTest(Scorer, frozen=True, tag="ratio-test"):
    """A shot scores the sum of its strong matches, each weighted by its ring around the mask.

    The test is made within each frame, as near-identical frames would cancel each other. The paper
    gives neither the ratio nor the rings' widths.
    """

    READS: ClassVar = ("descriptors",)

    ratio: Share = 0.8
    # How far each ring reaches from the mask, as a share of the diagonal, and its weight.
    rings: tuple[tuple[Share, Positive], ...] = ((0, 1), (0.05, 0.1), (0.1, 0.01), (0.2, 0.001))

    def prepare(self, views: Ragged, figures: Columns) -> Columns:
        reaches, weights = zip(*sorted(self.rings), strict=True)
        weight = np.array([*weights, 0.0])[np.searchsorted(reaches, views.items["distance"])]
        return {"descriptors": views.items["descriptors"][weight > 0], "weight": weight[weight > 0]}

    def score(self, query: Columns, piece: Piece) -> Columns:
        frames = piece.frames
        scores = _weigh_matches(
            as_words(query["descriptors"]),
            read_only(query["weight"]),
            as_words(frames.items["descriptors"]),
            read_only(frames.offsets),
            self.ratio**2,
        )
        return {"key": frames.rows["key"], "shot": frames.rows["shot"], "score": scores}

    def rank(self, query: Sequence[Columns], partials: Sequence[Columns]) -> Columns:
        return sum_by_shot(partials[0])


@kernel
def _weigh_matches(
    queries: Array, weights: Array, rows: Array, offsets: Array, squared_ratio: float
) -> Array:
    scores, terms = np.zeros(len(offsets) - 1), row_terms(rows)
    packed, norms = lanes_of(rows.shape[1]), np.zeros(LANES, np.int32)
    best, indices = lanes_of(2), lanes_of(2)
    for first in range(0, len(queries), LANES):
        chosen = np.arange(first, min(first + LANES, len(queries)))
        pack(queries, chosen, packed, norms)
        for frame in range(len(scores)):
            if offsets[frame + 1] - offsets[frame] < 2:
                continue
            best[:] = FAR
            scan(packed, rows, terms, offsets[frame], offsets[frame + 1], best, indices)
            for lane, query in enumerate(chosen):
                if best[0, lane] + norms[lane] < squared_ratio * (best[1, lane] + norms[lane]):
                    scores[frame] += weights[query]
    return scores
