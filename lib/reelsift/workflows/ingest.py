"""Ingestion: do whatever a snapshot lacks, then publish it."""

import logging
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from msgspec.structs import replace

from reelsift.errors import InputError, ReelsiftError
from reelsift.formats.shots import Shot
from reelsift.presets import Channel, Preset
from reelsift.store.filesystem import Entry, filesystem_for, scheme_of
from reelsift.store.records import Change, Model, Part, Video
from reelsift.store.store import Store
from reelsift.workflows import indexing, training
from reelsift.workflows.extraction import ExtractPlan, Outcome, Receipt
from reelsift.workflows.launch import Launcher
from reelsift.workflows.sources import new_videos
from reelsift.workflows.spans import Span, plan_batches

log = logging.getLogger(__name__)

# A vocabulary is learned again when the store has grown this many times over, so all the
# re-indexing of a store's life costs about what indexing it twice would.
OUTGROWN = 2


@dataclass(frozen=True)
class Ingested:
    snapshot: int  # the store's newest afterwards
    videos: tuple[Video, ...]  # those that this run read, or would read

    @property
    def refused(self) -> tuple[Video, ...]:
        return tuple(video for video in self.videos if video.status == "refused")


class Ingestion:
    """One run. Its changes pile up on a draft snapshot, which nobody else sees until the end."""

    def __init__(self, launcher: Launcher, presets: Mapping[str, Preset]) -> None:
        self._launcher, self._store = launcher, launcher.store
        self._folder = f"data/{launcher.run_id}"
        self._parent = self._draft = self._store.latest()
        self._changes: list[Change] = []
        self._read: dict[str, Video] = {}
        stored = {name: preset.as_stored() for name, preset in presets.items()}
        if changed := {k: v for k, v in stored.items() if self._draft.presets.get(k) != v}:
            self._apply(Change(presets=changed))

    def pending(
        self, entries: Sequence[Entry], shots: Mapping[str, list[Shot]], retry: bool
    ) -> list[Span]:
        """The videos to decode, whole, each with the stages that it lacks."""
        channels = self._channels()
        lacking: dict[str, list[str]] = defaultdict(list)
        for stage in channels:
            for video in self._draft.lacking(stage):
                lacking[video.path].append(stage)
        fresh = new_videos(entries, shots, self._draft.videos, retry)
        # Stored videos that need a new preset may have changed since, too.
        unlisted = lacking.keys() - {entry.uri for entry in entries}
        found = filter(None, (filesystem_for(path).stat(path) for path in sorted(unlisted)))
        fresh += new_videos(list(found), {}, self._draft.videos, retry=False)
        spans = {video.path: Span(video, video.path, tuple(channels)) for video in fresh}
        for path, stages in lacking.items():
            spans.setdefault(path, Span(self._draft.videos[path].unread(), path, tuple(stages)))
        return list(spans.values())

    def run(self, spans: Sequence[Span], lender: Store | None = None) -> Ingested:
        while True:
            try:
                if lender:
                    self._borrow_vocabularies(lender)
                self._extract(spans)
                for channel in self._all_channels():
                    self._index(channel)
            except BaseException:
                self._store.filesystem.delete(self._store.locate(self._folder))
                raise
            if not self._changes:
                return Ingested(self._parent.number, tuple(self._read.values()))
            if self._store.publish(self._parent, self._changes, self._launcher.run_id):
                return Ingested(self._parent.number + 1, tuple(self._read.values()))
            # The run that won may have added videos, a preset or a vocabulary.
            log.info("Another run published first; building on its snapshot.")
            self._parent = self._store.latest(self._parent)
            self._draft = self._parent.after(self._changes)
            spans = self.pending([], {}, retry=False)

    def _apply(self, change: Change) -> None:
        self._changes.append(change)
        self._draft = self._draft.after([change])

    def _all_channels(self) -> list[Channel]:
        presets = (
            Preset.parse(stored, f"preset {name}") for name, stored in self._draft.presets.items()
        )
        return [channel for preset in presets for channel in preset.channels]

    def _channels(self) -> dict[str, Channel]:
        return {channel.features_stage: channel for channel in self._all_channels()}

    def _extract(self, spans: Sequence[Span]) -> None:
        videos = [span.video for span in spans if span.video.status == "refused"]
        parts: list[Part] = []
        if readable := [span for span in spans if span.video.status != "refused"]:
            decoded, parts = self._run_extract_job(readable)
            videos += decoded
        self._read |= {video.path: video for video in videos}
        # A file that is stored and unchanged is not lost because it can't be read today.
        stored = {video.id for video in self._draft.pictured}
        kept = tuple(v for v in videos if v.status != "refused" or v.id not in stored)
        refused = {video.id for video in videos if video.status == "refused"}
        parts = [
            replace(p, videos={v: n for v, n in p.videos.items() if v not in refused})
            for p in parts
        ]
        if any(self._draft.videos.get(video.path) != video for video in kept) or parts:
            self._apply(Change(videos=kept, parts=tuple(parts)))

    def _run_extract_job(self, spans: list[Span]) -> tuple[list[Video], list[Part]]:
        launcher, channels = self._launcher, self._channels()
        if launcher.stages_local_files:
            with ThreadPoolExecutor(8) as pool:
                spans = list(pool.map(self._stage, spans))
        launcher.locations |= {span.location for span in spans}
        if not launcher.options.runner:  # Forked tasks inherit the kernels.
            for channel in channels.values():
                channel.warm_up()
        batches = plan_batches(spans, launcher)
        plan = ExtractPlan(self._folder, channels, launcher.options.chunk_bytes)
        records = [
            record for _, record in launcher.run("extract", plan, batches, 1 + len(batches) // 100)
        ]
        outcomes = [record for record in records if isinstance(record, Outcome)]
        parts = [record.part for record in records if isinstance(record, Receipt)]
        planned = Counter(span.video.id for batch in batches for span in batch)
        if sorted(planned.items()) != sorted((each.video.id, each.spans) for each in outcomes):
            raise ReelsiftError("the extract job did not report every video exactly once")
        self._check_stored(parts)
        return [outcome.video for outcome in outcomes], parts

    def _stage(self, span: Span) -> Span:
        """Copy a local file to where the cluster can read it."""
        if scheme_of(span.location) or not os.access(span.location, os.R_OK):
            return span
        suffix = os.path.splitext(span.location)[1].replace(":", "")
        copy = self._store.locate(f"{self._launcher.work}/sources/{span.video.id}{suffix}")
        if not self._store.filesystem.stat(copy):
            with open(span.location, "rb") as file:
                self._store.filesystem.create(copy, file)
        return replace(span, location=copy)

    def _check_stored(self, parts: Iterable[Part]) -> None:
        sizes = {
            e.uri: e.size for e in self._store.filesystem.walk(self._store.locate(self._folder))
        }
        for file in (file for part in parts for file in (part.file, part.postings) if file):
            if sizes.get(self._store.locate(file.name)) != file.size:
                raise ReelsiftError(f"{self._store.locate(file.name)} is not as its task reported")

    def _borrow_vocabularies(self, lender: Store) -> None:
        theirs = lender.latest().models
        stages = {channel.codebook_stage for channel in self._all_channels() if channel.index}
        if not stages & theirs.keys():
            raise InputError(f"{lender.uri} has no codebook for these presets; ingest there first")
        for stage in stages & theirs.keys():
            file, own = theirs[stage].file, self._draft.models.get(stage)
            if not own or own.file.sha256 != file.sha256:
                with lender.filesystem.open(lender.locate(file.name)) as content:
                    copy = self._store.add(self._folder, ".parquet", content)
                self._apply(Change(models={stage: Model(copy, theirs[stage].trained_on)}))

    def _index(self, channel: Channel) -> None:
        chunks = self._draft.parts(channel.features_stage)
        if not (channel.index and chunks):
            return
        model = self._draft.models.get(channel.codebook_stage)
        is_outgrown = not model or training.count_descriptors(chunks) > OUTGROWN * model.trained_on
        if model and not is_outgrown and not self._unindexed(channel, model, chunks):
            return
        if not self._launcher.options.runner:
            indexing.warm_up(channel)
        if not model or is_outgrown:
            model = training.train(self._launcher, channel.index.codebook, chunks, self._folder)
            self._apply(Change(models={channel.codebook_stage: model}))
        if videos := self._unindexed(channel, model, chunks):
            shards = indexing.encode(
                self._launcher, channel, model.file, videos, chunks, self._folder
            )
            self._check_stored(shards)
            self._apply(Change(parts=tuple(shards)))

    def _unindexed(self, channel: Channel, model: Model, chunks: Sequence[Part]) -> list[Video]:
        extracted = {video for chunk in chunks for video in chunk.videos}
        stage = channel.index_stage(model.file.sha256)
        return [video for video in self._draft.lacking(stage) if video.id in extracted]
