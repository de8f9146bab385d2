"""The encode job's work: from chunks of descriptors to shards of an index."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
from msgspec import Struct

from reelsift.arrays import Array, Ragged
from reelsift.codebooks import kmeans
from reelsift.codebooks.tree import VocabularyTree
from reelsift.presets import Channel, Index
from reelsift.store.mapped import write_mappable
from reelsift.store.records import File, Part
from reelsift.store.store import Store
from reelsift.store.tables import read_row_groups, write_table
from reelsift.store.timeline import PLACES, Timeline
from reelsift.workflows.children import report_progress
from reelsift.workflows.vocabularies import load_tree

MOST_FRAMES = 512  # encoded at once


class EncodePlan(Struct, frozen=True):
    index: Index
    vocabulary: File
    stage: str
    folder: str
    timeline: Timeline  # of the videos to encode
    edges: Array  # the key at which each shard begins


@cache
def warm_up(channel: Channel) -> None:
    """Load or compile the kernels of the codebook and encode jobs, by indexing some noise."""
    assert channel.index
    zero = np.zeros(1, np.int64)
    features = channel.features.describe_noise().with_rows(shot=zero, video=zero, time=zero)
    vectors = channel.index.codebook.embed(features.items["descriptors"])
    kmeans.lots(vectors)
    root = np.zeros((1, vectors.shape[1]), np.uint8)
    tree = VocabularyTree(kmeans.grow(vectors, np.zeros(len(vectors), np.int32), root, [2], 1))
    channel.index.encoding.build(channel.index.encoding.encode(features, vectors, tree), tree)


def bytes_a_frame(store: Store, channel: Channel, vocabulary: File) -> int:
    """What an encoded frame takes even with no descriptors, which for a pooling is a great deal."""
    assert channel.index
    blank, tree = channel.blank(), load_tree(store, vocabulary)
    vectors = channel.index.codebook.embed(blank.items["descriptors"])
    return channel.index.encoding.encode(blank, vectors, tree).nbytes


def encode_chunks(
    store: Store, plan: EncodePlan, chunks: Sequence[Part]
) -> Iterator[tuple[int, Ragged]]:
    """These chunks' frames, encoded, a few at a time, with the shard that they belong to."""
    codebook = plan.index.codebook
    tree = load_tree(store, plan.vocabulary, codebook.beam)
    for chunk in chunks:
        for group in map(
            plan.timeline.place, read_row_groups(store, chunk.file, videos=chunk.videos)
        ):
            shards = np.searchsorted(plan.edges, group.rows["key"], "right") - 1
            for shard in np.unique(shards).tolist():
                rows = np.flatnonzero(shards == shard)
                for features in map(
                    group.take, np.split(rows, range(MOST_FRAMES, len(rows), MOST_FRAMES))
                ):
                    vectors = codebook.embed(features.items["descriptors"])
                    frames = plan.index.encoding.encode(features, vectors, tree)
                    yield shard, frames.with_rows(descriptors=features.counts)
            report_progress()


def build_shard(store: Store, plan: EncodePlan, shares: Sequence[Ragged]) -> Part:
    frames = Ragged.join(shares)
    frames = frames.take(np.argsort(frames.rows["key"], kind="stable"))
    ids, owners = np.unique(frames.rows["video"], return_inverse=True)
    counts = np.bincount(owners, frames.rows.pop("descriptors")).astype(np.int64)
    rows, postings = plan.index.encoding.build(frames, load_tree(store, plan.vocabulary))
    stored = {name: column for name, column in rows.rows.items() if name not in PLACES}
    return Part(
        plan.stage,
        write_table(store, plan.folder, [Ragged.flat(stored)]),
        dict(zip(ids.tolist(), counts.tolist(), strict=True)),
        None if postings is None else write_mappable(store, plan.folder, postings),
    )
