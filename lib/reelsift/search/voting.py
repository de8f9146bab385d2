"""The scorer of `instances`: burst-proof votes of near codes, weighed by their geometry."""

from collections.abc import Sequence
from typing import ClassVar, NamedTuple

import numpy as np

from reelsift.arrays import Array, Columns, Ragged, read_only, take
from reelsift.kernels import kernel
from reelsift.kernels.grouping import group_by
from reelsift.search import geometry
from reelsift.search.diffusion import Diffusion
from reelsift.search.neighbours import FRAME_COLUMNS, find_neighbours, merge_neighbours
from reelsift.search.scorer import Piece, Scorer, best_of_each, in_order
from reelsift.settings import Count, Share

TYPICAL_CLUTTER = 200  # descriptors; keeps a nearly empty frame from winning on one vote
FRAMES_A_SHOT = 4  # checked for geometry
UNCHECKED = 0.01  # What a vote is worth before any other match agrees with it.
_SLOTS = 1 << 14


class Votes(NamedTuple):
    frames: Columns  # those with a vote, in order of `key`
    sums: Array  # (frames, views)
    starts: Array  # (frames, views): each run of matches
    ends: Array
    matches: geometry.Matches


class Voting(Scorer, frozen=True, tag="voting"):
    """A match's vote is how much nearer it is than its query descriptor's k-th nearest shot.

    Repeated patterns can't pile votes up: a query descriptor votes once in a frame, and a frame's
    keypoint keeps one vote from each view.
    """

    ENCODING: ClassVar = "codes"

    neighbours: Count = 40  # shots
    background: Share = 0.2  # What a descriptor outside the mask counts for.
    checked: Count = 1000  # The best shots, whose geometry is checked.
    inliers: Count = 8  # that make a hit verified
    diffusion: Diffusion | None = None

    def reranker(self) -> Scorer | None:
        return self.diffusion

    def prepare(self, views: Ragged, figures: Columns) -> Columns:
        scale = geometry.SIDE / np.maximum(views.rows["width"], views.rows["height"])
        corners = views.rows["box"][:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 4, 2) - 0.5
        return {name: views.items[name] for name in ("word", "code", "radius")} | {
            "place": geometry.places_of(views),
            "inside": views.items["distance"] == 0,
            "view": views.owners.astype(np.int32),
            "example": views.rows["example"],
            "corners": corners * scale[:, None, None],
        }

    def score(self, query: Columns, piece: Piece) -> Columns:
        return find_neighbours(query, piece, self.neighbours)

    def combine(self, query: Columns, partials: Sequence[Columns]) -> Columns:
        return merge_neighbours(partials, self.neighbours)

    def count(self, query: Columns, found: Columns) -> Votes:
        """The votes for each frame, before geometry."""
        voted = np.argsort(found["key"])
        numbers = np.zeros(len(found["key"]), np.int32)
        numbers[voted] = np.arange(len(voted))
        order, offsets = group_by(numbers[found["frame"]], len(voted))
        descriptors = np.repeat(
            np.arange(len(query["view"]), dtype=np.int32), np.diff(found["offsets"])
        )
        descriptors, places = descriptors[order], found["place"][order]
        weights = np.where(query["inside"], 1, self.background).astype(np.float32)
        votes = (found["limit"][descriptors] - found["level"][order]) * weights[descriptors]
        sums, bounds = _tally(
            offsets, query["view"][descriptors], places, votes, len(query["example"])
        )
        return Votes(
            {name: found[name][voted] for name in FRAME_COLUMNS},
            sums,
            bounds[:, :-1],
            bounds[:, 1:],
            geometry.Matches(
                descriptors,
                places.view(np.uint8).reshape(-1, 4),
                votes,
                read_only(query["place"]),
                read_only(query["inside"]),
            ),
        )

    def rank(self, query: Sequence[Columns], partials: Sequence[Columns]) -> Columns:
        votes, examples = self.count(query[0], partials[0]), query[0]["example"]
        frames = votes.frames
        damping = np.sqrt(frames["size"] + TYPICAL_CLUTTER)[:, None]
        plain, frame_scores = _pool(frames, votes.sums / damping, examples)
        checked = self._shortlist(frames["shot"], in_order(plain)["shot"], frame_scores)
        scores = UNCHECKED * votes.sums
        runs = votes.starts[checked].ravel(), votes.ends[checked].ravel()
        scores[checked] += geometry.consistency(votes.matches, *runs).reshape(-1, len(examples))
        shots = in_order(_pool(frames, scores / damping, examples)[0])
        return shots | self._verify(query[0], votes, shots["key"], scores)

    def _shortlist(self, shots: Array, ranking: Array, scores: Array) -> Array:
        """The best few frames of the best shots."""
        frames = np.flatnonzero(np.isin(shots, ranking[: self.checked]))
        frames = frames[np.lexsort([-scores[frames], shots[frames]])]
        place_in_shot = np.arange(len(frames)) - np.searchsorted(shots[frames], shots[frames])
        return frames[place_in_shot < FRAMES_A_SHOT]

    def _verify(self, query: Columns, votes: Votes, keys: Array, scores: Array) -> Columns:
        """For each ranked frame, whether the object is `verified`, and its `outline` in pixels."""
        frames = np.searchsorted(votes.frames["key"], keys[: self.checked])
        # The view that scores best may owe that to its background, so two are tried.
        views = np.argsort(-scores[frames], axis=1, kind="stable")[:, :2]
        runs = (bounds[frames[:, None], views].ravel() for bounds in (votes.starts, votes.ends))
        maps, inliers = geometry.verify(votes.matches, *runs)
        best = best_of_each(np.repeat(np.arange(len(frames)), views.shape[1]), inliers)
        maps, corners = maps[best], query["corners"][views.ravel()[best]]
        sides = np.maximum(votes.frames["width"], votes.frames["height"])[frames] / geometry.SIDE
        verified, outlines = np.zeros(len(keys), bool), np.zeros((len(keys), 4, 2), np.float32)
        verified[: len(frames)] = inliers[best] >= self.inliers
        mapped = np.einsum("nij,ncj->nci", maps[:, :, :2], corners) + maps[:, None, :, 2]
        outlines[: len(frames)] = mapped * sides[:, None, None]
        return {"verified": verified, "outline": outlines}


