"""Work that forks, done in processes of its own, since forking a threaded server can deadlock."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from functools import cache
from typing import Any, NamedTuple

from reelsift.arrays import Array
from reelsift.collection import Collection
from reelsift.errors import InputError, ReelsiftError
from reelsift.features.rows import zoomed
from reelsift.hits import Detection
from reelsift.media.playback import playable
from reelsift.store.records import Video
from reelsift.workflows.children import Lost, Pulse
from reelsift.workflows.filters import Filter
from reelsift.workflows.stills import Still, as_jpeg, decode_each, open_source


class Undecodable(InputError):
    """A source gave no frame or clip. It may yet come back, so this is never cached."""


class Helpers:
    def __init__(self, count: int) -> None:
        self._count, self._lock = count, threading.Lock()
        self._pool = self._new_pool()

    def call[Result](self, work: Callable[..., Result], *arguments: Any) -> Result:
        pool = self._pool
        try:
            return pool.submit(work, *arguments).result()
        except BrokenProcessPool as error:
            with self._lock:
                if self._pool is pool:
                    self._pool = self._new_pool()
            raise ReelsiftError("a process died, perhaps for lack of memory; try again") from error

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)

    def _new_pool(self) -> ProcessPoolExecutor:
        return ProcessPoolExecutor(self._count, multiprocessing.get_context("spawn"), _begin)


def _begin() -> None:
    def end_with_server() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the server's to act on.
    threading.Thread(target=end_with_server, daemon=True).start()


def picture(still: Still) -> Array:
    return _decoded(still.picture)


def jpeg(still: Still, side: int) -> bytes:
    def make(pulse: Pulse) -> bytes:
        whole = still.picture(pulse)
        return as_jpeg(zoomed(whole, min(side / max(whole.shape[:2]), 1)))

    return _decoded(make)


def clip(video: Video, start: float, end: float) -> bytes:
    def make(pulse: Pulse) -> bytes:
        with open_source(video.path, video, pulse) as reader:
            return playable(reader, start, end)

    return _decoded(make)


def _decoded[Result](work: Callable[[Pulse], Result]) -> Result:
    (result,) = decode_each(lambda _, pulse: work(pulse), [None])
    if isinstance(result, Lost):
        raise Undecodable(result.reason)
    return result


class Detected(NamedTuple):
    hits: list[Detection]
    snapshot: int
    videos: dict[str, Video]


def detect(store: str, model: str, top: int, within: Filter) -> Detected:
    collection = _collection(store)
    hits, seen = collection.detect(model, top=top, within=within), collection._snapshot
    assert seen
    return Detected(hits, seen.number, {hit.video: seen.videos[hit.video] for hit in hits})


_collection = cache(Collection)
