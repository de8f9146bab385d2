"""The encode job's work: from chunks of descriptors to shards of an index."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

import numpy as np
from msgspec import Struct

from reelsift.arrays import Array, Ragged
from reelsift.codebooks import kmeans
from reelsift.codebooks.tree import VocabularyTree
from reelsift.presets import Channel, Index
from reelsift.store.records import File, Part
from reelsift.store.store import Store
from reelsift.store.tables import read_row_groups, write_table
from reelsift.store.timeline import Timeline
from reelsift.workflows.children import report_progress
from reelsift.workflows.vocabularies import load_tree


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


def encode_chunks(store: Store, plan: EncodePlan, chunks: Sequence[Part]) -> dict[int, Ragged]:
    """These chunks' frames, encoded, for each shard that they belong to."""
    codebook, shares = plan.index.codebook, defaultdict(list)
    tree = load_tree(store, plan.vocabulary, codebook.beam)
    for chunk in chunks:
        for features in read_row_groups(store, chunk.file, videos=chunk.videos):
            vectors = codebook.embed(features.items["descriptors"])
            frames = plan.index.encoding.encode(plan.timeline.place(features), vectors, tree)
            frames = frames.with_rows(descriptors=features.counts)
            shards = np.searchsorted(plan.edges, frames.rows["key"], "right") - 1
            for shard in np.unique(shards).tolist():
                shares[shard].append(frames.take(shards == shard))
            report_progress()
    return {shard: Ragged.join(tables) for shard, tables in shares.items()}


def build_shard(store: Store, plan: EncodePlan, shares: Sequence[Ragged]) -> Part:
    frames = Ragged.join(shares)
    frames = frames.take(np.argsort(frames.rows["key"], kind="stable"))
    ids, owners = np.unique(frames.rows["video"], return_inverse=True)
    counts = np.bincount(owners, frames.rows.pop("descriptors")).astype(np.int64)
    rows, postings = plan.index.encoding.build(frames, load_tree(store, plan.vocabulary))
    # Keys and shot numbers hold only for one set of videos, so they are not stored.
    stored = {name: column for name, column in rows.rows.items() if name not in ("key", "shot")}
    return Part(
        plan.stage,
        write_table(store, plan.folder, [Ragged.flat(stored)]),
        dict(zip(ids.tolist(), counts.tolist(), strict=True)),
        None if postings is None else write_table(store, plan.folder, [postings]),
    )
