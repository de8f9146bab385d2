"""What a process keeps of a store between searches, and from one snapshot to the next."""

import threading
from collections.abc import Callable, Iterable
from typing import Any

from reelsift.store.records import File

MOST_BYTES = 2 << 30


class Shelf:
    """Files never change, so what was read from one holds for as long as a snapshot names it."""

    def __init__(self, sizes: Iterable[tuple[File, int]], earlier: Shelf | None = None) -> None:
        """Has room for the first of these files, and begins with those that `earlier` had read."""
        self._room, used = set[File](), 0
        for file, size in sizes:
            if used + size <= MOST_BYTES:
                self._room.add(file)
                used += size
        held = earlier._held.copy() if earlier else {}
        self._held: dict[File, Any] = {file: held[file] for file in held.keys() & self._room}
        self._locks: dict[File, threading.Lock] = {}

    def has_room(self, file: File) -> bool:
        return file in self._room

    def get[Content](self, file: File, read: Callable[[], Content]) -> Content:
        """`read()`, once if there is room for the file."""
        if file not in self._room:
            return read()
        with self._locks.setdefault(file, threading.Lock()):
            if file not in self._held:
                self._held[file] = read()
        return self._held[file]
