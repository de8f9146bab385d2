"""A model and a collection to rankings.

mapper    some shards   ->  each label: where those vectors' raw scores lie
reducer   one label     ->  its features fused, and its clips or shots ranked

Without examples, a label is an event kit's query, and the model is a bank of concepts.
"""

from collections.abc import Iterator

from reelsift.arrays import Columns
from reelsift.store.records import Part
from reelsift.workflows.parcels import Parcel, open_parcel
from reelsift.workflows.scoring import ScorePlan, rank, score_shards
from reelsift_jobs.base import Job


class Score(Job):
    PLAN, TASK, SHUFFLED, RESULT = ScorePlan, list[Part], Parcel, Columns

    def mapper(self, _: None, shards: list[Part]) -> Iterator[tuple[str, Parcel]]:
        scores = score_shards(self.store, self.plan, shards)
        yield from self.post(zip(self.plan.labels, scores, strict=True))

    def reducer(self, label: str, parcels: Iterator[Parcel]) -> Iterator[tuple[str, Columns]]:
        partials = (open_parcel(self.store, parcel, Columns) for parcel in parcels)
        yield label, rank(self.store, self.plan, label, partials)


JOB = Score

if __name__ == "__main__":
    JOB.run()
