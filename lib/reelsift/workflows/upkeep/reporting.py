"""What a nightly run leaves for people and monitors: its summary, its metrics and its hits."""

import fcntl
import io
import time
from collections.abc import Iterator, Set
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

import msgspec
from prometheus_client import CollectorRegistry, Gauge, write_to_textfile

from reelsift.store.local import LocalDisk
from reelsift.workflows.upkeep.estimating import Estimate


class Summary(msgspec.Struct):
    run: str
    store: str
    started: float  # Unix time
    status: Literal["ok", "refused", "failed", "skipped", "dry-run"] = "failed"
    seconds: float = 0.0
    last_success: float = 0.0  # when the latest run without problems ended
    snapshot: int = 0
    videos: int = 0  # searchable
    files: dict[str, int] = {}  # by what tonight made of them
    refused: dict[str, str] = {}  # reasons by path
    hits: int = 0
    hits_file: str | None = None
    repaired: list[str] = []
    bytes: dict[str, int] = {}
    steps: dict[str, float] = {}  # seconds
    problems: list[str] = []
    estimate: Estimate | None = None


class Outbox:
    """The output folder."""

    def __init__(self, folder: str) -> None:
        self._folder = Path(folder)
        self._hits = self._folder / "hits"

    @contextmanager
    def turn(self) -> Iterator[bool]:
        """Whether the folder is ours. The lock ends with this process, even if its forks live."""
        self._folder.mkdir(parents=True, exist_ok=True)
        with (self._folder / ".lock").open("a") as lock:
            try:
                fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError, PermissionError:
                yield False
            else:
                yield True

    def hold_hits(self, run: str, witness: int, text: str) -> None:
        """Keep hits out of sight until the store says that the video `witness` is reported."""
        LocalDisk().create(str(self._hits / f".{run}.{witness}.held"), io.BytesIO(text.encode()))

    def release_hits(self, unreported: Set[int]) -> str | None:
        """So each hit appears once, wherever a run dies. Returns the last file to appear."""
        released = None
        for held in sorted(self._hits.glob(".*.held")):
            _, run, witness, _ = held.name.split(".")
            if int(witness) in unreported:
                held.unlink()
            else:
                released = str(held.rename(self._hits / f"{run}.jsonl"))
        return released

    def write(self, summary: Summary, metrics: str) -> None:
        latest = self._folder / "latest.json"
        summary.seconds = round(time.time() - summary.started, 3)
        if summary.status != "failed":
            summary.last_success = round(time.time(), 3)
        else:
            with suppress(OSError, msgspec.DecodeError):
                before = msgspec.json.decode(latest.read_bytes(), type=Summary)
                summary.last_success = before.last_success
        Path(metrics).parent.mkdir(parents=True, exist_ok=True)
        write_to_textfile(metrics, _registry(summary))
        text = msgspec.json.format(msgspec.json.encode(summary)) + b"\n"
        LocalDisk().create(str(self._folder / f"runs/{summary.run}.json"), io.BytesIO(text))
        (draft := self._folder / ".latest").write_bytes(text)
        draft.replace(latest)


def _registry(summary: Summary) -> CollectorRegistry:
    registry = CollectorRegistry()
    gauges: list[tuple[str, str, float]] = [
        ("success", "1 if the last run had no problems", summary.status != "failed"),
        ("last_run_timestamp_seconds", "When the last run began", summary.started),
        ("last_success_timestamp_seconds", "When a run last ended well", summary.last_success),
        ("duration_seconds", "How long the last run took", summary.seconds),
        ("snapshot", "The newest snapshot's number", summary.snapshot),
        ("videos", "Searchable videos", summary.videos),
        ("hits", "Hits of the last run", summary.hits),
        ("repaired_files", "Damaged files that the last run made again", len(summary.repaired)),
    ]
    for name, meaning, value in gauges:
        gauge = Gauge(f"reelsift_nightly_{name}", meaning, ["store"], registry=registry)
        gauge.labels(summary.store).set(value)
    for name, meaning, label, values in (
        ("files", "Source files, by what the last run made of them", "state", summary.files),
        ("bytes", "Bytes compacted, freed and left stored", "state", summary.bytes),
        ("step_seconds", "How long each step took", "step", summary.steps),
    ):
        gauge = Gauge(f"reelsift_nightly_{name}", meaning, ["store", label], registry=registry)
        for key, value in values.items():
            gauge.labels(summary.store, key).set(value)
    return registry
