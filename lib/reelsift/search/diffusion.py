"""Re-ranking by diffusion over a graph of the best hits (Iscen et al. 2017).

Hits that look like many good hits rise, which finds views of the object that no example shows. The
graph is built for each query from its hits' own postings, so none has to be stored or kept up to
date.
"""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from reelsift.arrays import Array, Columns, read_only, take
from reelsift.kernels import kernel
from reelsift.kernels.grouping import group_by
from reelsift.kernels.simd import popcount
from reelsift.search.scorer import Piece, Scorer, best_of_each, in_order, positions_in
from reelsift.search.vectors import VectorScorer, described
from reelsift.settings import Count, Share

ALIKE = 56  # Codes that differ in more bits say nothing.
SHARPNESS = 3  # The power of a cosine that stands for likeness.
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

    def of_channel(self, number: int) -> Scorer:
        return _HitVectors(self.nodes) if number else self

    def score(self, query: Columns, piece: Piece) -> Columns:
        """The postings of the hits' frames."""
        assert piece.postings is not None
        frames, nodes, gaps = _nearest_frames(piece.frames.rows, query, self._node_count(query))
        postings, slots = piece.postings, np.full(len(piece.frames), -1, np.int32)
        slots[frames] = np.arange(len(frames))
        owners = read_only(postings.items["frame"])
        chosen = _postings_of(owners, slots >= 0) if len(frames) else frames
        rows, slots = (
            np.searchsorted(postings.offsets, chosen.astype(np.int32), "right") - 1,
            slots[owners[chosen]],
        )
        return {
            "node": nodes[slots],
            "gap": gaps[slots],
            "word": postings.rows["word"][rows],
            "code": postings.items["code"].take(chosen, axis=0),
            "size": postings.items["place"][chosen, 2],
        }

    def rank(self, query: Sequence[Columns], partials: Sequence[Columns]) -> Columns:
        """With embeddings as a second channel, scores flow along both graphs alike."""
        hits = query[0]
        direct, count = hits["score"], self._node_count(hits)
        if not count:
            return hits
        graphs = [
            self._graph(likeness(_nearest_only(found, count), count))
            for likeness, found in zip((_shared_codes, _shared_look), partials, strict=False)
        ]
        ends, weights = (np.concatenate(each, axis=-1) for each in zip(*graphs, strict=True))
        scores = (1 - self.spread) * direct
        spread = direct[:count]
        for _ in range(self.steps):
            inflow = np.bincount(ends[0], weights * spread[ends[1]], count) / len(graphs)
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


class _HitVectors(VectorScorer, frozen=True):
    nodes: int

    def score(self, query: Columns, piece: Piece) -> Columns:
        rows = piece.derived(described)
        frames, nodes, gaps = _nearest_frames(rows, query, self.nodes)
        offsets = rows["vector"][frames].astype(np.int16) - piece.figures["centre"]
        return {"node": nodes, "gap": gaps, "offset": offsets}


def _nearest_frames(rows: Columns, hits: Columns, count: int) -> tuple[Array, Array, Array]:
    """For the hits' shots among `rows`: the frame nearest to the hit's own, its node, and the gap.

    Channels sample different frames, so a hit's own may not be there.
    """
    frames, nodes = positions_in(rows["shot"], hits["shot"][:count])
    gaps = np.abs(4 * (rows["key"][frames] - hits["key"][nodes]) + 1)  # No two are equal.
    best = best_of_each(nodes, -gaps)
    return frames[best], nodes[best].astype(np.int32), gaps[best]


def _nearest_only(found: Columns, count: int) -> Columns:
    """A shot that lies in several pieces has a frame from each."""
    least = np.full(count, np.iinfo(np.int64).max)
    np.minimum.at(least, found["node"], found["gap"])
    is_nearest = found["gap"] == least[found["node"]]
    return found if is_nearest.all() else take(found, is_nearest)


def _shared_look(found: Columns, count: int) -> Array:
    offsets = np.zeros((count, found["offset"].shape[1]))
    offsets[found["node"]] = found["offset"]
    dots = offsets @ offsets.T  # exact, being whole numbers
    lengths = np.sqrt(dots.diagonal()).clip(1)
    return np.maximum(dots / lengths / lengths[:, None] - 2 * np.eye(count), 0) ** SHARPNESS


def _shared_codes(postings: Columns, count: int) -> Array:
    """(count, count): how many near codes each two frames share, rare words counting most."""
    order = group_by(postings["node"], count)[0]
    by_word, offsets = group_by(postings["word"][order], int(postings["word"].max(initial=0)) + 1)
    postings = take(postings, order[by_word])
    worth = (np.maximum(1 - np.arange(129) / ALIKE, 0) ** 3).astype(np.float32)
    sizes = np.exp2(np.arange(256, dtype=np.float32) / 64)[postings["size"]]
    codes = read_only(postings["code"]).view(np.uint64)
    likeness = _compare(offsets, postings["node"], codes, sizes, worth, count).astype(float)
    np.fill_diagonal(likeness, 0)
    return likeness + likeness.T


@kernel
def _postings_of(owners: Array, is_wanted: Array) -> Array:
    found, count = np.empty(len(owners) + 1, np.uint32), 0  # Pages never written cost nothing.
    for at in range(len(owners)):
        found[np.uintp(count)] = at
        count += is_wanted[np.uintp(owners[at])]
    return found[:count].copy()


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
