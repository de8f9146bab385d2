"""What an ingestion would cost, measured by ingesting excerpts into a store that is thrown away."""

import dataclasses
import math
import random
import tempfile
import time
from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from reelsift.store.records import Change
from reelsift.store.store import Store
from reelsift.workflows.draft import Draft
from reelsift.workflows.indexes import OUTGROWN, borrow_vocabularies, update_indexes
from reelsift.workflows.ingest import read_spans
from reelsift.workflows.launch import Launcher
from reelsift.workflows.spans import Span, measure
from reelsift.workflows.vocabularies import count_descriptors

MOST_MEASURED = 1000  # files whose headers are read
EXCERPT = 30.0  # seconds of video
OPENING = 1.0  # What opening an excerpt costs, in seconds of video.
ENOUGH = 4.0  # seconds that a trial must take for its pace to be trusted
GROWTH = 4  # from one trial to the next


@dataclasses.dataclass(frozen=True)
class Estimate:
    seconds: float = 0.0
    bytes: int = 0  # written to the store

    def __str__(self) -> str:
        duration = timedelta(seconds=round(self.seconds))
        return f"which would take about {duration} and add about {self.bytes / 1e6:,.1f} MB"


class _Excerpt(NamedTuple):
    span: Span
    weight: float


class _Trial(NamedTuple):
    weight: float
    seconds: float
    bytes: float
    descriptors: float
    index_seconds: float
    index_bytes: float


def estimate(draft: Draft, spans: Sequence[Span], lender: Store | None = None) -> Estimate:
    """For this machine's cores, or as many like them as a cluster is said to have."""
    spans = [span for span in spans if span.video.status != "refused"]
    if not spans:
        return Estimate()
    options = draft.launcher.options
    if options.is_cluster:
        options = dataclasses.replace(options, runner=None, conf=(), cores=None)
    options = dataclasses.replace(options, progress=False)
    cores, rng = Launcher(draft.store, options).cores, random.Random(0)
    measured = rng.sample(spans, min(len(spans), MOST_MEASURED))
    excerpts = _excerpts(measured, cores)
    rng.shuffle(excerpts)
    total = sum(each.weight for each in excerpts) * len(spans) / len(measured)

    def attempt(count: int) -> _Trial:
        with tempfile.TemporaryDirectory() as folder, Launcher(Store(folder), options) as launcher:
            return _try(launcher, draft, excerpts[:count], lender)

    cold = attempt(count := cores)  # This one also loads kernels and models.
    small = large = attempt(count)
    while count < len(excerpts) and large.seconds - small.seconds < ENOUGH:
        large = attempt(count := count * GROWTH)
    start_up = max(cold.seconds - small.seconds, 0)
    if large.weight > small.weight:
        slope = np.subtract(large, small).clip(min=0) / (large.weight - small.weight)
    else:
        slope = np.divide(large, large.weight)
    whole = _Trial(*(large + slope * (total - large.weight)).tolist())
    # An outgrown vocabulary means indexing what is stored again, too.
    again = 0 if lender else _reindexed(draft, whole.descriptors) / max(whole.descriptors, 1)
    seconds = (whole.seconds + again * whole.index_seconds) * cores / draft.launcher.cores
    return Estimate(round(start_up + seconds, 1), round(whole.bytes + again * whole.index_bytes))


def _excerpts(spans: Sequence[Span], cores: int) -> list[_Excerpt]:
    extents, excerpts = measure([span.location for span in spans], cores), []
    usual = np.median([extent.duration for extent in extents.values()] or [0])
    for span in spans:
        span = replace(span, video=replace(span.video, sha256="not needed"))
        extent = extents.get(span.location)
        duration = extent.duration if extent else float(usual)
        count = math.ceil(duration / EXCERPT) if extent else 1
        for number in range(count):
            start = duration * number / count if extent and extent.seeks else 0.0
            excerpt = (
                replace(span, start=start, stop=start + duration / count) if count > 1 else span
            )
            excerpts.append(_Excerpt(excerpt, duration / count + OPENING))
    return excerpts


def _try(
    launcher: Launcher, real: Draft, excerpts: Sequence[_Excerpt], lender: Store | None
) -> _Trial:
    draft = Draft(launcher, {})
    draft.apply(Change(presets=real.snapshot.presets))
    stages = {channel.codebook_stage for channel, _ in real.channels()}
    lender = lender or (real.store if stages & real.snapshot.vocabularies.keys() else None)
    started = time.monotonic()
    borrowed = borrow_vocabularies(draft, lender) if lender else set()
    read_spans(draft, [each.span for each in excerpts])
    update_indexes(draft, borrowed, is_last=True)
    seconds, snapshot = time.monotonic() - started, draft.snapshot
    features = {channel.features_stage for channel, _ in draft.channels()}
    chunks = [part for stage in features for part in snapshot.parts(stage)]
    shards = [part for stage in snapshot.stages.keys() - features for part in snapshot.parts(stage)]
    return _Trial(
        sum(each.weight for each in excerpts),
        seconds,
        sum(part.size for part in (*chunks, *shards)),
        count_descriptors(chunks),
        launcher.seconds["codebook"] + launcher.seconds["encode"],
        sum(part.size for part in shards),
    )


def _reindexed(draft: Draft, added: float) -> int:
    """The stored descriptors, if `added` more would outgrow a vocabulary."""
    snapshot = draft.snapshot
    stored = {s: count_descriptors(snapshot.parts(s)) for s in draft.feature_channels()}
    total = sum(stored.values())
    for channel, _ in draft.channels():
        vocabulary = snapshot.vocabularies.get(channel.codebook_stage)
        if total and vocabulary and vocabulary.file not in snapshot.vocabularies_in_use:
            grown = stored[channel.features_stage] * (1 + added / total)
            if grown > OUTGROWN * vocabulary.trained_on:
                return total
    return 0
