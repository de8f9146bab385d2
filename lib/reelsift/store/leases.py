"""How a run tells clean-up that it is alive. A lease blocks nothing but deletion."""

import os
import re
import threading
import time
import uuid
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from reelsift.errors import ReelsiftError
from reelsift.store.filesystem import Entry
from reelsift.store.store import Store

RUN = re.compile(r"\d{8}T\d{6}-[0-9a-f]{12}")

# All in seconds.
DELAY = 2.0  # A search that ends sooner writes nothing.
HEARTBEAT = 120.0
EXPIRY = 3600.0


def new_run() -> str:
    return f"{datetime.now(UTC):%Y%m%dT%H%M%S}-{uuid.uuid4().hex[:12]}"


class Lease:
    """Files in a run's scratch folder, which its owner deletes after `stop`."""

    def __init__(self, store: Store, run: str) -> None:
        self.is_taken = False
        self._store, self._folder = store, f"work/{run}/lease/{_machine()}_{os.getpid()}"
        self._lock, self._stopped = threading.Lock(), threading.Event()
        self._heart = threading.Thread(target=self._beat, daemon=True)

    def start(self) -> None:
        self._heart.start()

    def stop(self) -> None:
        self._stopped.set()
        self._heart.join()

    def hold(self) -> None:
        """Take the lease now, or make sure that it was never lost."""
        with self._lock:
            if not self.is_taken:
                self._store.write(f"{self._folder}/taken", b"")
                self.is_taken = True
            elif not self._store.filesystem.stat(self._store.locate(f"{self._folder}/taken")):
                raise ReelsiftError(
                    "this run was silent for so long that clean-up took its files; run it again"
                )

    def _beat(self) -> None:
        store, beats = self._store, 0
        while not self._stopped.wait(HEARTBEAT if beats else DELAY):
            beats += 1
            with suppress(OSError, ReelsiftError):  # A reader may have no right to write.
                if self.is_taken or store.history.listing():
                    self.hold()
                    store.write(f"{self._folder}/{beats}", b"")
                    # Two stay, so that a listing can't fall between them.
                    store.filesystem.delete(store.locate(f"{self._folder}/{beats - 2}"))


def living_runs(store: Store, scratch: Iterable[Entry]) -> dict[str, float]:
    """When each run that still lives took its lease, given the files in work/."""
    beats = defaultdict[str, list[float]](list)
    for entry in scratch:
        run, _, name = entry.uri.removeprefix(store.locate("work/")).partition("/lease/")
        if name and not _has_ended(name.partition("/")[0]):
            beats[run].append(entry.modified_ms / 1000)
    return {run: min(own) for run, own in beats.items() if max(own) > time.time() - EXPIRY}


def _has_ended(holder: str) -> bool:
    """Known only of this machine's processes. Others' leases have to expire."""
    machine, _, process = holder.rpartition("_")
    try:
        if machine and machine == _machine():
            os.kill(int(process), 0)
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False


@cache
def _machine() -> str:
    """What two processes must share to mean the same by a process id; empty if unknown."""
    with suppress(OSError):
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return f"{boot}-{os.stat('/proc/self/ns/pid').st_ino}"
    return ""
