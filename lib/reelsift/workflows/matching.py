"""The match job's work, which a search in one process does too."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from msgspec import Struct

from reelsift.arrays import Columns
from reelsift.search.diffusion import Diffusion
from reelsift.search.glocal import Glocal
from reelsift.search.intersection import Census, Intersection
from reelsift.search.knn import NearestVotes
from reelsift.search.ratio_test import RatioTest
from reelsift.search.scorer import Piece, Scorer
from reelsift.search.voting import Voting
from reelsift.store.records import Part
from reelsift.store.store import Store
from reelsift.store.tables import read_row_groups, read_table
from reelsift.store.timeline import Timeline
from reelsift.workflows.children import report_progress

Partial = dict[str, Columns]  # one query's, by stage

MOST_WAITING = 16  # partial results, before they are combined


if TYPE_CHECKING:
    AnyPass = Scorer
else:  # Decoding needs the members spelt out.
    AnyPass = RatioTest | NearestVotes | Intersection | Census | Glocal | Voting | Diffusion


class MatchPlan(Struct, frozen=True):
    scorer: AnyPass
    stages: list[str]  # of each channel's parts
    queries: list[list[Columns]]  # by query, then by channel
    figures: list[Columns]  # by channel
    timeline: Timeline


def read_pieces(store: Store, plan: MatchPlan, part: Part) -> Iterator[Piece]:
    figures = plan.figures[plan.stages.index(part.stage)]
    if part.postings:
        # Postings point at rows by number, so dead rows stay, marked.
        frames = plan.timeline.place(read_table(store, part.file), list(part.videos))
        yield Piece(frames, read_table(store, part.postings), figures)
        return
    columns = plan.scorer.READS and ("video", "time", *plan.scorer.READS)
    for frames in read_row_groups(store, part.file, columns, part.videos):
        yield Piece(plan.timeline.place(frames), None, figures)


def score_piece(plan: MatchPlan, stage: str, piece: Piece, query: int) -> Partial:
    report_progress()
    return {stage: plan.scorer.score(plan.queries[query][plan.stages.index(stage)], piece)}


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

    def add(self, partial: Partial) -> None:
        for stage, columns in partial.items():
            self._waiting.setdefault(stage, []).append(columns)
            if len(self._waiting[stage]) > MOST_WAITING:
                self._waiting[stage] = [self._combine(stage)]

    def combined(self) -> Partial:
        return {stage: self._combine(stage) for stage in self._waiting}

    def ranking(self) -> Columns:
        combined = self.combined()
        return self._plan.scorer.rank(
            list(self._query.values()), [combined[s] for s in self._query]
        )

    def _combine(self, stage: str) -> Columns:
        return self._plan.scorer.combine(self._query[stage], self._waiting[stage])
