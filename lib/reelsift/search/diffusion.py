"""Re-ranking by diffusion over a graph of the best hits (Iscen et al. 2017).

Hits that look like many good hits rise, which finds views of the object that no example shows. The
graph is built for each query from its hits' own postings, so its cost does not grow with the
collection.
"""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from reelsift.arrays import Array, Columns, read_only, take
from reelsift.kernels import kernel
from reelsift.kernels.grouping import group_by
from reelsift.kernels.simd import popcount
from reelsift.search.scorer import Piece, Scorer, in_order
from reelsift.settings import Count, Share

ALIKE = 56  # Codes that differ in more bits say nothing.
ONE_WAY = 0.3  # An edge's weight when only one of its ends counts the other as near.


class Diffusion(Scorer, frozen=True, tag="diffusion"):
    ENCODING: ClassVar = "codes"

    nodes: Count = 500  # hits
    edges: Count = 15  # from each
    spread: Share = 0.85
    steps: Count = 15
    # The first hits keep their places, so that a lone true hit can't be outvoted by a clique.
    pinned: int = 10
    # With fewer verified hits there may be nothing more to find, and the ranking stays as it is.
    least_verified: int = 2

    def score(self, query: Columns, piece: Piece) -> Columns:
        """The postings of the hits' frames."""
        assert piece.postings is not None
        postings, nodes = piece.postings, np.full(len(piece.frames), -1, np.int32)
        keys = query["key"][: self._node_count(query)]
        _, frames, found = np.intersect1d(piece.frames.rows["key"], keys, return_indices=True)
        nodes[frames] = found
        chosen = np.flatnonzero((nodes >= 0)[postings.items["frame"]]) if len(frames) else frames
        return {
            "node": nodes[postings.items["frame"][chosen]],
            "word": np.repeat(
                postings.rows["word"], np.diff(np.searchsorted(chosen, postings.offsets))
            ),
            "code": postings.items["code"].take(chosen, axis=0),
            "size": postings.items["place"][chosen, 2],
        }

    def rank(self, query: Sequence[Columns], partials: Sequence[Columns]) -> Columns:
        hits = query[0]
        direct, count = hits["score"], self._node_count(hits)
        if not count:
            return hits
        ends, weights = self._graph(_likeness(partials[0], count))
        scores = (1 - self.spread) * direct
        spread = direct[:count]
        for _ in range(self.steps):
            inflow = np.bincount(ends[0], weights * spread[ends[1]], count)
            spread = self.spread * inflow + scores[:count]
        scores[:count] = spread
        scores[: self.pinned] = direct[: self.pinned] + spread.max()
        return in_order(hits | {"score": scores})

    def _node_count(self, hits: Columns) -> int:
        count = min(len(hits["key"]), self.nodes)
        is_worthwhile = hits["verified"].sum() >= self.least_verified
        return count if is_worthwhile and count > max(self.pinned, self.edges) else 0

    def _graph(self, likeness: Array) -> tuple[tuple[Array, ...], Array]:
        """The ends and weights of the edges, normalised symmetrically."""
        popularity = likeness.mean(axis=1) + 1e-9
        likeness = likeness / popularity / popularity[:, None]  # Frames like all others count less.
        near = likeness >= np.partition(likeness, -self.edges)[:, -self.edges, None]
        ends = np.nonzero((near | near.T) & (likeness > 0))
        weights = likeness[ends] * np.where((near & near.T)[ends], 1, ONE_WAY)
        degrees = np.sqrt(np.bincount(ends[0], weights, len(near)))
        return ends, weights / degrees[ends[0]] / degrees[ends[1]]


def _likeness(postings: Columns, count: int) -> Array:
    """(count, count): how many near codes each two frames share, rare words counting most."""
    order = group_by(postings["node"], count)[0]
    by_word, offsets = group_by(postings["word"][order], int(postings["word"].max()) + 1)
    postings = take(postings, order[by_word])
    worth = (np.maximum(1 - np.arange(129) / ALIKE, 0) ** 3).astype(np.float32)
    sizes = np.exp2(np.arange(256, dtype=np.float32) / 64)[postings["size"]]
    codes = read_only(postings["code"]).view(np.uint64)
    likeness = _compare(offsets, postings["node"], codes, sizes, worth, count).astype(float)
    np.fill_diagonal(likeness, 0)
    return likeness + likeness.T


@kernel
def _compare(
    offsets: Array, nodes: Array, codes: Array, weights: Array, worth: Array, count: int
) -> Array:
    likeness = np.zeros((count, count), np.float32)
    for word in range(len(offsets) - 1):
        start, end = offsets[word], offsets[word + 1]
        frames, first = 0, start
        for at in range(start + 1, end + 1):
            if at == end or nodes[at] != nodes[first]:  # A burst in one frame is damped.
                for repeat in range(first, at):
                    weights[repeat] /= np.sqrt(at - first)
                frames, first = frames + 1, at
        rarity = np.float32(np.log(1 + count / max(frames, 1)) ** 2)
        for a in range(start, end):
            row, weight = likeness[nodes[a]], rarity * weights[a]
            low, high = codes[a, 0], codes[a, 1]
            for b in range(np.uintp(a + 1), np.uintp(end)):
                differing = popcount(codes[b, 0] ^ low) + popcount(codes[b, 1] ^ high)
                row[np.uint32(nodes[b])] += weight * weights[b] * worth[np.uint32(differing)]
    return likeness