def _pool(frames: Columns, scores: Array, examples: Array) -> tuple[Columns, Array]:
    """Shots' and frames' scores from those of (frame, view). Every example has the same say."""
    if not len(scores):
        return {"shot": frames["shot"], "key": frames["key"], "score": np.zeros(0)}, np.zeros(0)
    scores = np.maximum.reduceat(scores, np.unique(examples, return_index=True)[1], axis=1)
    by_shot = np.maximum.reduceat(scores, np.unique(frames["shot"], return_index=True)[1])
    says = 1 / by_shot.sum(axis=0).clip(1e-30) / scores.shape[1]
    frame_scores = (scores * says).sum(axis=1)
    best = take(
        {name: frames[name] for name in ("shot", "key")}, best_of_each(frames["shot"], frame_scores)
    )
    return best | {"score": (by_shot * says).sum(axis=1)}, frame_scores


@kernel
def _tally(
    offsets: Array, views: Array, places: Array, votes: Array, count: int
) -> tuple[Array, Array]:
    """Sum the votes of each frame and view, after zeroing all but the best at each keypoint."""
    sums = np.zeros((len(offsets) - 1, count))
    bounds = np.empty((len(offsets) - 1, count + 1), np.int64)
    holders = np.full(_SLOTS, -1, np.int64)  # a hash table of the matches seen, by place
    for frame in range(len(sums)):
        at = bounds[frame, 0] = offsets[frame]
        for view in range(count):
            start, total = at, 0.0
            while at < offsets[frame + 1] and views[at] == view:
                slot = places[at] * 2654435761 >> 18 & _SLOTS - 1
                rival = holders[slot]
                if rival < start or places[rival] != places[at]:
                    holders[slot], total = at, total + votes[at]
                elif votes[at] > votes[rival]:
                    holders[slot], total = at, total + votes[at] - votes[rival]
                    votes[rival] = 0
                else:
                    votes[at] = 0
                at += 1
            sums[frame, view], bounds[frame, view + 1] = total, at
    return sums, bounds
