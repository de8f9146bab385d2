"""Keeping each channel's index whole: when to learn a vocabulary, and what to encode."""

import io
import math
from collections import Counter
from collections.abc import Sequence, Set
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from reelsift.arrays import Array
from reelsift.encoding.encoding import STRETCH
from reelsift.errors import InputError, ReelsiftError
from reelsift.presets import Channel
from reelsift.store.records import Change, File, Video, Vocabulary
from reelsift.store.store import Store
from reelsift.store.timeline import Timeline, keys_of
from reelsift.workflows.batches import pack, part_batches
from reelsift.workflows.draft import Draft
from reelsift.workflows.shards import EncodePlan, bytes_a_frame, warm_up
from reelsift.workflows.vocabularies import count_descriptors, learn_vocabulary

# A vocabulary is learned again when the store has grown this many times over, so all the
# re-indexing of a store's life costs about what indexing it twice would.
OUTGROWN = 2
BYTES_A_DESCRIPTOR = 24  # in a shard, roughly; a shard is then about the size of a chunk


class Group(NamedTuple):
    """Whole videos for one shard, or one video for several, so redoing a shard spares others."""

    videos: list[Video]
    shards: int = 1


def update_indexes(draft: Draft, borrowed: Set[str], is_last: bool) -> None:
    """Only a run's last round settles a vocabulary, so no answer depends on the rounds."""
    for channel, videos in draft.channels():
        _update_index(draft, channel, videos, channel.codebook_stage not in borrowed, is_last)


def _update_index(
    draft: Draft, channel: Channel, videos: Sequence[Video], may_relearn: bool, is_last: bool
) -> None:
    snapshot = draft.snapshot
    chunks = snapshot.parts(channel.features_stage, videos)
    if not (channel.index and chunks):
        return
    vocabulary = snapshot.vocabularies.get(channel.codebook_stage)
    # A trained model would mean nothing under new words.
    is_fixed = vocabulary and vocabulary.file in snapshot.vocabularies_in_use
    is_free = may_relearn and is_last and not is_fixed
    if not vocabulary or (is_free and count_descriptors(chunks) > OUTGROWN * vocabulary.trained_on):
        _warm_up(draft, channel)
        vocabulary = learn_vocabulary(draft.launcher, channel.index.codebook, chunks, draft.folder)
        vocabulary = vocabulary if is_last else replace(vocabulary, trained_on=0)
        draft.apply(Change(vocabularies={channel.codebook_stage: vocabulary}))
    lacking = snapshot.lacking(channel.searched_stage(draft.snapshot.vocabularies), videos)
    unread = {video.id for video in snapshot.lacking(channel.features_stage, lacking)}
    if unindexed := [video for video in lacking if video.id not in unread]:
        encode(draft, channel, _plan_shards(draft, channel, vocabulary.file, unindexed))


def borrow_vocabularies(draft: Draft, lender: Store) -> set[str]:
    """Copy another store's vocabularies for these presets, and return their stages."""
    theirs = lender.latest().vocabularies
    stages = {channel.codebook_stage for channel, _ in draft.channels()} & theirs.keys()
    if not stages:
        raise InputError(f"{lender.uri} has no codebook for these presets; ingest there first")
    for stage in stages:
        file, own = theirs[stage].file, draft.snapshot.vocabularies.get(stage)
        if not own or own.file.sha256 != file.sha256:
            draft.launcher.lease.hold()
            content = io.BytesIO(lender.read_checked(file))
            copy = replace(file, name=draft.store.add(draft.folder, ".parquet", content).name)
            draft.apply(Change(vocabularies={stage: Vocabulary(copy, theirs[stage].trained_on)}))
    return stages


def _warm_up(draft: Draft, channel: Channel) -> None:
    if not draft.launcher.options.runner:  # Forked tasks inherit the kernels.
        warm_up(channel)


def encode(draft: Draft, channel: Channel, groups: Sequence[Group]) -> None:
    assert channel.index
    _warm_up(draft, channel)
    snapshot, launcher = draft.snapshot, draft.launcher
    videos = [video for group in groups for video in group.videos]
    chunks = snapshot.parts(channel.features_stage, videos)
    edges = _shard_edges(groups, channel.index.encoding.keeps_shots_whole)
    vocabulary = snapshot.vocabularies[channel.codebook_stage].file
    stage = channel.searched_stage(snapshot.vocabularies)
    plan = EncodePlan(channel.index, vocabulary, stage, draft.folder, Timeline.of(videos), edges)
    records = launcher.run("encode", plan, part_batches(chunks, launcher), len(edges))
    shards = tuple(shard for _, shard in records)
    if (indexed := count_descriptors(shards)) != (expected := count_descriptors(chunks)):
        raise ReelsiftError(f"the encode job indexed {indexed} descriptors of {expected}")
    draft.apply(Change(parts=shards))


def _plan_shards(
    draft: Draft, channel: Channel, vocabulary: File, videos: Sequence[Video]
) -> list[Group]:
    descriptors = Counter[int]()
    for chunk in draft.snapshot.parts(channel.features_stage, videos):
        descriptors.update(chunk.videos)
    frame = bytes_a_frame(draft.store, channel, vocabulary)
    most = draft.launcher.options.chunk_bytes
    short, groups = [], []
    for video in videos:
        frames = 1 + (video.duration or 0) * channel.rate_for(video.duration or 0)
        size = descriptors[video.id] * BYTES_A_DESCRIPTOR + frames * frame
        if size > most:
            groups.append(Group([video], math.ceil(size / most)))
        else:
            short.append((video, size))
    return [*map(Group, pack(short, most)), *groups]


def _shard_edges(groups: Sequence[Group], at_shots: bool) -> Array:
    """The key at which each shard begins."""
    edges, position = [], 0
    for videos, shards in groups:
        video, length = videos[0], (videos[0].duration or 0) + 1
        times = np.array([0, *video.shot_starts[1:]]) if at_shots else np.arange(0, length, STRETCH)
        firsts = np.unique((times * shards // length).clip(max=shards - 1), return_index=True)[1]
        edges.append(keys_of(np.full(len(firsts), position), times[firsts]))
        position += len(videos)
    return np.concatenate(edges)
