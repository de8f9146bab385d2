"""Filling a store, and keeping it sound."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from reelsift.collection.base import DEFAULT_PRESET, Base, Location, several
from reelsift.store.records import Video
from reelsift.store.store import Store

if TYPE_CHECKING:
    from reelsift.workflows.doctor import Checkup
    from reelsift.workflows.ingest import Ingested


@dataclass(frozen=True)
class Status:
    store: str
    snapshot: int
    presets: list[str]
    models: dict[str, list[str]]  # each one's labels
    videos: list[Video]  # by path, refused ones included


class Keeping(Base):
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
        from reelsift.presets import load_preset, preset_name
        from reelsift.workflows.draft import Draft
        from reelsift.workflows.given_shots import load_shots
        from reelsift.workflows.ingest import Ingested, ingest, pending
        from reelsift.workflows.sources import list_media

        chosen = {
            preset_name(name): load_preset(name) for name in several(presets) or [DEFAULT_PRESET]
        }
        lender = Store(os.fspath(codebook_from)) if codebook_from else None
        entries = list_media(several(sources))
        table = load_shots(shots, entries) if shots else {}
        with self._launcher() as launcher:
            draft = Draft(launcher, chosen)
            spans = pending(draft, entries, table, retry)
            if dry_run:
                return Ingested(draft.snapshot.number, tuple(span.video for span in spans))
            return ingest(draft, spans, lender)

    def doctor(self, sources: Location | Iterable[Location] = ()) -> "list[Checkup]":
        """Try each worker's versions, codecs and access to the store and `sources`."""
        from reelsift.workflows.doctor import examine

        with self._launcher() as launcher:
            return examine(launcher, several(sources))

    def status(self) -> Status:
        snapshot = self._published()
        videos = [video for _, video in sorted(snapshot.videos.items())]
        models = {name: list(model.labels) for name, model in sorted(snapshot.models.items())}
        return Status(self._store.uri, snapshot.number, sorted(snapshot.presets), models, videos)
