"""Ingestion: do whatever the store lacks, then publish it."""

import logging
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from reelsift.errors import ReelsiftError
from reelsift.formats.config import PUBLISH_MINUTES
from reelsift.formats.shots import Shot
from reelsift.store.filesystem import Entry, scheme_of
from reelsift.store.records import Change, Part, Video
from reelsift.store.store import Store
from reelsift.workflows.arrivals import Arrivals, is_at, look_up, shots_by_path, sort_arrivals
from reelsift.workflows.draft import Draft
from reelsift.workflows.extraction import ExtractPlan, Outcome, Receipt, refuse
from reelsift.workflows.indexes import borrow_vocabularies, update_indexes
from reelsift.workflows.launch import Launcher
from reelsift.workflows.rounds import rounds
from reelsift.workflows.spans import Span, plan_batches
lazy from reelsift.workflows.upkeep.estimating import Estimate

log = logging.getLogger(__name__)

STILL_COPYING = "still_copying: it changed while it was being read"


@dataclass(frozen=True)
class Ingested:
    snapshot: int  # the store's newest afterwards
    videos: tuple[Video, ...]  # those that this run read, or would read
    estimate: Estimate | None = None  # in a dry run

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
    """The videos to decode, whole, each with the stages that it lacks. Moves go in the draft."""
    given = shots_by_path(shots or {}, entries)
    arrivals = sort_arrivals(draft.snapshot, entries, given, retry, as_examples)
    if arrivals.barred:
        log.warning(
            "Left out %d removed videos, such as %s. To bring one back, ingest it by its own path.",
            len(arrivals.barred),
            arrivals.barred[0].path,
        )
    record_moves(draft, arrivals)
    return spans_for(draft, arrivals.unread)


def record_moves(draft: Draft, arrivals: Arrivals) -> None:
    """Including those of removed videos, which then need not be recognised again."""
    barred = tuple(video for video in arrivals.barred if video.id not in draft.snapshot.removed)
    if arrivals.moved or barred:
        paths = {video.path for video in barred} & draft.snapshot.videos.keys()
        overwritten = tuple(draft.snapshot.videos[path].id for path in paths)
        draft.apply(Change(videos=tuple(arrivals.moved), removed=barred, deleted=overwritten))


def spans_for(draft: Draft, unread: Sequence[Video]) -> list[Span]:
    """Spans for these videos, and for the stored ones that lack a stage."""
    snapshot, stages = draft.snapshot, defaultdict[str, set[str]](set)
    for channel, videos in draft.channels():
        stage = channel.features_stage
        for video in snapshot.lacking(stage, videos):
            if stage not in video.failed_stages:
                stages[video.path].add(stage)
    now, spans = look_up(stages.keys() - {video.path for video in unread}), {}
    for path, own in stages.items():
        video = snapshot.videos[path].unread()
        if not now.get(path):
            video = refuse(video, "unreadable: the file is out of reach", retry=True)
        spans[path] = Span(video, path, tuple(sorted(own)))
    # Stored videos that need a new preset may have changed since, too.
    changed = [each for path, each in now.items() if each and not is_at(spans[path].video, each)]
    arrivals = sort_arrivals(snapshot, changed, {}, as_examples=True)
    for video in arrivals.moved:  # Only touched.
        spans[video.path] = replace(spans[video.path], video=video.unread())
    wanted = {flag: tuple(draft.feature_channels(for_examples=flag)) for flag in (False, True)}
    for video in (*unread, *arrivals.unread):
        spans[video.path] = Span(video, video.path, wanted[video.is_example])
    return [span for _, span in sorted(spans.items())]


def ingest(
    draft: Draft,
    spans: Sequence[Span],
    lender: Store | None = None,
    then: Callable[[], None] = lambda: None,
    publish_minutes: float = PUBLISH_MINUTES,
) -> Ingested:
    """Extract and index `spans`, publishing in rounds. What `then` adds goes with the last."""
    read: dict[str, Video] = {}

    def complete(rest: Iterator[list[Span]], is_last: bool) -> None:
        borrowed = borrow_vocabularies(draft, lender) if lender else set()
        read.update((video.path, video) for video in read_spans(draft, next(rest, [])))
        # Another run may have added a preset, or videos that lack one of ours.
        if is_last and (lacking := [s for s in spans_for(draft, ()) if not was_refused(s)]):
            read.update((video.path, video) for video in read_spans(draft, lacking))
        update_indexes(draft, borrowed, is_last)
        if is_last:
            then()

    def was_refused(span: Span) -> bool:
        return span.location in read and read[span.location].status == "refused"

    for own, is_last in rounds(spans, draft.launcher.cores, 60 * publish_minutes):
        number = draft.publish(partial(complete, iter([own]), is_last))
        if not is_last:
            log.info("Read %d of %d files; published snapshot %d.", len(read), len(spans), number)
    return Ingested(number, tuple(read.values()))


def read_spans(draft: Draft, spans: Sequence[Span]) -> list[Video]:
    videos = [span.video for span in spans if span.video.status == "refused"]
    parts: list[Part] = []
    if readable := [span for span in spans if span.video.status != "refused"]:
        decoded, parts = _run_extract_job(draft, readable)
        now = look_up([video.path for video in decoded])
        for video in decoded:
            has_changed = (entry := now.get(video.path)) and not is_at(video, entry)
            videos.append(refuse(video, STILL_COPYING, retry=True) if has_changed else video)
    stages, changed = {span.video.id: span.stages for span in spans}, []
    for video in videos:
        old = draft.snapshot.by_id.get(video.id)
        if old and old.status != "refused" and video.status == "refused":
            # A file that is stored and unchanged is not lost because it can't be read today.
            failed = () if video.retry else stages[video.id]
            video = replace(old, failed_stages=tuple(sorted({*old.failed_stages, *failed})))
        if video != old:
            changed.append(video)
    if changed or parts:
        refused = {video.id for video in videos if video.status == "refused"}
        live = tuple(part.without(refused) for part in parts)
        draft.apply(Change(videos=tuple(changed), parts=live, removed=_barred(draft, changed)))
    return videos


def _barred(draft: Draft, videos: Sequence[Video]) -> tuple[Video, ...]:
    """Those that turn out to be removed videos, having been unreadable when first seen."""
    snapshot = draft.snapshot
    digests = {video.sha256 for video in snapshot.removed.values()} - {None}
    held = {video.id for video in snapshot.usable} if digests else set()
    return tuple(v.unread() for v in videos if v.sha256 in digests and v.id not in held)


def _run_extract_job(draft: Draft, spans: list[Span]) -> tuple[list[Video], list[Part]]:
    launcher, needed = draft.launcher, {stage for span in spans for stage in span.stages}
    channels = {stage: c for stage, c in draft.feature_channels().items() if stage in needed}
    if launcher.stages_local_files:
        launcher.lease.hold()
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
