"""What searching and detecting share: the parts to read, and the names of what they find."""

import logging
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from reelsift.arrays import Array
from reelsift.errors import InputError
from reelsift.formats.shots import short_names
from reelsift.store.records import Part, Video
from reelsift.store.snapshot import Snapshot
from reelsift.store.timeline import Timeline

log = logging.getLogger(__name__)


def searched_parts(snapshot: Snapshot, stages: Sequence[str], preset: str) -> dict[str, list[Part]]:
    parts = {stage: snapshot.parts(stage, snapshot.searchable) for stage in stages}
    if not all(parts.values()):
        raise InputError(f"the store has no videos for {preset}; run `reelsift ingest`")
    if missed := snapshot.lacking(stages[0], snapshot.searchable):
        log.warning(
            "%s leaves out %d unreadable videos, such as %s.", preset, len(missed), missed[0].path
        )
    return parts


class Place(NamedTuple):
    video: Video
    shot: str
    start: float
    end: float
    time: float


class Places:
    def __init__(self, videos: Sequence[Video]) -> None:
        self._videos, self.timeline = videos, Timeline.of(videos)

    @cached_property
    def names(self) -> dict[str, str]:
        return short_names(video.path for video in self._videos)

    def at(self, keys: Array) -> Iterator[Place]:
        positions, times = self.timeline.moments(keys)
        numbers = self.timeline.shots(keys) - self.timeline.first_shots[positions]
        for position, number, time in zip(
            positions.tolist(), numbers.tolist(), times.tolist(), strict=True
        ):
            video = self._videos[position]
            given = video.given_shots
            shot = given.names[number] if given else f"{self.names[video.path]}_{number + 1}"
            start, end = video.shot(number)
            yield Place(video, shot, start, end, time)
