"""What a store's manifests say. docs/store.md describes the format."""

from collections.abc import Container, Iterator, Set
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

FORMAT = 1


class File(Struct, frozen=True, omit_defaults=True):
    name: str  # relative to the store, so that a store can be moved
    size: int
    sha256: str
    footer: tuple[int, int] | None = None  # a table's length and CRC-32, which Parquet lacks


class Shots(Struct, frozen=True):
    """The user's shots of one video: in order, not overlapping, in seconds."""

    names: tuple[str, ...]
    starts: tuple[float, ...]
    ends: tuple[float, ...]


class Video(Struct, frozen=True, omit_defaults=True, gc=False):
    """One version of one source file, and what came of reading it."""

    id: int  # It follows a file that moves. A file whose content changes is another video.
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
    frame_rate: float = 0.0  # as the file states it; 0 if it doesn't
    has_audio: bool = False
    cuts: tuple[float, ...] = ()
    sha256: str | None = None  # of the file, to know it under another name
    changed_ns: int = 0  # While this, the size and the time stay, so has the content.
    failed_stages: tuple[str, ...] = ()  # It is usable, but was refused when read again for these.

    def unread(self) -> Video:
        facts = self.path, self.size, self.modified_ms, self.given_shots, self.is_example
        return Video(self.id, *facts, sha256=self.sha256, changed_ns=self.changed_ns)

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
    dead: int = 0  # the `weight` of the videos that it has lost
    must_go: bool = False  # Its dead rows may be those of a video that was removed.

    def only(self, videos: Container[int]) -> Part:
        return replace(self, videos={id_: n for id_, n in self.videos.items() if id_ in videos})

    def without(self, videos: Set[int]) -> Part:
        """The part once the rows of `videos` have died."""
        if self.videos.keys().isdisjoint(videos):
            return self
        rest = self.only(self.videos.keys() - videos)
        return replace(rest, dead=self.dead + self.weight - rest.weight)

    @property
    def weight(self) -> int:
        return len(self.videos) + sum(self.videos.values())

    @property
    def files(self) -> tuple[File, ...]:
        return (self.file, self.postings) if self.postings else (self.file,)

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files)


class Merge(Struct, frozen=True):
    """One chunk with the live rows of several. It counts only if they are all still in use."""

    old: tuple[str, ...]  # their files' names
    new: Part


class Vocabulary(Struct, frozen=True):
    file: File
    trained_on: int  # descriptors in the store at the time; 0 for a stand-in during a long run


class Trained(Struct, frozen=True):
    """A model: classifiers for some labels, and what their inputs must have been made by."""

    preset: str
    settings: dict[str, Any]
    stages: tuple[str, ...]  # of each channel's index
    vocabularies: tuple[File, ...]
    words: tuple[int, ...]
    labels: dict[str, File]
    concepts: Trained | None = None  # a bank whose scores are further features

    @property
    def files(self) -> Iterator[File]:
        yield from (*self.vocabularies, *self.labels.values())
        yield from self.concepts.files if self.concepts else ()


class Change(Struct, frozen=True, omit_defaults=True):
    """A step from one snapshot to the next. What it names replaces what was there."""

    presets: dict[str, dict[str, Any]] = {}
    videos: tuple[Video, ...] = ()  # by path, and by id
    parts: tuple[Part, ...] = ()  # together, all of their videos' rows for their stages
    vocabularies: dict[str, Vocabulary] = {}  # by stage
    models: dict[str, Trained] = {}  # by name
    merges: tuple[Merge, ...] = ()
    deleted: tuple[int, ...] = ()  # videos whose files are gone
    removed: tuple[Video, ...] = ()  # videos to keep out, though their files may remain
    restored: tuple[int, ...] = ()  # removed videos that may come back
    discarded: dict[str, tuple[int, ...]] = {}  # by stage, videos whose rows must be made again
    retired: tuple[str, ...] = ()  # stages whose parts or vocabulary go
    reported: tuple[int, ...] = ()  # videos that standing queries have now seen
    oldest: int = 0  # Clean-up may take the files of snapshots before this one.
    afresh: bool = False  # Start from nothing, as a checkpoint or a roll-back does...
    unreported: tuple[int, ...] = ()  # ...with these videos yet to be seen by standing queries.


class Manifest(Struct, frozen=True):
    run: str
    published: str  # ISO 8601, UTC
    parent: str  # the seal of the manifest before
    released: tuple[str, ...]  # files that the snapshot before needs, and this one does not
    changes: tuple[Change, ...]


class Checkpoint(Struct, frozen=True):
    seal: str  # of its snapshot's manifest
    whole: Change
