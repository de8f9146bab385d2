"""Keeping each channel's index whole: when to learn a vocabulary, and what to encode."""

import math
from collections.abc import Sequence

import numpy as np

from reelsift.arrays import Array, offsets_of
from reelsift.encoding.encoding import STRETCH
from reelsift.errors import InputError, ReelsiftError
from reelsift.presets import Channel
from reelsift.store.records import Change, File, Video, Vocabulary
from reelsift.store.store import Store
from reelsift.store.timeline import Timeline, keys_of
from reelsift.workflows.batches import part_batches
from reelsift.workflows.draft import Draft
from reelsift.workflows.shards import EncodePlan, bytes_a_frame, warm_up
from reelsift.workflows.vocabularies import count_descriptors, learn_vocabulary

# A vocabulary is learned again when the store has grown this many times over, so all the
# re-indexing of a store's life costs about what indexing it twice would.
OUTGROWN = 2
BYTES_A_DESCRIPTOR = 32  # in a shard, roughly; a shard is then about the size of a chunk


def update_index(
    draft: Draft, channel: Channel, videos: Sequence[Video], may_relearn: bool
) -> None:
    snapshot = draft.snapshot
    chunks = snapshot.parts(channel.features_stage, videos)
    if not (channel.index and chunks):
        return
    vocabulary = snapshot.vocabularies.get(channel.codebook_stage)
    # A trained model would mean nothing under new words.
    is_free = may_relearn and not (vocabulary and vocabulary.file in snapshot.vocabularies_in_use)
    if not vocabulary or (is_free and count_descriptors(chunks) > OUTGROWN * vocabulary.trained_on):
        _warm_up(draft, channel)
        vocabulary = learn_vocabulary(draft.launcher, channel.index.codebook, chunks, draft.folder)
        draft.apply(Change(vocabularies={channel.codebook_stage: vocabulary}))
    extracted = {video for chunk in chunks for video in chunk.videos}
    lacking = snapshot.lacking(channel.searched_stage(draft.snapshot.vocabularies), videos)
    if unindexed := [video for video in lacking if video.id in extracted]:
        _warm_up(draft, channel)
        _encode(draft, channel, vocabulary.file, unindexed)


def borrow_vocabularies(draft: Draft, lender: Store) -> set[str]:
    """Copy another store's vocabularies for these presets, and return their stages."""
    theirs = lender.latest().vocabularies
    stages = {channel.codebook_stage for channel, _ in draft.channels()} & theirs.keys()
    if not stages:
        raise InputError(f"{lender.uri} has no codebook for these presets; ingest there first")
    for stage in stages:
        file, own = theirs[stage].file, draft.snapshot.vocabularies.get(stage)
        if not own or own.file.sha256 != file.sha256:
            with lender.filesystem.open(lender.locate(file.name)) as content:
                copy = draft.store.add(draft.folder, ".parquet", content)
            draft.apply(Change(vocabularies={stage: Vocabulary(copy, theirs[stage].trained_on)}))
    return stages


def _warm_up(draft: Draft, channel: Channel) -> None:
    if not draft.launcher.options.runner:  # Forked tasks inherit the kernels.
        warm_up(channel)


def _encode(draft: Draft, channel: Channel, vocabulary: File, videos: Sequence[Video]) -> None:
    assert channel.index
    launcher, chunks = draft.launcher, draft.snapshot.parts(channel.features_stage, videos)
    expected = count_descriptors(chunks)
    frames = sum(
        1 + (video.duration or 0) * channel.rate_for(video.duration or 0) for video in videos
    )
    size = expected * BYTES_A_DESCRIPTOR + frames * bytes_a_frame(draft.store, channel, vocabulary)
    count = math.ceil(size / launcher.options.chunk_bytes)
    edges = _shard_edges(videos, channel.index.encoding.keeps_shots_whole, count)
    stage = channel.searched_stage(draft.snapshot.vocabularies)
    plan = EncodePlan(channel.index, vocabulary, stage, draft.folder, Timeline.of(videos), edges)
    records = launcher.run("encode", plan, part_batches(chunks, launcher), len(edges))
    shards = tuple(shard for _, shard in records)
    if (indexed := count_descriptors(shards)) != expected:
        raise ReelsiftError(f"the encode job indexed {indexed} descriptors of {expected}")
    draft.apply(Change(parts=shards))


def _shard_edges(videos: Sequence[Video], at_shots: bool, count: int) -> Array:
    """The keys at which up to `count` shards of about equal length begin."""
    starts = [
        [0, *video.shot_starts[1:]] if at_shots else np.arange(0, video.duration or 1, STRETCH)
        for video in videos
    ]
    positions = np.repeat(np.arange(len(videos)), list(map(len, starts)))
    times = np.concatenate(starts)
    elapsed = offsets_of(np.ceil([(video.duration or 0) + 1 for video in videos]))
    shards = (elapsed[positions] + times) * count // elapsed[-1]
    return np.sort(keys_of(positions, times)[np.unique(shards, return_index=True)[1]])
