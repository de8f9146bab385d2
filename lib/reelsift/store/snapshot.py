"""The state of a collection: the videos, parts and models that belong together."""

from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from copy import copy
from dataclasses import dataclass, field, fields
from functools import cached_property
from operator import attrgetter
from typing import Any

from msgspec.structs import replace

from reelsift.store.records import Change, File, Merge, Part, Trained, Video, Vocabulary


@dataclass
class Snapshot:
    """Never altered once made: `after` gives another."""

    number: int = 0  # 0 until something is published
    seal: str = ""  # the checksum of its manifest
    oldest: int = 0  # the earliest snapshot that clean-up has left whole
    presets: dict[str, dict[str, Any]] = field(default_factory=dict)
    videos: dict[str, Video] = field(default_factory=dict)  # by path
    by_id: dict[int, Video] = field(default_factory=dict)
    removed: dict[int, Video] = field(default_factory=dict)  # by id
    unreported: set[int] = field(default_factory=set)  # videos new to standing queries
    vocabularies: dict[str, Vocabulary] = field(default_factory=dict)  # by stage
    models: dict[str, Trained] = field(default_factory=dict)  # by name
    stages: dict[str, list[Part]] = field(default_factory=dict)  # narrowed to their live videos
    _live: set[int] = field(default_factory=set)  # the ids of usable videos

    @cached_property
    def usable(self) -> list[Video]:
        """The videos that were not refused, in the order that breaks ties."""
        usable = [video for video in self.videos.values() if video.status != "refused"]
        return sorted(usable, key=attrgetter("path"))

    @cached_property
    def searchable(self) -> list[Video]:
        searchable = [video for video in self.usable if not video.is_example]
        return searchable if len(searchable) < len(self.usable) else self.usable

    @property
    def vocabularies_in_use(self) -> set[File]:
        return {file for model in self.models.values() for file in model.vocabularies}

    @cached_property
    def files(self) -> dict[str, File]:
        """Every file that this snapshot needs, by name."""
        files = [file for parts in self.stages.values() for part in parts for file in part.files]
        files += (vocabulary.file for vocabulary in self.vocabularies.values())
        files += (file for model in self.models.values() for file in model.files)
        return {file.name: file for file in files}

    def parts(self, stage: str, videos: Iterable[Video] | None = None) -> list[Part]:
        """A stage's parts, each narrowed to its live rows of `videos`, or of all videos."""
        parts = self.stages.get(stage, [])
        if videos is None or videos is self.usable:
            return list(parts)
        wanted = {video.id for video in videos}
        return [part.only(wanted) for part in parts if not part.videos.keys().isdisjoint(wanted)]

    def lacking(self, stage: str, videos: Sequence[Video]) -> list[Video]:
        """The `videos` that a stage has not been run on."""
        if stage not in self._undone:
            self._undone[stage] = self._live.difference(*(p.videos for p in self.parts(stage)))
        undone = self._undone[stage]
        return [video for video in videos if video.id in undone] if undone else []

    @cached_property
    def _undone(self) -> dict[str, set[int]]:
        return {}

    def whole(self) -> Change:
        """The change that turns any snapshot into this one."""
        return Change(
            afresh=True,
            oldest=self.oldest,
            presets=self.presets,
            videos=tuple(sorted(self.videos.values(), key=attrgetter("path"))),
            removed=tuple(self.removed.values()),
            unreported=tuple(self.unreported),
            parts=tuple(part for parts in self.stages.values() for part in parts),
            vocabularies=self.vocabularies,
            models=self.models,
        )

    def after(self, changes: Iterable[Change]) -> Snapshot:
        """Changes fit any snapshot, not just the one they were made for, so runs need no lock."""
        new = Snapshot(*(copy(getattr(self, each.name)) for each in fields(self)))
        for change in changes:
            if change.afresh:
                new = Snapshot(new.number, new.seal, new.oldest)
            new._apply(change)
        return new

    def _apply(self, change: Change) -> None:
        is_removal = any(video.id in self.by_id for video in change.removed)
        died = self._apply_videos(change)
        for stage in change.retired:
            self.stages.pop(stage, None)
            self.vocabularies.pop(stage, None)
        self._apply_parts(change, died)
        for merge in change.merges:
            self._merge(merge)
        if is_removal:  # Any dead rows might be of an earlier version of that video.
            for stage, parts in self.stages.items():
                self.stages[stage] = [replace(part, must_go=part.dead > 0) for part in parts]
        self.presets |= change.presets
        self.vocabularies |= change.vocabularies
        self.models |= change.models
        self.oldest = max(self.oldest, change.oldest)

    def _apply_videos(self, change: Change) -> set[int]:
        """Returns the ids that are no longer usable."""
        for id_ in change.restored:
            self.removed.pop(id_, None)
        self.removed |= {video.id: video for video in change.removed}
        arriving = {video.id: video for video in change.videos if video.id not in self.removed}
        paths = {video.path: video for video in arriving.values()}
        leaving = {*change.deleted, *(video.id for video in change.removed)}
        leaving |= arriving.keys() & self.by_id.keys()
        leaving |= {self.videos[path].id for path in paths.keys() & self.videos.keys()}
        left = [self.by_id.pop(id_) for id_ in leaving & self.by_id.keys()]
        for video in left:
            del self.videos[video.path]
        self.by_id |= arriving
        self.videos |= paths
        usable = {id_ for id_, video in arriving.items() if video.status != "refused"}
        died = leaving - usable
        if change.afresh:
            self.unreported = set(change.unreported)
        else:
            seen = {video.id for video in left if video.id in self._live and not video.is_example}
            self.unreported |= {id_ for id_ in usable - seen if not arriving[id_].is_example}
            self.unreported.difference_update(died, change.reported)
        self._live -= died
        self._live |= usable
        return died

    def _apply_parts(self, change: Change, died: Set[int]) -> None:
        supplied = defaultdict[str, list[Part]](list)
        for part in change.parts:
            supplied[part.stage].append(part)
        for stage in [*(self.stages | supplied)]:
            new = supplied[stage]
            dead = set(change.discarded.get(stage, ())).union(died, *(part.videos for part in new))
            parts = [part.without(dead) for part in self.stages.get(stage, ())]
            parts += (self._admitted(part, self._live) for part in new)
            self.stages[stage] = [part for part in parts if part.videos]
            if not self.stages[stage]:
                del self.stages[stage]

    def _merge(self, merge: Merge) -> None:
        parts, names = self.parts(merge.new.stage), set(merge.old)
        old = [part for part in parts if part.file.name in names]
        videos = {video for part in old for video in part.videos}
        if len(old) == len(names) and videos <= merge.new.videos.keys():
            kept = [part for part in parts if part.file.name not in names]
            self.stages[merge.new.stage] = [*kept, self._admitted(merge.new, videos)]

    def _admitted(self, part: Part, live: Set[int]) -> Part:
        """A new part, less the videos that died while it was being made."""
        dead = {video for video in part.videos if video not in live}
        must_go = part.must_go or not self.removed.keys().isdisjoint(dead)
        return replace(part.without(dead), must_go=must_go)
