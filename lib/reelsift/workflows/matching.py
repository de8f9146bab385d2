"""The match job's work, which a search in one process does too."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from msgspec import Struct

from reelsift.arrays import Columns, Ragged
from reelsift.presets import AnyScorer
from reelsift.search.diffusion import Diffusion
from reelsift.search.intersection import Census
from reelsift.search.scorer import Piece, Scorer
from reelsift.search.vectors import Sample
from reelsift.search.words import Reconsidered, Words
from reelsift.store.mapped import map_table
from reelsift.store.records import Part
from reelsift.store.store import Store
from reelsift.store.tables import read_row_groups, read_table
from reelsift.store.timeline import Timeline
from reelsift.workflows.children import report_progress

Partial = dict[str, Columns]  # one query's, by stage

MOST_WAITING = 3  # Partial results are combined once they are this many times the largest.


if TYPE_CHECKING:
    AnyPass = Scorer
else:  # Decoding needs the members spelt out.
    AnyPass = AnyScorer | Census | Diffusion | Sample | Words | Reconsidered


class MatchPlan(Struct, frozen=True):
    scorer: AnyPass
    stages: list[str]  # of each channel's parts
    queries: list[list[Columns]]  # by query, then by channel
    figures: list[Columns]  # by channel
    timeline: Timeline

    def scorer_of(self, stage: str) -> Scorer:
        return self.scorer.of_channel(self.stages.index(stage))


def read_whole(store: Store, plan: MatchPlan, part: Part) -> tuple[Ragged, Ragged | None]:
    """A part's frames and postings, dead rows included."""
    frames = read_table(store, part.file, _columns(plan, part))
    return frames, map_table(store, part.postings) if part.postings else None


def as_piece(plan: MatchPlan, part: Part, frames: Ragged, postings: Ragged | None) -> Piece:
    """Postings point at rows by number, so dead rows stay, marked."""
    figures = plan.figures[plan.stages.index(part.stage)]
    return Piece(plan.timeline.place(frames, list(part.videos)), postings, figures)


def read_pieces(store: Store, plan: MatchPlan, part: Part) -> Iterator[Piece]:
    if part.postings:
        yield as_piece(plan, part, *read_whole(store, plan, part))
        return
    for frames in read_row_groups(store, part.file, _columns(plan, part), part.videos):
        yield as_piece(plan, part, frames, None)


def _columns(plan: MatchPlan, part: Part) -> tuple[str, ...] | None:
    wanted = plan.scorer_of(part.stage).READS
    return wanted and ("video", "time", *wanted)


def score_piece(plan: MatchPlan, stage: str, piece: Piece, query: int) -> Partial:
    report_progress()
    return {
        stage: plan.scorer_of(stage).score(plan.queries[query][plan.stages.index(stage)], piece)
    }


def score_parts(store: Store, plan: MatchPlan, parts: Sequence[Part]) -> list[Partial]:
    """Each query's partial result over `parts`, which are read once."""
    piles = [Pile(plan, query) for query in range(len(plan.queries))]
    for part in parts:
        for piece in read_pieces(store, plan, part):
            for query, pile in enumerate(piles):
                pile.add(score_piece(plan, part.stage, piece, query))
    return [pile.combined() for pile in piles]


def merge(plan: MatchPlan, query: int, partials: Iterable[Partial]) -> Columns:
    pile = Pile(plan, query)
    for partial in partials:
        pile.add(partial)
    return pile.ranking()


class Pile:
    """One query's partial results, combined as they come so that memory stays bounded."""

    def __init__(self, plan: MatchPlan, query: int) -> None:
        self._plan, self._query = plan, dict(zip(plan.stages, plan.queries[query], strict=True))
        self._waiting: dict[str, list[Columns]] = {}
        self._sizes: dict[str, tuple[int, int]] = {}  # their bytes in all, and the largest one's

    def add(self, partial: Partial) -> None:
        for stage, columns in partial.items():
            self._waiting.setdefault(stage, []).append(columns)
            size, (total, largest) = _bytes(columns), self._sizes.get(stage, (0, 0))
            total, largest = total + size, max(largest, size)
            if total > MOST_WAITING * largest:
                self._waiting[stage] = [self._combine(stage)]
                total = largest = _bytes(self._waiting[stage][0])
            self._sizes[stage] = total, largest

    def combined(self) -> Partial:
        return {stage: self._combine(stage) for stage in self._waiting}

    def ranking(self) -> Columns:
        combined = self.combined()
        return self._plan.scorer.rank(
            list(self._query.values()), [combined[s] for s in self._query]
        )

    def _combine(self, stage: str) -> Columns:
        return self._plan.scorer_of(stage).combine(self._query[stage], self._waiting[stage])


def _bytes(columns: Columns) -> int:
    return sum(column.nbytes for column in columns.values())
