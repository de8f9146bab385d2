"""A collection for a server's threads: it never forks, and it caches what it decodes."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from operator import attrgetter
from typing import Any

import cv2
from cachetools import LRUCache, cached

from reelsift.arrays import Array
from reelsift.collection import Collection
from reelsift.collection.base import Location
from reelsift.errors import InputError
from reelsift.store.records import Video
from reelsift.web import helpers
from reelsift.workflows.children import Lost
from reelsift.workflows.filters import Filter
from reelsift.workflows.stills import Still

JPEG_BYTES, CLIP_BYTES, PICTURE_BYTES = 64 << 20, 128 << 20, 256 << 20
DETECTIONS = 500_000


class UnknownVideo(InputError):
    pass


class Served(Collection):
    def __init__(self, store: Location) -> None:
        super().__init__(store)
        self.cores = cv2.getNumberOfCPUs()
        # Detection may take minutes, so it has a process to itself.
        self._decoders, self._detector = helpers.Helpers(min(self.cores, 8)), helpers.Helpers(1)
        decode = self._decoders.call
        self._jpeg = _caching(partial(decode, helpers.jpeg), JPEG_BYTES, len)
        self._clip = _caching(partial(decode, helpers.clip), CLIP_BYTES, len)
        self._picture = _caching(
            partial(decode, helpers.picture), PICTURE_BYTES, attrgetter("nbytes")
        )
        self._detected = _caching(
            lambda _, *given: self._detector.call(helpers.detect, self._store.uri, *given),
            DETECTIONS,
            lambda found: len(found.hits) + 100,
        )

    def close(self) -> None:
        self._decoders.close()
        self._detector.close()

    def video(self, path: str) -> Video:
        """Every path that a client names comes through here."""
        video = self._published().videos.get(path)
        if not video or video.status == "refused":
            raise UnknownVideo(f"{path}: the store has no such video")
        return video

    def jpeg(self, path: str, time: float, side: int) -> bytes:
        return self._jpeg(Still(path, time, self.video(path)), side)

    def clip(self, path: str, start: float, end: float) -> bytes:
        return self._clip(self.video(path), start, end)

    def detected(self, model: str, top: int, within: Filter) -> helpers.Detected:
        return self._detected(self._published().number, model, top, within)

    def _pictures(self, stills: Sequence[Still]) -> list[Array | Lost]:
        def picture(still: Still) -> Array | Lost:
            try:
                return self._picture(still._replace(ingested=self.video(still.video)))
            except (helpers.Undecodable, UnknownVideo) as error:
                return Lost(str(error).removeprefix(f"{still.video}: "))

        with ThreadPoolExecutor(self.cores) as pool:
            return list(pool.map(picture, stills))


def _caching(
    function: Callable[..., Any], most: int, size: Callable[[Any], int]
) -> Callable[..., Any]:
    """Callers that ask for the same thing at once wait for one call."""
    return cached(LRUCache(most, size), condition=threading.Condition())(function)
