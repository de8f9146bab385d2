"""What every scorer does. Jobs and searches in one process call the same methods."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from reelsift.arrays import Array, Columns, Ragged, concatenate, take
from reelsift.settings import Choice


@dataclass(frozen=True)
class Piece:
    """A row group of a chunk, or a shard of an index."""

    frames: Ragged  # Rows have `key`, `shot` and `clip`, all -1 where the video is not live.
    postings: Ragged | None = None  # a row a word; items name their `frame`
    figures: Columns = field(default_factory=dict)  # of the whole collection, from the census
    _memory: dict[object, Any] = field(default_factory=dict)

    def derived[Derived](self, make: Callable[..., Derived], *arguments: object) -> Derived:
        """`make(self, *arguments)`, worked out once for all queries."""
        if (key := (make, arguments)) not in self._memory:
            self._memory[key] = make(self, *arguments)
        return self._memory[key]

    def lists(self, words: Array) -> tuple[Array, Array]:
        """Where each word's postings start and end."""
        bounds = self.derived(_list_bounds)
        return bounds.take(words, mode="clip"), bounds.take(words + 1, mode="clip")


def _list_bounds(piece: Piece) -> Array:
    assert piece.postings is not None
    words = piece.postings.rows["word"]
    if len(words) and words[-1] == len(words) - 1:
        return piece.postings.offsets
    return np.repeat(
        piece.postings.offsets, np.diff(words, prepend=-1, append=words.max(initial=-1) + 1)
    )


class Scorer(Choice, frozen=True):
    """Queries and partial results are lists with one set of arrays for each of the channels.

    No result may depend on how the collection is cut into pieces, or on their order.
    """

    READS: ClassVar[tuple[str, ...] | None] = None  # the columns it needs; None for all
    ENCODING: ClassVar[str | None] = None  # the kind of index it needs

    @property
    def is_compact(self) -> bool:
        """Whether its parts are worth keeping in memory. Raw descriptors may be terabytes."""
        return bool(self.ENCODING)

    def of_channel(self, number: int) -> Scorer:
        """The scorer that prepares, scores and combines for one of a preset's channels."""
        return self

    def prepare(self, views: Ragged, figures: Columns) -> Columns:
        """One channel's query, from a row of features for each view of each example."""
        raise NotImplementedError

    def score(self, query: Columns, piece: Piece) -> Columns:
        """One channel's partial result."""
        raise NotImplementedError

    def combine(self, query: Columns, partials: Sequence[Columns]) -> Columns:
        """Partial results as one, which can be combined again."""
        return concatenate(partials)

    def rank(self, query: Sequence[Columns], partials: Sequence[Columns]) -> Columns:
        """Shots, best first: `shot`, `score` and the `key` of the best frame."""
        raise NotImplementedError

    def census(self) -> Scorer | None:
        """A pass that comes first, once a snapshot, and whose result is a channel's figures."""
        return None

    def reranker(self) -> Scorer | None:
        """A pass that comes last, whose query is this one's ranking."""
        return None

    def follow_up(
        self, query: Sequence[Columns], ranking: Columns, figures: Sequence[Columns]
    ) -> list[Columns]:
        """The reranker's query for each channel."""
        return [ranking] * len(query)


def positions_in(values: Array, wanted: Array) -> tuple[Array, Array]:
    """Which `values` are among the distinct `wanted`, and where there."""
    order = np.argsort(wanted)
    found = np.flatnonzero(np.isin(values, wanted))
    return found, order[np.searchsorted(wanted, values[found], sorter=order)]


def best_of_each(groups: Array, *merits: Array) -> Array:
    """The index of each group's best member, by each merit in turn."""
    order = np.lexsort([*(-merit for merit in reversed(merits)), groups])
    return order[np.diff(groups[order], prepend=-1) != 0]


def in_order(shots: Columns, *tiebreaks: Array) -> Columns:
    """The shots that scored, best first. The last tie goes to the earlier path and time."""
    order = np.lexsort([shots["shot"], *(-merit for merit in reversed(tiebreaks)), -shots["score"]])
    return take(shots, order[shots["score"][order] > 0])


def sum_by_shot(frames: Columns) -> Columns:
    """A ranking in which a shot scores the sum of its frames."""
    frames = take(frames, np.argsort(frames["key"], kind="stable"))
    shots = take(frames, best_of_each(frames["shot"], frames["score"]))
    totals = np.bincount(np.searchsorted(shots["shot"], frames["shot"]), frames["score"])
    return in_order(shots | {"score": totals})
