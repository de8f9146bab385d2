"""One round of learning a vocabulary.

    mapper    some chunks          ->  branch: its share of a sample, or of the sums per centre
    reducer   a run of branches    ->  the levels below them, or their centres moved

A branch is a run of nodes whose sample fits in one task, so subtrees grow in parallel.
"""

from collections.abc import Iterator

from reelsift.arrays import Columns
from reelsift.store.records import Part
from reelsift.workflows.parcels import Parcel, open_parcel
from reelsift.workflows.vocabularies import Round, learn_branch, sample_branches
from reelsift_jobs.base import Job


class Codebook(Job):
    PLAN, TASK, SHUFFLED, RESULT = Round, list[Part], Parcel, Parcel

    def mapper(self, _: None, chunks: list[Part]) -> Iterator[tuple[int, Parcel]]:
        yield from self.post(enumerate(sample_branches(self.store, self.plan, chunks)))

    def reducer(self, branch: int, parcels: Iterator[Parcel]) -> Iterator[tuple[int, Parcel]]:
        shares = (open_parcel(self.store, parcel, Columns) for parcel in parcels)
        levels = learn_branch(self.store, self.plan, branch, shares)
        yield from self.post([(branch, levels)])


JOB = Codebook

if __name__ == "__main__":
    JOB.run()
