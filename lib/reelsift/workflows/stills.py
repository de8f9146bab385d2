"""Single frames. The store keeps no pictures, so they are decoded from their sources again."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import cv2

from reelsift.arrays import Array
from reelsift.hits import timecode
from reelsift.media.reader import LONGEST, MediaError, Reader
from reelsift.media.sampling import on_screen
from reelsift.store.filesystem import filesystem_for
from reelsift.store.records import Video
from reelsift.workflows.children import Lost, Pulse, guarded
from reelsift.workflows.spans import open_video


class Still(NamedTuple):
    video: str
    time: float
    ingested: Video | None = None  # what the file must still be

    def picture(self, pulse: Pulse) -> Array:
        if not 0 <= self.time <= LONGEST:
            raise MediaError(f"{self.time} is no time in a video; give seconds from its start")
        with open_source(self.video, self.ingested, pulse) as reader:
            frame = on_screen(reader.frames(max(self.time - 1, 0)), self.time)
            if not frame or self.time > reader.end + 1:
                raise MediaError(f"the file has no picture at {timecode(self.time)}")
            return frame.picture


@contextmanager
def open_source(path: str, ingested: Video | None, pulse: Pulse) -> Iterator[Reader]:
    if ingested:
        found = filesystem_for(path).stat(path)
        if not found or found.size != ingested.size:
            raise MediaError("the file has moved or changed since it was ingested")
    with open_video(path, pulse) as reader:
        yield reader


def decode_each[Item, Result](
    work: Callable[[Item, Pulse], Result], items: Sequence[Item]
) -> list[Result | Lost]:
    """`work(item, pulse)` for each item, in forked children; Lost where a file lets it down."""

    def attempt(number: int, pulse: Pulse) -> Iterator[Result | Lost]:
        try:
            yield work(items[number], pulse)
        except (MediaError, OSError) as error:
            yield Lost(getattr(error, "strerror", None) or str(error))

    results = dict(guarded(attempt, range(len(items)), cv2.getNumberOfCPUs()))
    return [results[number] for number in range(len(items))]


def as_jpeg(picture: Array) -> bytes:
    return cv2.imencode(".jpg", picture[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes()
