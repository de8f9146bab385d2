"""Queries to ranked shots (TNO 2013, figure 4, right).

    mapper    some chunks or shards   ->  query number: where its partial result lies
    reducer   one query               ->  its ranking

Each part is read once for all queries.
"""

from collections.abc import Iterator

from reelsift.arrays import Columns
from reelsift.store.records import Part
from reelsift.workflows.matching import MatchPlan, merge, score_parts
from reelsift.workflows.parcels import Parcel, open_parcel
from reelsift_jobs.base import Job


class Match(Job):
    PLAN, TASK, SHUFFLED, RESULT = MatchPlan, list[Part], Parcel, Columns

    def mapper(self, _: None, parts: list[Part]) -> Iterator[tuple[int, Parcel]]:
        yield from self.post(enumerate(score_parts(self.store, self.plan, parts)))

    def reducer(self, query: int, parcels: Iterator[Parcel]) -> Iterator[tuple[int, Columns]]:
        partials = (open_parcel(self.store, parcel, dict[str, Columns]) for parcel in parcels)
        yield query, merge(self.plan, query, partials)


JOB = Match

if __name__ == "__main__":
    JOB.run()
