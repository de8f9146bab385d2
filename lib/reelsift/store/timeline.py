"""Numbers for the shots and frames of one snapshot, which sort by video path and then by time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from reelsift.arrays import Array, Ragged, offsets_of
from reelsift.store.records import Video

TIME_BITS = 32  # of milliseconds
PLACES = ("key", "shot", "clip")  # These hold for one set of videos only, so are never stored.


@dataclass(frozen=True)
class Timeline:
    """A *key* names a moment: the video's position in `videos`, then the time."""

    videos: Array  # ids
    shot_keys: Array  # where each shot of the collection starts

    @classmethod
    def of(cls, videos: Sequence[Video]) -> Self:
        # A first shot reaches back to 0 here, so that every moment of every file is in a shot.
        counts = [len(video.shot_starts) or 1 for video in videos]
        starts = np.array([start for video in videos for start in (0, *video.shot_starts[1:])])
        positions = np.repeat(np.arange(len(videos)), counts)
        return cls(np.array([video.id for video in videos], np.int64), keys_of(positions, starts))

    def place(self, frames: Ragged, live: Sequence[int] | None = None) -> Ragged:
        """Give each frame its `key`, `shot` and `clip`; all are -1 if its video is not `live`."""
        ids = frames.rows["video"]
        order = self._order
        positions = order[np.searchsorted(self.videos, ids, sorter=order).clip(max=len(order) - 1)]
        keys = keys_of(positions, frames.rows["time"])
        if live is not None:
            keys[~np.isin(ids, live)] = -1
        return frames.with_rows(key=keys, shot=self.shots(keys), clip=keys >> TIME_BITS)

    def shots(self, keys: Array) -> Array:
        return np.searchsorted(self.shot_keys, keys, "right") - 1

    def moments(self, keys: Array) -> tuple[Array, Array]:
        """The position of each key's video, and its time."""
        return keys >> TIME_BITS, (keys & (1 << TIME_BITS) - 1) / 1000

    @cached_property
    def first_shots(self) -> Array:
        """The number of each video's first shot."""
        return offsets_of(np.bincount(self.shot_keys >> TIME_BITS))

    @cached_property
    def _order(self) -> Array:
        return np.argsort(self.videos)


def keys_of(positions: Array, times: Array) -> Array:
    return positions.astype(np.int64) << TIME_BITS | np.rint(times * 1000).astype(np.int64)
