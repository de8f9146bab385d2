"""Chunks of descriptors to shards of an index.

    mapper    some chunks   ->  shard number: where those frames' words and codes lie
    reducer   one shard     ->  its histograms or inverted lists, stored

A shard is a stretch of the timeline, so a new video adds shards and rewrites none.
"""

from collections.abc import Iterator

from reelsift.arrays import Ragged
from reelsift.store.records import Part
from reelsift.workflows.parcels import Parcel, open_parcel
from reelsift.workflows.shards import EncodePlan, build_shard, encode_chunks
from reelsift_jobs.base import Job


class Encode(Job):
    PLAN, TASK, SHUFFLED, RESULT = EncodePlan, list[Part], Parcel, Part

    def mapper(self, _: None, chunks: list[Part]) -> Iterator[tuple[int, Parcel]]:
        yield from self.post(encode_chunks(self.store, self.plan, chunks))

    def reducer(self, shard: int, parcels: Iterator[Parcel]) -> Iterator[tuple[int, Part]]:
        shares = [open_parcel(self.store, parcel, Ragged) for parcel in parcels]
        yield shard, build_shard(self.store, self.plan, shares)


JOB = Encode

if __name__ == "__main__":
    JOB.run()
