"""The Python API. The command line is a thin front over it."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from reelsift.errors import InputError
from reelsift.hits import Detection, Hit
from reelsift.store.records import Video
from reelsift.store.snapshot import Snapshot
from reelsift.store.store import Store
from reelsift.workflows.options import RUNNERS, Options

# What needs OpenCV or numba is imported where it is used, so that `status` starts quickly.
if TYPE_CHECKING:
    from reelsift.media.examples import Box, Example
    from reelsift.workflows.doctor import Checkup
    from reelsift.workflows.ingest import Ingested
    from reelsift.workflows.search import Searcher
    from reelsift.workflows.train import Training

Location = str | os.PathLike[str]

DEFAULT_PRESET = "instances"
DEFAULT_DETECTION_PRESET = "events"


@dataclass(frozen=True)
class Status:
    store: str
    snapshot: int
    presets: list[str]
    models: dict[str, list[str]]  # each one's labels
    videos: list[Video]  # by path, refused ones included


class Collection:
    """The videos in one store: a folder, or an hdfs://, webhdfs:// or s3:// URI."""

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
        confs = tuple(os.path.abspath(path) for path in _several(conf))
        self._options = Options(runner, confs, cores, progress, max(int(chunk_mb * 2**20), 1))
        self._store = Store(os.fspath(store))
        self._snapshot: Snapshot | None = None
        self._searchers: dict[str, Searcher] = {}

    def ingest(
        self,
        sources: Location | Iterable[Location],
        presets: str | Iterable[str] = (),
        *,
        shots: Location | None = None,
        codebook_from: Location | None = None,
        retry: bool = False,
        dry_run: bool = False,
    ) -> "Ingested":
        """Add what is new among `sources`, and bring every preset of the store up to date.

        A file that can't be used is listed in the result's `refused`, and costs only itself.
        """
        from reelsift.formats.shots import read_shot_table
        from reelsift.presets import load_preset, preset_name
        from reelsift.workflows.draft import Draft
        from reelsift.workflows.ingest import Ingested, ingest, pending
        from reelsift.workflows.launch import Launcher
        from reelsift.workflows.sources import list_media

        chosen = {
            preset_name(name): load_preset(name) for name in _several(presets) or [DEFAULT_PRESET]
        }
        table = read_shot_table(shots) if shots else {}
        lender = Store(os.fspath(codebook_from)) if codebook_from else None
        entries = list_media(_several(sources))
        with Launcher(self._store, self._options) as launcher:
            draft = Draft(launcher, chosen)
            spans = pending(draft, entries, table, retry)
            if dry_run:
                return Ingested(draft.snapshot.number, tuple(span.video for span in spans))
            return ingest(draft, spans, lender)

    def search(
        self,
        images: "Location | Example | Iterable[Location | Example]",
        *,
        mask: Location | None = None,
        box: "Box | None" = None,
        preset: str | None = None,
        top: int = 1000,
    ) -> list[Hit]:
        """The shots that show one object. A `mask` or `box` applies to every image path."""
        from reelsift.workflows.queries import one_topic

        return self.search_topics(one_topic(_several(images), mask, box), preset=preset, top=top)

    def search_topics(
        self,
        topics: "Location | Mapping[str, Sequence[Example]]",
        *,
        preset: str | None = None,
        top: int = 1000,
    ) -> list[Hit]:
        """The `top` shots of each topic in a folder or mapping, in one pass over the store."""
        from reelsift.workflows.queries import load_topics

        searcher, top = self._searcher(preset), _checked(top)
        return searcher.search(topics if isinstance(topics, Mapping) else load_topics(topics), top)

    def train(
        self,
        labels: Location,
        model: str,
        *,
        preset: str | None = None,
        concepts: str | None = None,
    ) -> "Training":
        """Learn a model from a table of clips or a folder a label, ingesting what is missing.

        `concepts` names another model, whose scores become further features.
        """
        from reelsift.formats.labels import read_labels
        from reelsift.presets import load_preset, preset_name
        from reelsift.workflows.launch import Launcher
        from reelsift.workflows.sources import is_media_or_image
        from reelsift.workflows.train import train

        preset = preset or DEFAULT_DETECTION_PRESET
        settings, examples = load_preset(preset), read_labels(labels, is_media_or_image)
        with Launcher(self._store, self._options) as launcher:
            return train(launcher, model, examples, preset_name(preset), settings, concepts)

    def detect(self, model: str, *, preset: str | None = None, top: int = 1000) -> list[Detection]:
        """The `top` clips or shots for each of a model's labels."""
        from reelsift.presets import preset_name
        from reelsift.workflows.detect import detect
        from reelsift.workflows.launch import Launcher

        with Launcher(self._store, self._options) as launcher:
            return detect(
                launcher, self._published(), model, preset and preset_name(preset), _checked(top)
            )

    def report(
        self,
        path: Location,
        hits: Sequence[Hit | Detection],
        topics: "Location | Mapping[str, Sequence[Example]] | None" = None,
        *,
        preset: str | None = None,
    ) -> None:
        """Write one HTML file of the hits' frames; given their `topics`, with matched points."""
        from reelsift.workflows.queries import load_topics
        from reelsift.workflows.report import write_report

        channel = self._searcher(preset).preset.channels[0] if topics else None
        examples = topics if isinstance(topics, Mapping) else load_topics(topics) if topics else {}
        write_report(path, hits, self._published().videos, examples, channel)

    def doctor(self, sources: Location | Iterable[Location] = ()) -> "list[Checkup]":
        """Try each worker's versions, codecs and access to the store and `sources`."""
        from reelsift.workflows.doctor import examine
        from reelsift.workflows.launch import Launcher

        with Launcher(self._store, self._options) as launcher:
            return examine(launcher, _several(sources))

    def status(self) -> Status:
        snapshot = self._published()
        videos = [video for _, video in sorted(snapshot.videos.items())]
        models = {name: list(model.labels) for name, model in sorted(snapshot.models.items())}
        return Status(self._store.uri, snapshot.number, sorted(snapshot.presets), models, videos)

    def _published(self) -> Snapshot:
        snapshot = self._snapshot = self._store.latest(self._snapshot)
        if not snapshot.number:
            raise InputError(f"the store {self._store.uri} is empty; run `reelsift ingest` first")
        return snapshot

    def _searcher(self, preset: str | None) -> "Searcher":
        from reelsift.presets import load_preset, preset_name
        from reelsift.workflows.search import Searcher

        snapshot = self._published()
        usable = [name for name, settings in snapshot.presets.items() if settings["scorer"]]
        name = preset_name(preset or (usable[0] if len(usable) == 1 else DEFAULT_PRESET))
        if name not in snapshot.presets:
            load_preset(preset or name)  # A misspelling has its own message.
            raise InputError(
                f"the store has {', '.join(sorted(snapshot.presets))} but not {name}; "
                f"choose one of those, or run `reelsift ingest` with --preset {preset or name}"
            )
        searcher = self._searchers.get(name)
        if not searcher or searcher.snapshot is not snapshot:
            searcher = self._searchers[name] = Searcher(self._store, snapshot, name, self._options)
        return searcher


def _checked(top: int) -> int:
    if top < 1:
        raise InputError("top must be at least 1")
    return top


def _several(values: Any) -> list[Any]:
    is_one = isinstance(values, str) or not isinstance(values, Iterable)
    return [values] if is_one else list(values)
