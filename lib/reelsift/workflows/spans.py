"""Planning an extraction: videos cut into spans, and spans dealt into batches of equal cost."""

import io
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import NamedTuple

from msgspec import Struct

from reelsift.media.reader import LONGEST, MediaError, Reader
from reelsift.store.filesystem import filesystem_for
from reelsift.store.records import Video
from reelsift.workflows.batches import deal
from reelsift.workflows.children import Pulse, guarded
from reelsift.workflows.launch import Launcher

# Cost is in seconds of video times pixels. A core gets through about 10^7 a second.
COST_PER_BYTE = 3  # Close for most compressed video, whatever its resolution.
SMALL_FILE = 1 << 20  # bytes; not worth opening to learn its length
BATCH_COST = 2e9  # At most about an hour of SD, or a quarter of HD.
LEAST_BATCH_COST = 2e6
SPAN_COST = 6e7  # A few minutes of SD.
SHORTEST_SPAN = 45.0  # seconds
MOST_UNINDEXED_SPANS = 8  # Each reads its file from the top.
READ_AHEAD = 1 << 20


class Span(Struct, frozen=True):
    """The frames of a video from `start` up to `stop`."""

    video: Video
    location: str  # where a task can read it
    stages: tuple[str, ...]
    start: float = 0.0
    stop: float = LONGEST + 1.0

    def owns(self, time: float) -> bool:
        return self.start <= time < self.stop


class Extent(NamedTuple):
    duration: float
    pixels: int
    seeks: bool


@contextmanager
def open_video(location: str, pulse: Pulse) -> Iterator[Reader]:
    with filesystem_for(location).open(location) as file:
        buffered = io.BufferedReader(file, READ_AHEAD) if isinstance(file, io.RawIOBase) else file
        with Reader(buffered, pulse) as reader:
            yield reader


def plan_batches(whole: Sequence[Span], launcher: Launcher) -> list[list[Span]]:
    """Batches that keep every core busy to the end."""
    large = [span.video.path for span in whole if span.video.size > SMALL_FILE]
    extents = measure(large, launcher.cores)
    pieces = []
    for span in whole:
        extent = extents.get(span.video.path)
        cost = extent.duration * extent.pixels if extent else COST_PER_BYTE * span.video.size
        split = _split(span, extent)
        weight = (cost / len(split) + LEAST_BATCH_COST / 100) * len(span.stages)
        pieces += [(piece, weight) for piece in split]
    total = sum(weight for _, weight in pieces)
    return deal(pieces, launcher.task_count(total / BATCH_COST, total / LEAST_BATCH_COST))


def _split(span: Span, extent: Extent | None) -> list[Span]:
    """This depends on the file alone, so that no answer can depend on the number of tasks."""
    if not extent or span.stop <= LONGEST:  # An excerpt is short already.
        return [span]
    pieces = math.ceil(extent.duration * extent.pixels / SPAN_COST)
    pieces = min(pieces, int(extent.duration // SHORTEST_SPAN), span.video.size // 2**13)
    if not extent.seeks:
        pieces = min(pieces, MOST_UNINDEXED_SPANS)
    # The last span is open-ended, because a stated length may be wrong.
    edges = [0.0, *(extent.duration * n / pieces for n in range(1, pieces)), span.stop]
    return [
        Span(span.video, span.location, span.stages, start, stop) for start, stop in pairwise(edges)
    ]


def measure(paths: list[str], cores: int) -> Mapping[str, Extent]:
    """What each file's header claims. One that won't tell is left for its task to report."""

    def probe(path: str, pulse: Pulse) -> Iterator[Extent]:
        try:
            with open_video(path, pulse) as reader:
                if 0 < reader.stated_duration < LONGEST:
                    yield Extent(reader.stated_duration, reader.pixels, reader.seeks)
        except MediaError, OSError:
            return

    extents = guarded(probe, paths, children=min(cores, 16))
    return {path: extent for path, extent in extents if isinstance(extent, Extent)}
