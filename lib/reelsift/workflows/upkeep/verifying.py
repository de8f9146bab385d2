"""Finding the files that are not as they were written, and making them again."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Literal

from reelsift.store.history import CHECKPOINTS
from reelsift.store.records import Change, File
from reelsift.store.snapshot import Snapshot
from reelsift.store.store import Store
from reelsift.workflows.draft import Draft
from reelsift.workflows.ingest import ingest, spans_for

REDONE = ("part", "vocabulary", "checkpoint")
AT_ONCE = 8  # files being read


@dataclass(frozen=True)
class Damage:
    file: str  # relative to the store
    kind: Literal["part", "vocabulary", "model", "manifest", "checkpoint"]
    owner: str  # its stage, or its model's name
    problem: str
    videos: tuple[str, ...] = ()  # those with rows in it
    repaired: bool = False


def find_damage(store: Store, snapshot: Snapshot) -> list[Damage]:
    """In the history, and in every file that the snapshot names."""
    files = list(snapshot.files.values())
    with ThreadPoolExecutor(AT_ONCE) as pool:
        checks = zip(files, pool.map(store.is_intact, files), strict=True)
        bad = {file.name: _problem(store, file) for file, is_intact in checks if not is_intact}
    damage = list(_uses(snapshot, bad))
    for entry in store.history.damage():
        name = entry.uri.removeprefix(store.locate(""))
        is_checkpoint = name.startswith(CHECKPOINTS)
        damage.append(Damage(name, "checkpoint" if is_checkpoint else "manifest", "", "altered"))
    return damage


def repair_damage(draft: Draft, damage: Sequence[Damage]) -> list[Damage]:
    """Chunks come from the videos again, and the rest from chunks. Models must be trained again."""
    store, discarded = draft.store, defaultdict[str, set[int]](set)
    for each in damage:
        for path in each.videos:
            discarded[each.owner].add(draft.snapshot.videos[path].id)
    retired = tuple(each.owner for each in damage if each.kind == "vocabulary")
    unread: set[str] = set()
    if discarded or retired:
        ids = {stage: tuple(videos) for stage, videos in discarded.items()}
        draft.apply(Change(discarded=ids, retired=retired))
        # In one round, so that no search meets a snapshot that quietly lacks these videos.
        read = ingest(draft, spans_for(draft, ()), publish_minutes=float("inf"))
        unread = {video.path for video in read.refused}
    if checkpoints := [each.file for each in damage if each.kind == "checkpoint"]:
        for name in checkpoints:
            store.filesystem.delete(store.locate(name))
        store.history.save_checkpoint(draft.snapshot)
    return [
        replace(each, repaired=each.kind in REDONE and unread.isdisjoint(each.videos))
        for each in damage
    ]


def _problem(store: Store, file: File) -> str:
    entry = store.filesystem.stat(store.locate(file.name))
    return "missing" if not entry else "altered" if entry.size == file.size else "wrong size"


def _uses(snapshot: Snapshot, bad: dict[str, str]) -> Iterator[Damage]:
    for stage, parts in snapshot.stages.items():
        for part in parts:
            for name in sorted(bad.keys() & {file.name for file in part.files}):
                videos = tuple(sorted(snapshot.by_id[video].path for video in part.videos))
                yield Damage(name, "part", stage, bad[name], videos)
    for stage, vocabulary in snapshot.vocabularies.items():
        if (name := vocabulary.file.name) in bad:
            yield Damage(name, "vocabulary", stage, bad[name])
    for owner, model in snapshot.models.items():
        for name in sorted(bad.keys() & {file.name for file in model.files}):
            yield Damage(name, "model", owner, bad[name])
