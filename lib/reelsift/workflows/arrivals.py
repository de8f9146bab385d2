"""What a listing means for a store: which files are new or changed, and which only moved."""

import hashlib
import logging
import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from typing import NamedTuple

from msgspec.structs import astuple, replace

from reelsift.formats.shots import Shot
from reelsift.settings import fingerprint
from reelsift.store.filesystem import Entry, filesystem_for
from reelsift.store.records import Shots, Video
from reelsift.store.snapshot import Snapshot

log = logging.getLogger(__name__)

BAD_NAME = "bad_name: the name is not UTF-8; rename the file"
AT_ONCE = 8  # files being looked at


class Arrivals(NamedTuple):
    unread: list[Video]
    moved: list[Video]  # stored videos, with a new path or time
    barred: list[Video]  # files that hold a removed video


def sort_arrivals(
    snapshot: Snapshot,
    entries: Sequence[Entry],
    shots: Mapping[str, Shots],
    retry: bool = False,
    as_examples: bool = False,
) -> Arrivals:
    arrivals, strangers = Arrivals([], [], []), []
    barred = {(v.path, v.size, v.modified_ms, v.changed_ns): v for v in snapshot.removed.values()}
    for uri, size, modified_ms, _, changed_ns in map(astuple, entries):
        path = uri if uri.isascii() else stored_path(uri)
        old = snapshot.videos.get(path)
        given = shots.get(uri, old.given_shots if old else None)
        is_example = as_examples and (not old or old.is_example)
        facts = size, modified_ms, changed_ns, given
        if old and facts == (old.size, old.modified_ms, old.changed_ns, old.given_shots):
            if old.is_example != is_example or _is_due(old, retry):
                arrivals.unread.append(replace(old.unread(), is_example=is_example, sha256=None))
        elif removed := barred.get((path, size, modified_ms, changed_ns)):
            arrivals.barred.append(removed)
        else:
            video = Video(0, path, size, modified_ms, given, is_example, changed_ns=changed_ns)
            video = _identify(snapshot, video)
            if path == uri:
                strangers.append(video)
            else:
                arrivals.unread.append(replace(video, status="refused", reason=BAD_NAME))
    if strangers:
        _recognise(snapshot, strangers, shots, retry, arrivals)
    return arrivals


def shots_by_path(table: Mapping[str, list[Shot]], entries: Sequence[Entry]) -> dict[str, Shots]:
    if table and (missed := [entry.uri for entry in entries if entry.uri not in table]):
        log.warning("%d videos are not in the shot table, such as %s.", len(missed), missed[0])
    columns = {path: tuple(zip(*shots, strict=True)) for path, shots in table.items()}
    return {path: Shots(named, starts, ends) for path, (starts, ends, named) in columns.items()}


def stored_path(uri: str) -> str:
    return os.fsencode(uri).decode(errors="backslashreplace")


def look_up(paths: Collection[str]) -> dict[str, Entry | None]:
    """What is at each path now. A path that can't be asked about is left out."""
    found: dict[str, Entry | None] = {}

    def stat(path: str) -> None:
        with suppress(OSError):
            found[path] = filesystem_for(path).stat(path)

    with ThreadPoolExecutor(AT_ONCE) as pool:
        list(pool.map(stat, paths))
    return found


def is_at(video: Video, entry: Entry | None) -> bool:
    return bool(entry and (entry.size, entry.modified_ms) == (video.size, video.modified_ms))


def digest(uri: str, pulse: Callable[[], None] = lambda: None) -> str | None:
    """Of the whole file, since two recordings can share any part. None if it can't be read."""
    content = hashlib.sha256()
    with suppress(OSError), filesystem_for(uri).open(uri) as file:
        while block := file.read(4 << 20):
            content.update(block)
            pulse()
        return content.hexdigest()
    return None


def _is_due(video: Video, retry: bool) -> bool:
    """Whether to read an unchanged file again."""
    if retry:
        is_troubled = video.status != "ok" or bool(video.failed_stages)
        return is_troubled and video.reason != BAD_NAME
    if video.retry:
        with suppress(OSError), filesystem_for(video.path).open(video.path):
            return True  # No job is started for a file that still won't open.
    return False


def _identify(snapshot: Snapshot, video: Video) -> Video:
    """A video that has moved away may still have the id that its old path gives."""
    facts = video.path, video.size, video.modified_ms, video.given_shots
    ids = (int(fingerprint(*facts, salt), 16) >> 1 for salt in count())
    free = (id_ for id_ in ids if id_ not in snapshot.by_id and id_ not in snapshot.removed)
    return replace(video, id=next(free))


def _recognise(
    snapshot: Snapshot,
    strangers: Sequence[Video],
    shots: Mapping[str, Shots],
    retry: bool,
    arrivals: Arrivals,
) -> None:
    """Sort files by their content, reading only those with the size of a video that has left."""
    sizes = {video.size for video in strangers}
    departed = defaultdict[str | None, list[Video]](list)
    for video in _departed(snapshot, sizes, {video.path for video in strangers}):
        if not (video.retry or _is_due(video, retry)):
            departed[video.sha256].append(video)
    removed = {v.sha256: v for v in snapshot.removed.values() if v.sha256 and v.size in sizes}
    telling = {v.size for own in (*departed.values(), removed.values()) for v in own}
    paths = [video.path for video in strangers if video.size in telling]
    with ThreadPoolExecutor(AT_ONCE) as pool:
        digests = dict(zip(paths, pool.map(digest, paths), strict=True))
    for video in strangers:
        content = digests.get(video.path)
        fitting = (
            old
            for old in departed[content]
            if old.is_example <= video.is_example
            and shots.get(video.path, old.given_shots) == old.given_shots
        )
        if old := next(fitting, None):
            departed[content].remove(old)
            moved = replace(old, path=video.path, modified_ms=video.modified_ms)
            arrivals.moved.append(replace(moved, changed_ns=video.changed_ns))
        elif content in removed:
            arrivals.barred.append(replace(video, sha256=content))
        elif not (video.path in digests and content is None and _is_stored(snapshot, video)):
            arrivals.unread.append(video)


def _is_stored(snapshot: Snapshot, video: Video) -> bool:
    """As far as one can tell of a file that a chmod has shut, which must not cost its rows."""
    old = snapshot.videos.get(video.path)
    return bool(old and (old.size, old.modified_ms) == (video.size, video.modified_ms))


def _departed(snapshot: Snapshot, sizes: set[int], changed: set[str]) -> Iterable[Video]:
    """The stored videos of these sizes that may no longer be what their paths hold."""
    alike = [video for video in snapshot.videos.values() if video.size in sizes and video.sha256]
    now = look_up([video.path for video in alike if video.path not in changed])
    return [v for v in alike if v.path in changed or (v.path in now and not is_at(v, now[v.path]))]
