"""Choosing the chunks and shards that are worth writing again, and doing that."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate

from reelsift.errors import ReelsiftError
from reelsift.presets import Channel
from reelsift.store.records import Change, Part
from reelsift.store.snapshot import Snapshot
from reelsift.workflows.batches import pack
from reelsift.workflows.draft import Draft
from reelsift.workflows.indexes import Group, encode

log = logging.getLogger(__name__)

Policy = Callable[[Sequence[Part], int], list[Part]]  # picks among a stage's parts, given full size

LEAST_MERGED = 4
MOST_DEAD = 0.25  # of a part


@dataclass(frozen=True)
class Compacted:
    snapshot: int
    parts_before: int
    parts_after: int
    bytes_written: int


def tiered(parts: Sequence[Part], full: int) -> list[Part]:
    """A part is merged only with at least its own size of smaller ones.

    So a row is rewritten once for each doubling of its file, and never once that is half full.
    """
    due = [p for p in parts if p.must_go or p.dead > MOST_DEAD * (p.dead + p.weight)]
    small = sorted(_small(parts, full), key=_live_size)
    sums = accumulate(map(_live_size, small))
    fits = [n for n, total in enumerate(sums, 1) if total >= 2 * _live_size(small[n - 1])]
    return _union(due, small[: fits[-1]] if fits and fits[-1] >= LEAST_MERGED else [])


def thoroughly(parts: Sequence[Part], full: int) -> list[Part]:
    return _union([part for part in parts if part.dead], _small(parts, full))


def only_erasing(parts: Sequence[Part], full: int) -> list[Part]:
    return [part for part in parts if part.must_go]


def compact(draft: Draft, policy: Policy) -> Compacted:
    before, full = draft.snapshot, draft.launcher.options.chunk_bytes
    # Once is enough: whatever another run publishes meanwhile, these changes still fit.
    steps = iter([lambda: _rewrite(draft, policy, full)])
    number = draft.publish(lambda: next(steps, lambda: None)())
    after = draft.snapshot
    written = sum(file.size for name, file in after.files.items() if name not in before.files)
    return Compacted(number, _count(before), _count(after), written)


def _rewrite(draft: Draft, policy: Policy, full: int) -> None:
    snapshot, channels = draft.snapshot, [channel for channel, _ in draft.channels()]
    indexes = {c.searched_stage(snapshot.vocabularies): c for c in channels if c.index}
    for stage, channel in indexes.items():
        if shards := _runs(policy(_redoable(snapshot, stage, channel), full), full):
            videos = [[snapshot.by_id[id_] for s in run for id_ in s.videos] for run in shards]
            encode(draft, channel, [Group(sorted(own, key=lambda v: v.path)) for own in videos])
    stages = sorted({channel.features_stage for channel in channels})
    if tasks := [run for s in stages for run in _runs(policy(snapshot.parts(s), full), full)]:
        merges = tuple(merge for _, merge in draft.launcher.run("merge", draft.folder, tasks))
        if len(merges) != len(tasks):
            raise ReelsiftError("the merge job did not report every chunk exactly once")
        draft.apply(Change(merges=merges))


def _redoable(snapshot: Snapshot, stage: str, channel: Channel) -> list[Part]:
    """The shards that hold whole videos, all of whose chunks are there to encode again."""
    shards = snapshot.parts(stage)
    spread = Counter(video for shard in shards for video in shard.videos)
    unread = {video.id for video in snapshot.lacking(channel.features_stage, snapshot.usable)}
    barred = unread | {video for video, count in spread.items() if count > 1}
    for shard in shards:
        if shard.must_go and (stuck := unread.intersection(shard.videos)):
            log.warning(
                "%s keeps a removed video's rows until %s is readable again, or is removed too.",
                shard.file.name,
                snapshot.by_id[min(stuck)].path,
            )
    return [shard for shard in shards if barred.isdisjoint(shard.videos)]


def _runs(parts: Sequence[Part], full: int) -> list[list[Part]]:
    """The parts that each new one replaces."""
    runs = pack([(part, _live_size(part)) for part in parts], full)
    return [run for run in runs if len(run) > 1 or run[0].dead]


def _small(parts: Sequence[Part], full: int) -> list[Part]:
    return [part for part in parts if _live_size(part) < full / 2]


def _union(*choices: Sequence[Part]) -> list[Part]:
    return list({part.file.name: part for parts in choices for part in parts}.values())


def _live_size(part: Part) -> float:
    return part.size * part.weight / (part.weight + part.dead) if part.dead else part.size


def _count(snapshot: Snapshot) -> int:
    return sum(map(len, snapshot.stages.values()))
