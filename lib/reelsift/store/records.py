"""What a store's manifests say. docs/store.md describes the format."""

from collections.abc import Container
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

FORMAT = 1


class File(Struct, frozen=True):
    name: str  # relative to the store, so that a store can be moved
    size: int
    sha256: str


class Shots(Struct, frozen=True):
    """The user's shots of one video: in order, not overlapping, in seconds."""

    names: tuple[str, ...]
    starts: tuple[float, ...]
    ends: tuple[float, ...]


class Video(Struct, frozen=True, omit_defaults=True):
    """One version of one source file, and what came of reading it."""

    id: int  # A hash of the next four fields: a changed file is another video.
    path: str
    size: int
    modified_ms: int
    given_shots: Shots | None = None
    is_example: bool = False  # Read only to train from, and left out of results.
    status: Literal["ok", "partial", "refused"] = "ok"
    reason: str | None = None
    retry: bool = False  # The fault was not the file's, so the next ingestion tries again.
    width: int | None = None  # None if there is no picture
    height: int | None = None
    duration: float | None = None
    has_audio: bool = False
    cuts: tuple[float, ...] = ()

    def unread(self) -> "Video":
        return Video(
            self.id, self.path, self.size, self.modified_ms, self.given_shots, self.is_example
        )

    @property
    def shot_starts(self) -> tuple[float, ...]:
        if not self.width:
            return ()
        return self.given_shots.starts if self.given_shots else (0.0, *self.cuts)

    def shot(self, number: int) -> tuple[float, float]:
        """The start and end of a shot, counted from 0."""
        if self.given_shots:
            return self.given_shots.starts[number], self.given_shots.ends[number]
        end = self.cuts[number] if number < len(self.cuts) else self.duration or 0.0
        return self.cuts[number - 1] if number else 0.0, end


class Part(Struct, frozen=True, omit_defaults=True):
    """A chunk of features or a shard of an index."""

    stage: str  # the fingerprint of what made it
    file: File  # one row a frame
    videos: dict[int, int]  # The descriptors it holds of each video. Other videos' rows are dead.
    postings: File | None = None  # one row a word, in an inverted index

    def only(self, videos: Container[int]) -> "Part":
        return replace(self, videos={id_: n for id_, n in self.videos.items() if id_ in videos})

    @property
    def size(self) -> int:
        return self.file.size + (self.postings.size if self.postings else 0)


class Vocabulary(Struct, frozen=True):
    file: File
    trained_on: int  # descriptors in the store at the time


class Trained(Struct, frozen=True):
    """A model: classifiers for some labels, and what their inputs must have been made by."""

    preset: str
    settings: dict[str, Any]
    stages: tuple[str, ...]  # of each channel's index
    vocabularies: tuple[File, ...]
    words: tuple[int, ...]
    labels: dict[str, File]
    concepts: "Trained | None" = None  # a bank whose scores are further features


class Change(Struct, frozen=True, omit_defaults=True):
    """A step from one snapshot to the next. What it names replaces what was there."""

    presets: dict[str, dict[str, Any]] = {}
    videos: tuple[Video, ...] = ()  # by path
    parts: tuple[Part, ...] = ()  # together, all of their videos' rows for their stages
    vocabularies: dict[str, Vocabulary] = {}  # by stage
    models: dict[str, Trained] = {}  # by name


class Manifest(Struct, frozen=True):
    format: int
    run: str
    published: str  # ISO 8601, UTC
    changes: tuple[Change, ...]
