"""One round of learning a vocabulary.

    mapper    some chunks          ->  branch: its share of a sample, or of the sums per centre
    reducer   a run of branches    ->  the levels below them, or their centres moved

A branch is a run of nodes whose sample fits in one task, so subtrees grow in parallel.
"""

from collections.abc import Iterator

from reelsift.arrays import Columns
from reelsift.store.records import Part
from reelsift.workflows.parcels import Parcel, open_parcel, post_parcels
from reelsift.workflows.vocabularies import Round, learn_branch, sample_branches
from reelsift_jobs.base import Job


class Codebook(Job):
    PLAN, TASK, SHUFFLED, RESULT = Round, list[Part], Parcel, Parcel

    def mapper(self, _: None, chunks: list[Part]) -> Iterator[tuple[int, Parcel]]:
        shares = sample_branches(self.store, self.plan, chunks)
        yield from enumerate(post_parcels(self.store, self.options.folder, shares))

    def reducer(self, branch: int, parcels: Iterator[Parcel]) -> Iterator[tuple[int, Parcel]]:
        shares = (open_parcel(self.store, parcel, Columns) for parcel in parcels)
        levels = learn_branch(self.store, self.plan, branch, shares)
        yield branch, post_parcels(self.store, self.options.folder, [levels])[0]


JOB = Codebook

if __name__ == "__main__":
    JOB.run()
