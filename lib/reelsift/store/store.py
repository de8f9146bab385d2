"""A store: immutable files, and the numbered manifests that make them count."""

import hashlib
import io
import uuid
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import BinaryIO

import msgspec

from reelsift.errors import InputError, ReelsiftError
from reelsift.store.filesystem import canonical, filesystem_for
from reelsift.store.records import FORMAT, Change, File, Manifest
from reelsift.store.snapshot import Snapshot


class _Stamp(msgspec.Struct):
    format: int


class Store:
    def __init__(self, uri: str) -> None:
        self.uri = canonical(uri)
        self.filesystem = filesystem_for(self.uri)

    def locate(self, name: str) -> str:
        return f"{self.uri}/{name}"

    def add(self, folder: str, suffix: str, content: BinaryIO) -> File:
        """Store a file under a name that no other attempt can have. Nothing reads it yet."""
        name = f"{folder}/{uuid.uuid4().hex}{suffix}"
        content.seek(0)
        digest = hashlib.file_digest(content, "sha256").hexdigest()  # type: ignore[call-overload]
        size = content.seek(0, io.SEEK_END)
        content.seek(0)
        self.filesystem.create(self.locate(name), content)
        return File(name, size, digest)

    def write(self, name: str, content: bytes) -> None:
        self.filesystem.create(self.locate(name), io.BytesIO(content))

    def read(self, name: str) -> bytes:
        return self.filesystem.read(self.locate(name))

    def read_checked(self, file: File) -> bytes:
        content = self.read(file.name)
        if hashlib.sha256(content).hexdigest() != file.sha256:
            raise ReelsiftError(f"{self.locate(file.name)} is damaged: its checksum differs")
        return content

    def latest(self, known: Snapshot | None = None) -> Snapshot:
        """The newest snapshot. Only the manifests after a `known` one are read."""
        if known and not self.filesystem.stat(self.locate(_manifest_name(known.number + 1))):
            return known
        known = known or Snapshot()
        if (root := self.filesystem.stat(self.uri)) and not root.is_folder:
            raise InputError(f"{self.uri} is a file; a store is a folder")
        names = (entry.uri.rpartition("/")[2] for entry in self.filesystem.walk(self.locate(_LOG)))
        stems = (name.removesuffix(".json") for name in names)
        newest = max((int(stem) for stem in stems if stem.isdecimal()), default=0)
        manifests = map(self._manifest, range(known.number + 1, newest + 1))
        return known.after((change for found in manifests for change in found.changes), newest)

    def publish(self, parent: Snapshot, changes: Sequence[Change], run: str) -> bool:
        """Make the snapshot after `parent`. False if another run has made it first."""
        now = datetime.now(UTC).isoformat(timespec="seconds")
        manifest, number = Manifest(FORMAT, run, now, tuple(changes)), parent.number + 1
        try:
            self.write(_manifest_name(number), msgspec.json.encode(manifest))
        except FileExistsError:
            return self._manifest(number).run == run  # A retry can collide with its own first try.
        return True

    def _manifest(self, number: int) -> Manifest:
        name = _manifest_name(number)
        try:
            text = self.read(name)
            if (found := msgspec.json.decode(text, type=_Stamp).format) > FORMAT:
                raise InputError(
                    f"{self.uri} has format {found}, and this reelsift reads up to {FORMAT}; "
                    "upgrade reelsift"
                )
            return msgspec.json.decode(text, type=Manifest)
        except (FileNotFoundError, ValueError, msgspec.DecodeError) as error:
            raise ReelsiftError(
                f"{self.locate(name)} is missing or damaged ({error}); restore it from a backup"
            ) from error


_LOG = "snapshots"


def _manifest_name(number: int) -> str:
    return f"{_LOG}/{number:08d}.json"
