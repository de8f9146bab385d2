"""The state of a collection: the videos, parts and models that belong together."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from msgspec.structs import replace

from reelsift.store.records import Change, Model, Part, Video


@dataclass(frozen=True)
class Snapshot:
    number: int = 0  # 0 until something is published
    presets: dict[str, dict[str, Any]] = field(default_factory=dict)
    videos: dict[str, Video] = field(default_factory=dict)  # by path
    models: dict[str, Model] = field(default_factory=dict)
    _batches: tuple[tuple[Part, ...], ...] = ()  # each change's parts, oldest first

    def after(self, changes: Iterable[Change], number: int | None = None) -> "Snapshot":
        presets, videos, models = dict(self.presets), dict(self.videos), dict(self.models)
        batches = list(self._batches)
        for change in changes:
            presets |= change.presets
            models |= change.models
            videos |= {video.path: video for video in change.videos}
            batches.append(change.parts)
        return Snapshot(number or self.number, presets, videos, models, tuple(batches))

    @cached_property
    def pictured(self) -> list[Video]:
        """The videos that can be searched, in the order that breaks ties."""
        return [video for _, video in sorted(self.videos.items()) if video.width]

    def parts(self, stage: str) -> list[Part]:
        """A stage's parts, each narrowed to the live videos that no later change supplied again.

        This is why racing drivers need no lock: a video ingested twice still counts once.
        """
        wanted, parts = {video.id for video in self.pictured}, []
        for batch in reversed(self._batches):
            found = [
                replace(part, videos=live)
                for part in batch
                if part.stage == stage
                and (live := {video: n for video, n in part.videos.items() if video in wanted})
            ]
            wanted.difference_update(*(part.videos for part in found))
            parts += found
        return parts

    def lacking(self, stage: str) -> list[Video]:
        """The searchable videos that a stage has not been run on."""
        done = {video for part in self.parts(stage) for video in part.videos}
        return [video for video in self.pictured if video.id not in done]
