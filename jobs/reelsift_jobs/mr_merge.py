"""Many small chunks to few large ones, without their dead rows.

mapper    chunks of one stage   ->  the new chunk's name: what it replaces
reducer   one new chunk         ->  the same
"""

from collections.abc import Iterator

from reelsift.store.records import Merge, Part
from reelsift.workflows.upkeep.merging import merge_chunks
from reelsift_jobs.base import Job


class MergeChunks(Job):
    PLAN, TASK = str, list[Part]  # The plan is the folder to write in.
    SHUFFLED = RESULT = Merge

    def mapper(self, _: None, chunks: list[Part]) -> Iterator[tuple[str, Merge]]:
        merge = merge_chunks(self.store, self.plan, chunks)
        yield merge.new.file.name, merge

    def reducer(self, name: str, merges: Iterator[Merge]) -> Iterator[tuple[str, Merge]]:
        yield name, next(merges)


JOB = MergeChunks

if __name__ == "__main__":
    JOB.run()
