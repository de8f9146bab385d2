"""Labelled examples to classifiers (TNO 2013, section 2.6).

    mapper    some shards   ->  each label: where the examples' vectors lie
    reducer   one label     ->  its classifiers, fitted, calibrated and stored

Every example serves every label, as a positive or a negative, but is written only once.
"""

from collections.abc import Iterator

from reelsift.store.records import Part
from reelsift.workflows.fitting import Fitted, Gathered, TrainPlan, Unfit, fit, gather
from reelsift_jobs.base import Job


class Train(Job):
    PLAN, TASK, SHUFFLED, RESULT = TrainPlan, list[Part], Gathered, Fitted | Unfit

    def mapper(self, _: None, shards: list[Part]) -> Iterator[tuple[str, Gathered]]:
        for (channel, keys), sums in self.post(gather(self.store, self.plan, shards)):
            for label in self.plan.positives:
                yield label, Gathered(channel, keys, sums)

    def reducer(
        self, label: str, shares: Iterator[Gathered]
    ) -> Iterator[tuple[str, Fitted | Unfit]]:
        yield label, fit(self.store, self.plan, label, list(shares))


JOB = Train

if __name__ == "__main__":
    JOB.run()
