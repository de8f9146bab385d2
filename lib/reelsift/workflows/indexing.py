"""The encode job's work, and the driver's plan for it."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reelsift.arrays import Array, Ragged
from reelsift.codebooks import kmeans
from reelsift.codebooks.tree import VocabularyTree
from reelsift.errors import ReelsiftError
from reelsift.presets import Channel, Index
from reelsift.store.records import File, Part, Video
from reelsift.store.store import Store
from reelsift.store.tables import read_row_groups, write_table
from reelsift.store.timeline import Timeline
from reelsift.workflows.batches import part_batches
from reelsift.workflows.children import report_progress
from reelsift.workflows.launch import Launcher
from reelsift.workflows.training import count_descriptors, load_tree

BYTES_A_POSTING = 32  # A shard is then about the size of a chunk.


class EncodePlan(Struct, frozen=True):
    index: Index
    vocabulary: File
    stage: str
    folder: str
    timeline: Timeline  # of the videos to encode
    shards: Array  # the shard of each of its shots


def encode(
    launcher: Launcher,
    channel: Channel,
    vocabulary: File,
    videos: Sequence[Video],
    chunks: Sequence[Part],
    folder: str,
) -> list[Part]:
    """New shards for `videos`, whose features are somewhere in `chunks`."""
    assert channel.index
    wanted = {video.id for video in videos}
    chunks = [
        replace(chunk, videos={id_: n for id_, n in chunk.videos.items() if id_ in wanted})
        for chunk in chunks
        if not wanted.isdisjoint(chunk.videos)
    ]
    count = math.ceil(
        (count_descriptors(chunks) + 1) * BYTES_A_POSTING / launcher.options.chunk_bytes
    )
    shots = np.array([video.shot(n) for video in videos for n in range(len(video.shot_starts))])
    frames = np.cumsum(np.diff(shots) * channel.rate + 1)
    shards = ((frames - 0.5) / frames[-1] * count).astype(np.int32)
    stage = channel.index_stage(vocabulary.sha256)
    plan = EncodePlan(channel.index, vocabulary, stage, folder, Timeline.of(videos), shards)
    parts = [
        part for _, part in launcher.run("encode", plan, part_batches(chunks, launcher), count)
    ]
    if (indexed := count_descriptors(parts)) != (expected := count_descriptors(chunks)):
        raise ReelsiftError(f"the encode job indexed {indexed} descriptors of {expected}")
    return parts


def warm_up(channel: Channel) -> None:
    """Load or compile the kernels of the codebook and encode jobs, by indexing some noise."""
    assert channel.index
    features = channel.warm_up().with_rows(shot=np.zeros(1, np.int64))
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
            shards = plan.shards[frames.rows["shot"]]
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
