"""The numbered manifests that make a store's snapshots, and checkpoints to start reading from."""

import hashlib
import io
import logging
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime

import msgspec

from reelsift.errors import InputError, ReelsiftError
from reelsift.store.filesystem import Entry, FileSystem
from reelsift.store.records import FORMAT, Change, Checkpoint, Manifest
from reelsift.store.snapshot import Snapshot

log = logging.getLogger(__name__)

MANIFESTS, CHECKPOINTS = "snapshots", "checkpoints"
CHECKPOINT_EVERY = 20  # manifests


class Unreadable(ReelsiftError):
    """A manifest or checkpoint is missing or damaged."""


class _Sealed(msgspec.Struct):
    format: int
    seal: str = ""
    content: msgspec.Raw = msgspec.field(default_factory=msgspec.Raw)


class _Released(msgspec.Struct):
    released: tuple[str, ...]


class History:
    def __init__(self, filesystem: FileSystem, root: str) -> None:
        self._filesystem, self._root = filesystem, root

    def listing(self, folder: str = MANIFESTS) -> dict[int, Entry]:
        """By number, oldest first."""
        entries = self._filesystem.walk(f"{self._root}/{folder}")
        stems = {entry.uri.rpartition("/")[2].removesuffix(".json"): entry for entry in entries}
        return dict(sorted((int(stem), entry) for stem, entry in stems.items() if stem.isdecimal()))

    def latest(self, known: Snapshot | None = None) -> Snapshot:
        # Manifests are pruned oldest first, so if the next had been, the known one would be too.
        if known and not self._exists(known.number + 1) and self._exists(known.number):
            return known
        if (root := self._filesystem.stat(self._root)) and not root.is_folder:
            raise InputError(f"{self._root} is a file; a store is a folder")
        return self.at(max((*self.listing(CHECKPOINTS), *self.listing()), default=0), known)

    def at(self, number: int, known: Snapshot | None = None) -> Snapshot:
        snapshot = self._starting_point(number, known if known and known.number < number else None)
        seal, changes = snapshot.seal, list[Change]()
        for step in range(snapshot.number + 1, number + 1):
            manifest, own_seal = self._read(MANIFESTS, step, Manifest)
            if manifest.parent != seal:
                if snapshot is known:  # The store was put back from a backup.
                    return self.at(number)
                raise Unreadable(
                    f"{self._uri(MANIFESTS, step)} does not follow from the manifest before it; "
                    "restore both from a backup"
                )
            seal = own_seal
            changes += manifest.changes
        if number > snapshot.number:
            snapshot = snapshot.after(changes)
            snapshot.number, snapshot.seal = number, seal
        return snapshot

    def manifest(self, number: int) -> Manifest:
        return self._read(MANIFESTS, number, Manifest)[0]

    def released(self, number: int) -> tuple[str, ...]:
        return self._read(MANIFESTS, number, _Released)[0].released

    def append(self, parent: Snapshot, changes: Sequence[Change], run: str) -> Snapshot | None:
        number, snapshot = parent.number + 1, parent.after(changes)
        now = datetime.now(UTC).isoformat(timespec="seconds")
        released = tuple(sorted(parent.files.keys() - snapshot.files.keys()))
        manifest = Manifest(run, now, parent.seal, released, tuple(changes))
        try:
            seal = self._write(MANIFESTS, number, manifest)
        except FileExistsError:
            winner, seal = self._read(MANIFESTS, number, Manifest)
            if winner.run != run:  # A retry can collide with its own first try.
                return None
        if not self._is_in_line(number, seal):
            self._filesystem.delete(self._uri(MANIFESTS, number))
            return None
        snapshot.number, snapshot.seal = number, seal
        try:
            if number >= max(self.listing(CHECKPOINTS), default=0) + CHECKPOINT_EVERY:
                self.save_checkpoint(snapshot)
        except OSError as error:
            log.warning("Snapshot %d is published, but has no checkpoint: %s", number, error)
        return snapshot

    def save_checkpoint(self, snapshot: Snapshot) -> None:
        with suppress(FileExistsError):
            self._write(CHECKPOINTS, snapshot.number, Checkpoint(snapshot.seal, snapshot.whole()))

    def prunable(self, oldest: int) -> list[Entry]:
        """What no snapshot from `oldest` on is read from, in the order in which to delete it.

        A spare checkpoint stays, so that damage to one loses nothing.
        """
        checkpoints = self.listing(CHECKPOINTS)
        floor = [0, 0, *(number for number in checkpoints if number <= oldest)][-2]
        numbered = (*self.listing().items(), *checkpoints.items())
        return [entry for number, entry in numbered if number < floor]

    def damage(self) -> Iterator[Entry]:
        """The manifests and checkpoints that can't be read."""
        for folder in (MANIFESTS, CHECKPOINTS):
            for number, entry in self.listing(folder).items():
                try:
                    self._read(folder, number, msgspec.Raw)
                except Unreadable:
                    if self._filesystem.stat(entry.uri):  # It wasn't just pruned.
                        yield entry

    def _starting_point(self, number: int, known: Snapshot | None) -> Snapshot:
        known = known or Snapshot()
        for at in reversed(self.listing(CHECKPOINTS)):
            if known.number < at <= number:
                try:
                    checkpoint, _ = self._read(CHECKPOINTS, at, Checkpoint)
                    return Snapshot(at, checkpoint.seal).after([checkpoint.whole])
                except Unreadable:
                    uri = self._uri(CHECKPOINTS, at)
                    log.warning("%s is damaged; run `reelsift verify --repair`.", uri)
        return known

    def _is_in_line(self, number: int, seal: str) -> bool:
        """False if the number was free only because its first manifest had been pruned."""
        later = [each for each in self.listing() if each > number]
        return not later or (later[0] == number + 1 and self.manifest(later[0]).parent == seal)

    def _exists(self, number: int) -> bool:
        return bool(self._filesystem.stat(self._uri(MANIFESTS, number)))

    def _uri(self, folder: str, number: int) -> str:
        return f"{self._root}/{folder}/{number:08d}.json"

    def _write(self, folder: str, number: int, record: Manifest | Checkpoint) -> str:
        content = msgspec.Raw(msgspec.json.encode(record))
        sealed = _Sealed(FORMAT, _seal(content), content)
        self._filesystem.create(self._uri(folder, number), io.BytesIO(msgspec.json.encode(sealed)))
        return sealed.seal

    def _read[Record](self, folder: str, number: int, kind: type[Record]) -> tuple[Record, str]:
        uri = self._uri(folder, number)
        try:
            sealed = msgspec.json.decode(self._filesystem.read(uri), type=_Sealed)
            if sealed.seal == _seal(sealed.content):
                return msgspec.json.decode(sealed.content, type=kind), sealed.seal
            if sealed.format > FORMAT:
                raise InputError(
                    f"{self._root} has format {sealed.format}, and this reelsift reads up to "
                    f"{FORMAT}; upgrade reelsift"
                )
            raise ValueError("its checksum differs")
        except (FileNotFoundError, ValueError, msgspec.DecodeError) as error:
            raise Unreadable(
                f"{uri} is missing or damaged ({error}); restore it from a backup"
            ) from error


def _seal(content: msgspec.Raw) -> str:
    """It covers the format, so a damaged digit there is not taken for a newer release's."""
    digest = hashlib.sha256(b"%d" % FORMAT)
    digest.update(memoryview(content))
    return digest.hexdigest()
