"""Ingestion: do whatever the store lacks, then publish it."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from reelsift.errors import ReelsiftError
from reelsift.formats.shots import Shot
from reelsift.store.filesystem import Entry, filesystem_for, scheme_of
from reelsift.store.records import Change, Part, Video
from reelsift.store.store import Store
from reelsift.workflows.draft import Draft
from reelsift.workflows.extraction import ExtractPlan, Outcome, Receipt
from reelsift.workflows.indexes import borrow_vocabularies, update_index
from reelsift.workflows.launch import Launcher
from reelsift.workflows.sources import new_videos
from reelsift.workflows.spans import Span, plan_batches


@dataclass(frozen=True)
class Ingested:
    snapshot: int  # the store's newest afterwards
    videos: tuple[Video, ...]  # those that this run read, or would read

    @property
    def refused(self) -> tuple[Video, ...]:
        return tuple(video for video in self.videos if video.status == "refused")


def pending(
    draft: Draft,
    entries: Sequence[Entry] = (),
    shots: Mapping[str, list[Shot]] | None = None,
    retry: bool = False,
    as_examples: bool = False,
) -> list[Span]:
    """The videos to decode, whole, each with the stages that it lacks."""
    known, stages = draft.snapshot.videos, defaultdict[str, set[str]](set)
    for channel, videos in draft.channels():
        for video in draft.snapshot.lacking(channel.features_stage, videos):
            stages[video.path].add(channel.features_stage)
    fresh = new_videos(entries, shots or {}, known, retry, as_examples)
    # Stored videos that need a new preset may have changed since, too.
    unlisted = sorted(stages.keys() - {entry.uri for entry in entries})
    found = list(filter(None, (filesystem_for(path).stat(path) for path in unlisted)))
    fresh += new_videos(found, {}, known, retry=False, as_examples=True)
    spans = {
        path: Span(known[path].unread(), path, tuple(sorted(own))) for path, own in stages.items()
    }
    wanted = {flag: tuple(draft.feature_channels(for_examples=flag)) for flag in (False, True)}
    spans |= {video.path: Span(video, video.path, wanted[video.is_example]) for video in fresh}
    return list(spans.values())


def ingest(
    draft: Draft,
    spans: Sequence[Span],
    lender: Store | None = None,
    then: Callable[[], None] = lambda: None,
) -> Ingested:
    """Extract `spans`, bring every index up to date, and publish that with what `then` adds."""
    read: dict[str, Video] = {}
    first = [spans]

    def complete() -> None:
        borrowed = borrow_vocabularies(draft, lender) if lender else set()
        read.update((v.path, v) for v in _extract(draft, first.pop() if first else pending(draft)))
        for channel, videos in draft.channels():
            update_index(draft, channel, videos, may_relearn=channel.codebook_stage not in borrowed)
        then()

    return Ingested(draft.publish(complete), tuple(read.values()))


def _extract(draft: Draft, spans: Sequence[Span]) -> list[Video]:
    videos = [span.video for span in spans if span.video.status == "refused"]
    parts: list[Part] = []
    if readable := [span for span in spans if span.video.status != "refused"]:
        decoded, parts = _run_extract_job(draft, readable)
        videos += decoded
    refused = {video.id for video in videos if video.status == "refused"}
    # A file that is stored and unchanged is not lost because it can't be read today.
    spared = refused & {video.id for video in draft.snapshot.usable}
    changed = [v for v in videos if v.id not in spared and draft.snapshot.videos.get(v.path) != v]
    if changed or parts:
        live = (part.only(part.videos.keys() - refused) for part in parts)
        draft.apply(Change(videos=tuple(changed), parts=tuple(live)))
    return videos


def _run_extract_job(draft: Draft, spans: list[Span]) -> tuple[list[Video], list[Part]]:
    launcher, needed = draft.launcher, {stage for span in spans for stage in span.stages}
    channels = {stage: c for stage, c in draft.feature_channels().items() if stage in needed}
    if launcher.stages_local_files:
        with ThreadPoolExecutor(8) as pool:
            spans = list(pool.map(partial(_stage, launcher), spans))
    launcher.locations |= {span.location for span in spans}
    if not launcher.options.runner:  # Forked tasks inherit the kernels.
        for channel in channels.values():
            channel.blank()
    batches = plan_batches(spans, launcher)
    plan = ExtractPlan(draft.folder, channels, launcher.options.chunk_bytes)
    records = launcher.run("extract", plan, batches, reducers=1 + len(batches) // 100)
    outcomes = [record for _, record in records if isinstance(record, Outcome)]
    planned = Counter(span.video.id for batch in batches for span in batch)
    if sorted(planned.items()) != sorted((each.video.id, each.spans) for each in outcomes):
        raise ReelsiftError("the extract job did not report every video exactly once")
    parts = [record.part for _, record in records if isinstance(record, Receipt)]
    return [outcome.video for outcome in outcomes], parts


def _stage(launcher: Launcher, span: Span) -> Span:
    """Copy a local file to where the cluster can read it."""
    if scheme_of(span.location) or not os.access(span.location, os.R_OK):
        return span
    store, suffix = launcher.store, os.path.splitext(span.location)[1].replace(":", "")
    copy = store.locate(f"{launcher.work}/sources/{span.video.id}{suffix}")
    if not store.filesystem.stat(copy):
        with open(span.location, "rb") as file:
            store.filesystem.create(copy, file)
    return replace(span, location=copy)
