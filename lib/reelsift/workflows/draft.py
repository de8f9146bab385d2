"""A run's changes, piled on the newest snapshot where no one else sees them until published."""

import logging
from collections.abc import Callable, Mapping

from reelsift.errors import ReelsiftError
from reelsift.presets import Channel, Preset
from reelsift.store.records import Change, Video
from reelsift.store.snapshot import Snapshot
from reelsift.workflows.launch import Launcher

log = logging.getLogger(__name__)


class Draft:
    published: Snapshot  # the one that it builds on
    snapshot: Snapshot  # with its changes
    folder: str  # for its files

    def __init__(
        self, launcher: Launcher, presets: Mapping[str, Preset], known: Snapshot | None = None
    ) -> None:
        """Begins by adding `presets`, or replacing the store's of those names."""
        self.launcher, self.store = launcher, launcher.store
        self._begin(self.store.latest(known))
        stored = {name: preset.as_stored() for name, preset in presets.items()}
        if changed := {k: v for k, v in stored.items() if self.snapshot.presets.get(k) != v}:
            self.apply(Change(presets=changed))

    def apply(self, change: Change) -> None:
        self._check_stored(change)
        self._changes.append(change)
        self.snapshot = self.snapshot.after([change])

    def channels(self) -> list[tuple[Channel, list[Video]]]:
        """Every channel of the store's presets, with the videos that it must cover."""
        return [
            (channel, self.snapshot.usable if preset.detector else self.snapshot.searchable)
            for preset in self._presets()
            for channel in preset.channels
        ]

    def feature_channels(self, for_examples: bool = False) -> dict[str, Channel]:
        """A channel for each stage of features that a video, or a mere example, needs."""
        presets = (preset for preset in self._presets() if preset.detector or not for_examples)
        return {c.features_stage: c for preset in presets for c in preset.channels}

    def publish(self, complete: Callable[[], None] = lambda: None) -> int:
        """Call `complete` until no other run has published meanwhile. Returns the new number.

        The draft then starts again from that snapshot.
        """
        while True:
            try:
                complete()
            except BaseException:
                self.store.filesystem.delete(self.store.locate(self.folder))
                self._begin(self.published)
                raise
            if not self._changes:
                return self.published.number
            self.launcher.lease.hold()
            changes = [*self._changes, *self._retirement()]
            if published := self.store.publish(self.published, changes, self.launcher.run_id):
                self._begin(published)
                self.launcher.sweep()
                return published.number
            # The run that won may have added videos, a preset or a vocabulary.
            log.info("Another run published first; building on its snapshot.")
            self.published = self.store.latest(self.published)
            self.snapshot = self.published.after(self._changes)

    def _begin(self, parent: Snapshot) -> None:
        self.published = self.snapshot = parent
        self._changes: list[Change] = []
        # A folder for each publication, so that a failure can delete just what is unpublished.
        self.folder = f"data/{self.launcher.run_id}/{parent.number + 1}"

    def _presets(self) -> list[Preset]:
        return [Preset.parse(own, f"preset {name}") for name, own in self.snapshot.presets.items()]

    def _retirement(self) -> list[Change]:
        """Lets go of the stages that a new vocabulary or a changed preset has left unused."""
        snapshot = self.snapshot
        unused = snapshot.stages.keys() | snapshot.vocabularies.keys()
        for channel in (channel for preset in self._presets() for channel in preset.channels):
            searched = channel.searched_stage(snapshot.vocabularies)
            unused -= {channel.features_stage, channel.codebook_stage, searched}
        return [Change(retired=tuple(sorted(unused)))] if unused else []

    def _check_stored(self, change: Change) -> None:
        parts = () if change.afresh else (*change.parts, *(merge.new for merge in change.merges))
        files = [file for part in parts for file in part.files]
        found = self.store.filesystem.walk(self.store.locate(self.folder)) if files else ()
        sizes = {entry.uri: entry.size for entry in found}
        for file in files:
            if sizes.get(uri := self.store.locate(file.name)) != file.size:
                raise ReelsiftError(f"{uri} is not as its task reported")
