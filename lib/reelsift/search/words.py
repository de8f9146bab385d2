"""Shots or clips that show what some words say, and not what they rule out.

A query is `directions`: the wanted vector, then one for each unwanted thing.
"""

from collections.abc import Sequence

import numpy as np

from reelsift.arrays import Array, Columns, concatenate, take
from reelsift.search.scorer import Piece, Scorer, positions_in
from reelsift.search.vectors import VectorScorer, along, best_frames, described, unit
from reelsift.settings import Count

PENALTY = 3  # How much a sign of something unwanted outweighs one of what is wanted.
NEARBY = 6000  # milliseconds either side of the best frame that count towards it
SEEDS = 10  # The first hits, whose pictures say what the words look like in this collection.
SEEDS_WEIGHT = 0.5
UNUSUAL = 2  # standard deviations above the collection's mean, at which a score is 0.5


def as_query(wanted: Array, unwanted: Array) -> Columns:
    """From the unit vectors of phrases. Only what sets an unwanted thing apart counts against."""
    direction = unit(wanted.mean(axis=0))
    return {
        "directions": np.vstack([direction, unwanted - np.outer(unwanted @ direction, direction)])
    }


class Words(VectorScorer, frozen=True, tag="words"):
    """Draws up a shortlist by best frame."""

    kept: Count = 1000
    by: str = "shot"  # or "clip"
    reconsiders: bool = True

    def reranker(self) -> Scorer | None:
        return Reconsidered(self.by) if self.reconsiders else None

    def follow_up(
        self, query: Sequence[Columns], ranking: Columns, figures: Sequence[Columns]
    ) -> list[Columns]:
        return [query[0] | ranking | figures[0]]

    def score(self, query: Columns, piece: Piece) -> Columns:
        frames = piece.derived(described)
        reach = along(frames["vector"], query["directions"], piece.figures["centre"])
        scores = reach[:, 0] - _penalties(reach)
        return self.combine(
            query, [{"key": frames["key"], "group": frames[self.by], "score": scores}]
        )

    def combine(self, query: Columns, partials: Sequence[Columns]) -> Columns:
        found = concatenate(partials)
        return take(found, best_frames(found["group"], found["key"], found["score"], self.kept))

    def rank(self, query: Sequence[Columns], partials: Sequence[Columns]) -> Columns:
        return partials[0]


class Reconsidered(VectorScorer, frozen=True, tag="reconsidered"):
    """Ranks the shortlist by the frames near each best one, and by likeness to the first hits.

    Something unwanted counts against a shot or clip wherever in it that appears.
    """

    by: str

    def score(self, query: Columns, piece: Piece) -> Columns:
        frames = piece.derived(described)
        chosen, hits = positions_in(frames[self.by], query["group"])
        gaps = frames["key"][chosen] - query["key"][hits]
        near = np.abs(gaps) <= NEARBY
        penalties = np.zeros((1, len(query["key"])))
        if len(query["directions"]) > 1:
            reach = along(frames["vector"][chosen], query["directions"], piece.figures["centre"])
            np.maximum.at(penalties[0], hits, _penalties(reach))
        found = {"hit": hits[near], "is_best": gaps[near] == 0, "penalties": penalties}
        return found | {"vector": frames["vector"][chosen[near]]}

    def rank(self, query: Sequence[Columns], partials: Sequence[Columns]) -> Columns:
        asked, found = query[0], dict(partials[0])
        if not len(keys := asked["key"]):
            return {"key": keys, "score": asked["score"]}
        penalties = found.pop("penalties").max(axis=0)
        found = take(found, np.lexsort([~found["is_best"], found["hit"]]))
        firsts, centre = np.flatnonzero(found["is_best"]), asked["centre"]

        def evidence(direction: Array) -> tuple[Array, float]:
            """Halfway between each hit's best frame and its mean, and the collection's spread."""
            reach = along(found["vector"], direction[None], centre)[:, 0]
            means = np.bincount(found["hit"], reach) / np.bincount(found["hit"])
            spread = along(asked["sample"], direction[None], centre).std()
            return (np.maximum.reduceat(reach, firsts) + means) / 2, max(spread, 1)

        reach, spread = evidence(asked["directions"][0])
        scores = (reach - penalties) / spread
        seeds = np.argsort(-scores, kind="stable")[: SEEDS + 1]
        # A hit far ahead of the rest leads alone.
        leads = scores[seeds] - scores[seeds[-1]]
        reach, spread = evidence(
            unit(leads @ (found["vector"][firsts[seeds]] - centre.astype(float)))
        )
        scores = (scores + SEEDS_WEIGHT * reach / spread) / (1 + SEEDS_WEIGHT)
        order = np.lexsort([keys, -scores])
        return {"key": keys[order], "score": 0.5 + np.tanh((scores[order] - UNUSUAL) / 2) / 2}


def _penalties(reach: Array) -> Array:
    return PENALTY * reach[:, 1:].max(axis=1, initial=0)
