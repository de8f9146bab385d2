"""Narrowing a search or a detection to some of a store's videos."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date, datetime

from reelsift.errors import InputError
from reelsift.store.filesystem import canonical
from reelsift.store.records import Video

Folder = str | os.PathLike[str]
Admits = Callable[[Video], bool] | None  # None admits every video.


@dataclass(frozen=True, init=False)
class Filter:
    """Admits the videos below any of `folders` whose files were last modified in a span of days.

    Both days are included, and are this machine's local ones.
    """

    folders: tuple[str, ...]
    since: date | None
    until: date | None

    def __init__(
        self,
        folders: Folder | Iterable[Folder] = (),
        since: date | str | None = None,
        until: date | str | None = None,
    ) -> None:
        given = [folders] if isinstance(folders, str | os.PathLike) else folders
        object.__setattr__(self, "folders", tuple(f"{canonical(f).rstrip('/')}/" for f in given))
        object.__setattr__(self, "since", _day(since))
        object.__setattr__(self, "until", _day(until))
        if self.since and self.until and self.since > self.until:
            raise InputError(f"since {self.since} is after until {self.until}; swap them")

    def __call__(self, video: Video) -> bool:
        # The added slash lets a "folder" be one video.
        if self.folders and not f"{video.path}/".startswith(self.folders):
            return False
        return (self.since or date.min) <= modified_on(video) <= (self.until or date.max)

    def __bool__(self) -> bool:
        return bool(self.folders or self.since or self.until)

    def __str__(self) -> str:
        parts = {"below": " or ".join(self.folders), "since": self.since, "until": self.until}
        return ", ".join(f"{word} {value}" for word, value in parts.items() if value)

    def checked(self, videos: Iterable[Video]) -> Filter | None:
        """None if it narrows nothing. Admitting no video is an error, as a mistyped folder does."""
        if self and not any(map(self, videos)):
            raise InputError(f"the store has no video {self}; widen the filter")
        return self or None


def modified_on(video: Video) -> date:
    return date.fromtimestamp(video.modified_ms // 1000)


def _day(value: date | str | None) -> date | None:
    if isinstance(value, datetime):
        return value.astimezone().date()
    if not isinstance(value, str):
        return value
    try:
        return date.fromisoformat(value.strip())
    except ValueError:
        raise InputError(f"{value!r} is not a day; write it as 2024-03-31") from None
