"""Deleting what no snapshot worth keeping and no living run needs."""

import logging
import math
import re
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from reelsift.store import leases
from reelsift.store.filesystem import Entry
from reelsift.store.history import CHECKPOINTS, MANIFESTS
from reelsift.store.records import Change
from reelsift.store.snapshot import Snapshot
from reelsift.store.store import Store

log = logging.getLogger(__name__)

SETTLE = 2 * leases.DELAY  # By then, whoever still reads a replaced snapshot has a lease.
SLACK = 600.0  # seconds before its lease in which a run may have picked its snapshot


@dataclass(frozen=True)
class Cleaned:
    files: int  # deleted
    bytes: int
    stored_bytes: int  # left in data/
    oldest: int  # the earliest snapshot whose files were kept


def clean(store: Store, known: Snapshot, keep_seconds: float, dry_run: bool = False) -> Cleaned:
    # The order matters. A run takes its lease, writes, publishes and lets go, so any file listed
    # first belongs to a run that is then seen alive, or to a snapshot read after that, or to none.
    data = _by_run(store, "data")
    manifests = store.history.listing()
    cutoff = time.time() - keep_seconds if keep_seconds else math.inf
    expired = [entry.modified_ms / 1000 for entry in manifests.values()]
    latest = max((when for when in expired if when <= cutoff), default=0)
    time.sleep(min(max(latest + SETTLE - time.time(), 0), SETTLE))
    scratch = _by_run(store, "work")
    living = leases.living_runs(store, (entry for own in scratch.values() for entry in own))
    snapshot = store.latest(known)

    oldest = max(_current_at(manifests, cutoff), snapshot.oldest)
    if (in_use := _current_at(manifests, min(living.values(), default=math.inf) - SLACK)) < oldest:
        log.info("Keeping snapshots from %d on for the running %s.", in_use, ", ".join(living))
        oldest = max(in_use, snapshot.oldest)
    files = {entry.uri: entry for run in data.keys() - living.keys() for entry in data[run]}
    unused = files.keys() - map(store.locate, snapshot.files)
    released = _released(store, snapshot) if unused else {}
    strays = [files[uri] for uri in unused - released.keys()]
    outdated = [files[uri] for uri in unused if released.get(uri, math.inf) <= oldest]
    ended = scratch.keys() - living.keys()
    leavings = [*_abandoned_drafts(store), *store.history.prunable(oldest)]

    if not dry_run:
        for run in ended:  # Its lease goes first, so that it can't publish if it wakes.
            store.filesystem.delete(store.locate(f"work/{run}"))
        _delete(store, data, strays)  # This needs no write, so it works on a full disk.
        # Said before it is done, or a roll-back could revive a snapshot as its files go.
        while outdated and not store.publish(snapshot, [Change(oldest=oldest)], leases.new_run()):
            snapshot = store.latest(snapshot)
            revived = _released(store, snapshot, oldest).keys() | map(store.locate, snapshot.files)
            outdated = [entry for entry in outdated if entry.uri not in revived]
        _delete(store, data, outdated, besides=strays)
        for entry in leavings:
            store.filesystem.delete(entry.uri)
    gone = [*strays, *outdated, *leavings, *(entry for run in ended for entry in scratch[run])]
    stored = sum(map(_size, data.values())) - _size(strays) - _size(outdated)
    return Cleaned(len(gone), _size(gone), stored, max(oldest, 1))


def _by_run(store: Store, folder: str) -> dict[str, list[Entry]]:
    """Whatever else the user keeps in a folder of that name is left alone."""
    runs, top = defaultdict[str, list[Entry]](list), store.locate(folder)
    for entry in store.filesystem.walk(top, hidden=True):
        runs[entry.uri[len(top) + 1 :].partition("/")[0]].append(entry)
    return {run: own for run, own in runs.items() if leases.RUN.fullmatch(run)}


def _current_at(manifests: Mapping[int, Entry], when: float) -> int:
    later = (number for number, entry in manifests.items() if entry.modified_ms / 1000 > when)
    return next(later, max(manifests) + 1) - 1


def _released(store: Store, snapshot: Snapshot, oldest: int | None = None) -> dict[str, int]:
    """For each file that a snapshot from `oldest` on has let go of, the last number to do so."""
    after = snapshot.oldest if oldest is None else oldest
    first = max(after + 1, min(store.history.listing()))
    return {
        store.locate(name): number
        for number in range(first, snapshot.number + 1)
        for name in store.history.released(number)
    }


def _abandoned_drafts(store: Store) -> list[Entry]:
    return [
        entry
        for folder in (MANIFESTS, CHECKPOINTS)
        for entry in store.filesystem.walk(store.locate(folder), hidden=True)
        if re.fullmatch(r"\.[0-9a-f]{32}", entry.uri.rpartition("/")[2])
        and entry.modified_ms / 1000 < time.time() - leases.EXPIRY
    ]


def _delete(
    store: Store,
    data: Mapping[str, list[Entry]],
    entries: Sequence[Entry],
    besides: Sequence[Entry] = (),
) -> None:
    """A run's folder goes with its last file; those `besides` are gone already."""
    doomed, gone = set(entries), {*entries, *besides}
    for run, own in data.items():
        uris = [entry.uri for entry in own if entry in doomed]
        for uri in [store.locate(f"data/{run}")] if uris and gone.issuperset(own) else uris:
            store.filesystem.delete(uri)


def _size(entries: Iterable[Entry]) -> int:
    return sum(entry.size for entry in entries)
