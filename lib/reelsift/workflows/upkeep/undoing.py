"""Taking videos out of a store, letting them back in, and returning to an earlier snapshot."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from reelsift.errors import InputError
from reelsift.store.filesystem import Entry
from reelsift.store.history import CHECKPOINTS
from reelsift.store.records import Change, Video
from reelsift.store.snapshot import Snapshot
from reelsift.store.store import Store
from reelsift.workflows.arrivals import sort_arrivals, stored_path
from reelsift.workflows.draft import Draft
from reelsift.workflows.sources import videos_under

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Publication:
    snapshot: int
    published: str
    run: str
    changes: str  # in a few words


def named_videos(snapshot: Snapshot, paths: Sequence[str]) -> list[Video]:
    found: dict[str, Video] = {}
    for path in map(stored_path, paths):
        exact = snapshot.videos.get(path)
        videos = [exact] if exact else videos_under(path, snapshot.videos.values())
        if not (videos or videos_under(path, snapshot.removed.values())):
            raise InputError(
                f"the store has no video at or below {path}; `reelsift status --videos` lists them"
            )
        found |= {video.path: video for video in videos}
    return [video for _, video in sorted(found.items())]


def remove(draft: Draft, paths: Sequence[str]) -> list[Video]:
    removed: list[Video] = []

    def complete() -> None:
        if videos := named_videos(draft.snapshot, paths):
            removed.extend(videos)
            marks = (replace(video.unread(), given_shots=None) for video in videos)
            draft.apply(Change(removed=tuple(marks)))

    draft.publish(complete)
    return removed


def restore(draft: Draft, entries: Sequence[Entry]) -> None:
    """Lift the bar on the removed videos that these files hold."""
    snapshot = draft.snapshot
    if snapshot.removed and (barred := sort_arrivals(snapshot, entries, {}).barred):
        marks = {video.sha256 or video.id for video in barred}
        ids = (id_ for id_, video in snapshot.removed.items() if (video.sha256 or id_) in marks)
        draft.apply(Change(restored=tuple(ids)))


def roll_back(draft: Draft, number: int) -> int:
    def complete() -> None:
        now = draft.snapshot
        if number not in (kept := _kept(draft.store, now)):
            raise InputError(
                f"snapshot {number} is not one of those kept, {kept[0]} to {kept[-1]}; "
                "`reelsift status --snapshots` lists them"
            )
        then = draft.store.history.at(number)
        if back := [then.by_id[id_].path for id_ in now.removed.keys() & then.by_id.keys()]:
            log.warning("This brings back %d removed videos, such as %s.", len(back), min(back))
        reported_since = now.by_id.keys() - now.unreported
        draft.apply(replace(then.whole(), unreported=tuple(then.unreported - reported_since)))

    return draft.publish(complete)


def publications(store: Store, snapshot: Snapshot) -> list[Publication]:
    manifests = ((number, store.history.manifest(number)) for number in _kept(store, snapshot))
    return [Publication(n, m.published, m.run, _in_words(m.changes)) for n, m in manifests]


def _kept(store: Store, snapshot: Snapshot) -> range:
    first = min(store.history.listing())
    readable = 1 if first == 1 else min(n for n in store.history.listing(CHECKPOINTS) if n >= first)
    return range(max(snapshot.oldest, readable), snapshot.number + 1)


def _in_words(changes: Sequence[Change]) -> str:
    if any(change.afresh for change in changes):
        return "roll-back"
    kinds = ("presets", "videos", "deleted", "removed", "vocabularies", "models", "parts", "merges")
    counts = {kind: sum(len(getattr(c, kind)) for c in changes) for kind in (*kinds, "reported")}
    return ", ".join(f"{kind}: {count}" for kind, count in counts.items() if count) or "clean-up"
