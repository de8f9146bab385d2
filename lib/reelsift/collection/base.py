"""What every part of the API shares: the store, where jobs run, and the newest snapshot."""

import os
import threading
from collections.abc import Iterable
from typing import Any

from reelsift.errors import InputError
from reelsift.store.snapshot import Snapshot
from reelsift.store.store import Store
from reelsift.workflows.options import RUNNERS, Options
lazy from reelsift.presets import load_preset, preset_name
lazy from reelsift.workflows.launch import Launcher
lazy from reelsift.workflows.search import Searcher

Location = str | os.PathLike[str]

DEFAULT_PRESET = "instances"
NEURAL = "neural"


class Base:
    def __init__(
        self,
        store: Location,
        *,
        runner: str | None = None,
        conf: Location | Iterable[Location] = (),
        cores: int | None = None,
        progress: bool = False,
        chunk_mb: float = 128,
    ) -> None:
        """`runner` and `conf` are mrjob's. With no runner, work uses every local core."""
        if runner and runner not in RUNNERS:
            raise InputError(f"no runner is called {runner!r}; use one of {', '.join(RUNNERS)}")
        if chunk_mb <= 0 or (cores is not None and cores < 1):
            raise InputError("chunk_mb and cores must be above 0")
        confs = tuple(os.path.abspath(path) for path in several(conf))
        self._options = Options(runner, confs, cores, progress, max(int(chunk_mb * 2**20), 1))
        self._store = Store(os.fspath(store))
        self._snapshot: Snapshot | None = None
        self._searchers: dict[str, Searcher] = {}
        self._lock = threading.RLock()  # Searches may come from several threads.

    def _launcher(self) -> Launcher:
        return Launcher(self._store, self._options)

    def _published(self) -> Snapshot:
        with self._lock:
            snapshot = self._snapshot = self._store.latest(self._snapshot)
        if not snapshot.number:
            raise InputError(f"the store {self._store.uri} is empty; run `reelsift ingest` first")
        return snapshot

    def _searcher(self, preset: str | None) -> Searcher:
        snapshot = self._published()
        usable = [name for name, settings in snapshot.presets.items() if settings["scorer"]]
        name = preset_name(preset or (usable[0] if len(usable) == 1 else DEFAULT_PRESET))
        if name not in snapshot.presets:
            load_preset(preset or name)  # A misspelling has its own message.
            raise InputError(
                f"the store has {', '.join(sorted(snapshot.presets))} but not {name}; "
                f"choose one of those, or run `reelsift ingest` with --preset {preset or name}"
            )
        with self._lock:
            searcher = self._searchers.get(name)
            if not searcher or searcher.snapshot is not snapshot:
                searcher = Searcher(self._store, snapshot, name, self._options, searcher)
            self._searchers[name] = searcher
        return searcher

    def _word_searcher(self, preset: str | None) -> Searcher:
        usable = word_presets(self._published())
        return self._searcher(preset or (usable[0] if len(usable) == 1 else NEURAL))


def word_presets(snapshot: Snapshot) -> list[str]:
    """The store's presets that can search by words."""
    return [
        name
        for name, settings in sorted(snapshot.presets.items())
        if settings["scorer"]
        and any(channel["features"]["kind"] == "embedding" for channel in settings["channels"])
    ]


def checked_top(top: int) -> int:
    if top < 1:
        raise InputError("top must be at least 1")
    return top


def several(values: Any) -> list[Any]:
    is_one = isinstance(values, str) or not isinstance(values, Iterable)
    return [values] if is_one else list(values)
