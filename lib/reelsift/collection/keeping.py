"""Filling a store, and keeping it sound."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from reelsift.collection.base import DEFAULT_PRESET, Base, Location, several
from reelsift.errors import InputError
from reelsift.formats.config import KEEP_DAYS, PUBLISH_MINUTES
from reelsift.store.cleaning import Cleaned, clean
from reelsift.store.filesystem import canonical
from reelsift.store.history import Unreadable
from reelsift.store.records import Video
from reelsift.store.snapshot import Snapshot
from reelsift.store.store import Store
lazy from reelsift.presets import load_preset, preset_name
lazy from reelsift.workflows.doctor import Checkup, examine
lazy from reelsift.workflows.draft import Draft
lazy from reelsift.workflows.given_shots import load_shots
lazy from reelsift.workflows.ingest import Ingested, ingest, pending
lazy from reelsift.workflows.sources import list_media
lazy from reelsift.workflows.upkeep.compaction import (
    Compacted,
    compact,
    only_erasing,
    thoroughly,
    tiered,
)
lazy from reelsift.workflows.upkeep.estimating import estimate
lazy from reelsift.workflows.upkeep.undoing import (
    Publication,
    named_videos,
    publications,
    remove,
    restore,
    roll_back,
)
lazy from reelsift.workflows.upkeep.verifying import Damage, find_damage, repair_damage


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
        publish_minutes: float = PUBLISH_MINUTES,
    ) -> Ingested:
        """Add what is new among `sources`, and bring every preset of the store up to date.

        A file that can't be used is listed in the result's `refused`, and costs only itself.
        """
        chosen = {
            preset_name(name): load_preset(name) for name in several(presets) or [DEFAULT_PRESET]
        }
        lender = Store(os.fspath(codebook_from)) if codebook_from else None
        named = dict.fromkeys(map(canonical, several(sources)))
        entries = list_media(list(named))
        table = load_shots(shots, entries) if shots else {}
        with self._launcher() as launcher:
            draft = Draft(launcher, chosen)
            restore(draft, [entry for entry in entries if entry.uri in named])
            spans = pending(draft, entries, table, retry)
            if dry_run:
                videos = tuple(span.video for span in spans)
                return Ingested(draft.snapshot.number, videos, estimate(draft, spans, lender))
            return ingest(draft, spans, lender, publish_minutes=publish_minutes)

    def remove(
        self, videos: Location | Iterable[Location], *, dry_run: bool = False
    ) -> list[Video]:
        """Take files, or all below folders, out of results, and keep them out of later ingestions.

        `clean` takes their rows off the disk, once no snapshot that it keeps holds them.
        """
        if not all(named := [os.fspath(video) for video in several(videos)]):
            raise InputError("a video's path is empty")
        paths = list(map(canonical, named))
        if dry_run:
            return named_videos(self._published(), paths)
        with self._draft() as draft:
            return remove(draft, paths)

    def compact(self, *, thorough: bool = True) -> Compacted:
        """Merge small files and drop dead rows; unless `thorough`, only where that pays."""
        with self._draft() as draft:
            return compact(draft, thoroughly if thorough else tiered)

    def clean(self, *, keep_days: float = KEEP_DAYS, dry_run: bool = False) -> Cleaned:
        """Delete what no running work needs, nor any snapshot of the last `keep_days`."""
        if not keep_days >= 0:
            raise InputError("keep_days must be 0 or more")
        stages = self._published().stages.values()
        try:
            if not dry_run and any(part.must_go for parts in stages for part in parts):
                with self._draft() as draft:
                    compact(draft, only_erasing)
        finally:  # On a full disk, this is what lets the next try succeed.
            cleaned = clean(self._store, self._published(), keep_days * 86_400, dry_run)
        return cleaned

    def verify(self, *, repair: bool = False) -> list[Damage]:
        """Check every file of the newest snapshot. `repair` makes damaged ones again."""
        try:
            self._published()
        except Unreadable:
            if damage := find_damage(self._store, Snapshot()):
                return damage
            raise
        with self._draft() as draft:
            damage = find_damage(self._store, draft.snapshot)
            return repair_damage(draft, damage) if repair and damage else damage

    def snapshots(self) -> list[Publication]:
        """Those that `rollback` can return to, oldest first."""
        return publications(self._store, self._published())

    def rollback(self, snapshot: int) -> int:
        """Publish an earlier snapshot's contents again. Returns the new snapshot's number."""
        with self._draft() as draft:
            return roll_back(draft, snapshot)

    def doctor(self, sources: Location | Iterable[Location] = ()) -> list[Checkup]:
        """Try each worker's versions, codecs and access to the store and `sources`."""
        with self._launcher() as launcher:
            return examine(launcher, several(sources))

    def status(self) -> Status:
        snapshot = self._published()
        videos = [video for _, video in sorted(snapshot.videos.items())]
        models = {name: list(model.labels) for name, model in sorted(snapshot.models.items())}
        return Status(self._store.uri, snapshot.number, sorted(snapshot.presets), models, videos)

    @contextmanager
    def _draft(self) -> Iterator[Draft]:
        with self._launcher() as launcher:
            yield Draft(launcher, {}, self._published())
