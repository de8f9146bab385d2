"""The state of a collection: the videos, parts and models that belong together."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from reelsift.store.records import Change, File, Part, Trained, Video, Vocabulary


@dataclass(frozen=True)
class Snapshot:
    number: int = 0  # 0 until something is published
    presets: dict[str, dict[str, Any]] = field(default_factory=dict)
    videos: dict[str, Video] = field(default_factory=dict)  # by path
    vocabularies: dict[str, Vocabulary] = field(default_factory=dict)  # by stage
    models: dict[str, Trained] = field(default_factory=dict)  # by name
    _batches: tuple[tuple[Part, ...], ...] = ()  # each change's parts, oldest first

    def after(self, changes: Iterable[Change], number: int | None = None) -> "Snapshot":
        presets, videos, batches = dict(self.presets), dict(self.videos), list(self._batches)
        vocabularies, models = dict(self.vocabularies), dict(self.models)
        for change in changes:
            presets |= change.presets
            videos |= {video.path: video for video in change.videos}
            vocabularies |= change.vocabularies
            models |= change.models
            batches.append(change.parts)
        number = number or self.number
        return Snapshot(number, presets, videos, vocabularies, models, tuple(batches))

    @cached_property
    def usable(self) -> list[Video]:
        """The videos that were not refused, in the order that breaks ties."""
        return [video for _, video in sorted(self.videos.items()) if video.status != "refused"]

    @cached_property
    def searchable(self) -> list[Video]:
        return [video for video in self.usable if not video.is_example]

    @property
    def vocabularies_in_use(self) -> set[File]:
        return {file for model in self.models.values() for file in model.vocabularies}

    def parts(self, stage: str, videos: Iterable[Video] | None = None) -> list[Part]:
        """A stage's parts, each narrowed to the `videos` that no later change supplied again.

        This is why racing drivers need no lock: a video ingested twice still counts once.
        """
        wanted, parts = {video.id for video in (self.usable if videos is None else videos)}, []
        for batch in reversed(self._batches):
            narrowed = [part.only(wanted) for part in batch if part.stage == stage]
            wanted.difference_update(*(part.videos for part in narrowed))
            parts += [part for part in narrowed if part.videos]
        return parts

    def lacking(self, stage: str, videos: Sequence[Video]) -> list[Video]:
        """The `videos` that a stage has not been run on."""
        done = {video for part in self.parts(stage, videos) for video in part.videos}
        return [video for video in videos if video.id not in done]
