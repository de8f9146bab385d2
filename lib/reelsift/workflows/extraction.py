"""The extract job's work: decode spans of video, and write their frames' features as chunks."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reelsift.arrays import Ragged
from reelsift.media.reader import MediaError
from reelsift.presets import Channel
from reelsift.store.records import Part, Video
from reelsift.store.store import Store
from reelsift.store.tables import TableWriter
from reelsift.workflows.arrivals import digest
from reelsift.workflows.children import Lost, Pulse, guarded
from reelsift.workflows.describing import Described, describe_span
from reelsift.workflows.spans import Span


class ExtractPlan(Struct, frozen=True):
    folder: str
    channels: dict[str, Channel]  # by the stage of their features
    chunk_bytes: int


class Receipt(Struct, frozen=True, tag=True):
    """A chunk that is closed and stored."""

    part: Part


class Outcome(Struct, frozen=True, tag=True):
    """What one span showed of its video, or all of them once merged."""

    video: Video
    start: float = 0.0
    spans: int = 1


def extract(store: Store, plan: ExtractPlan, spans: Sequence[Span]) -> Iterator[Receipt | Outcome]:
    for channel in plan.channels.values():
        channel.blank()  # Once here, or every child would compile under a deadline.
    chunks: dict[str, _Chunk] = {}
    for span, result in guarded(partial(_read, plan), spans):
        if isinstance(result, Described):
            if result.stage not in chunks:
                chunks[result.stage] = _Chunk(result.stage, TableWriter(store, plan.folder))
            chunks[result.stage].append(span.video.id, result.time, result.features)
            if chunks[result.stage].writer.nbytes >= plan.chunk_bytes:
                yield chunks.pop(result.stage).finish()
        elif isinstance(result, Lost):
            yield Outcome(refuse(span.video, result.reason, result.was_killed), span.start)
        else:
            yield Outcome(result, span.start)
    for chunk in chunks.values():
        yield chunk.finish()


def merge_outcomes(outcomes: Iterable[Outcome]) -> Outcome:
    """One video's record from those of its spans."""
    spans = [outcome.video for outcome in sorted(outcomes, key=lambda outcome: outcome.start)]
    if refused := [span for span in spans if span.status == "refused"]:
        return Outcome(refused[0], spans=len(spans))
    first = replace(next((span for span in spans if span.width), spans[0]), sha256=spans[0].sha256)
    duration = round(max(span.duration or 0 for span in spans), 3)
    reason = next((span.reason for span in spans if span.reason), None)
    late = [start for start in first.shot_starts if first.given_shots and start >= duration]
    if late and len(late) == len(first.shot_starts):
        reason = f"no_shots: all of its given shots start after its end at {duration:.1f} s"
        return Outcome(refuse(first, reason), spans=len(spans))
    if late and not reason:
        reason = f"short: {len(late)} given shots start after its end at {duration:.1f} s"
    cuts = tuple(sorted({cut for span in spans for cut in span.cuts if 0 < cut < duration}))
    status = "partial" if reason else "ok"
    video = replace(first, status=status, reason=reason, duration=duration, cuts=cuts)
    return Outcome(video, spans=len(spans))


class _Chunk:
    def __init__(self, stage: str, writer: TableWriter) -> None:
        self.stage, self.writer, self.descriptors = stage, writer, Counter[int]()

    def append(self, video: int, time: float, features: Ragged) -> None:
        place = {"video": np.array([video]), "time": np.array([float(time)])}
        self.writer.append(Ragged(place | features.rows, features.offsets, features.items))
        self.descriptors[video] += int(features.offsets[-1])

    def finish(self) -> Receipt:
        return Receipt(Part(self.stage, self.writer.finish(), dict(self.descriptors)))


def refuse(video: Video, reason: str, retry: bool = False) -> Video:
    return replace(video, status="refused", reason=reason, retry=retry, width=None, height=None)


def _read(plan: ExtractPlan, span: Span, pulse: Pulse) -> Iterator[Described | Video]:
    """The features of a span's samples, then what it showed of its video."""
    if span.start == 0 and not span.video.sha256:
        # First, so that the digest of a finished copy never vouches for the rows of half of it.
        span = replace(span, video=replace(span.video, sha256=digest(span.location, pulse)))
    try:
        yield from describe_span(
            {stage: plan.channels[stage] for stage in span.stages}, span, pulse
        )
    except MediaError as error:
        yield refuse(span.video, str(error))
    except OSError as error:
        yield refuse(span.video, f"unreadable: {error.strerror or error}", retry=True)
