"""The scorer of `neural`: local features find the very object, and embeddings its kind."""

from collections.abc import Sequence

import numpy as np

from reelsift.arrays import Array, Columns
from reelsift.search.diffusion import SHARPNESS, Diffusion
from reelsift.search.scorer import Scorer, in_order
from reelsift.search.similarity import Similarity
from reelsift.search.voting import Voting


class Fused(Scorer, frozen=True, tag="fused"):
    """Each channel shares out the same total, so one that is sure of a few shots has its way."""

    voting: Voting = Voting()
    similarity: Similarity = Similarity()
    diffusion: Diffusion | None = None

    def of_channel(self, number: int) -> Scorer:
        return self.similarity if number else self.voting

    def reranker(self) -> Scorer | None:
        return self.diffusion

    def rank(self, query: Sequence[Columns], partials: Sequence[Columns]) -> Columns:
        voted = self.voting.rank(query[:1], partials[:1])
        alike = self.similarity.rank(query[1:], partials[1:])
        shots = np.union1d(voted["shot"], alike["shot"])

        def by_shot(ranking: Columns, column: Array) -> Array:
            whole = np.zeros((len(shots), *column.shape[1:]), column.dtype)
            whole[np.searchsorted(shots, ranking["shot"])] = column
            return whole

        votes = by_shot(voted, _shares(voted["score"]))
        likeness = by_shot(alike, _shares(alike["score"] ** SHARPNESS))
        found = {name: by_shot(voted, column) for name, column in voted.items()}
        # An outline belongs to the frame that was verified.
        keeps_frame = found["verified"] | (votes > likeness)
        keys = np.where(keeps_frame, found["key"], by_shot(alike, alike["key"]))
        return in_order(found | {"shot": shots, "key": keys, "score": (votes + likeness) / 2})


def _shares(scores: Array) -> Array:
    return scores / max(scores.sum(), 1e-30)
