"""A store: immutable files, and the numbered manifests that make them count."""

import errno
import hashlib
import io
import uuid
from collections.abc import Sequence
from typing import BinaryIO

from reelsift.errors import ReelsiftError
from reelsift.store.filesystem import canonical, filesystem_for
from reelsift.store.history import History
from reelsift.store.records import Change, File
from reelsift.store.snapshot import Snapshot


class Store:
    def __init__(self, uri: str) -> None:
        self.uri = canonical(uri)
        self.filesystem = filesystem_for(self.uri)
        self.history = History(self.filesystem, self.uri)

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
            raise ReelsiftError(f"{self.locate(file.name)} is damaged; run `reelsift verify`")
        return content

    def is_intact(self, file: File) -> bool:
        """A store that is out of reach raises instead, since that says nothing of the file."""
        content = hashlib.sha256()
        try:
            with self.filesystem.open(self.locate(file.name)) as source:
                while block := source.read(8 << 20):
                    content.update(block)
        except OSError as error:
            if not (isinstance(error, FileNotFoundError) or error.errno == errno.EIO):
                raise
        return content.hexdigest() == file.sha256

    def latest(self, known: Snapshot | None = None) -> Snapshot:
        """The newest snapshot. Only what came after a `known` one is read."""
        return self.history.latest(known)

    def publish(self, parent: Snapshot, changes: Sequence[Change], run: str) -> Snapshot | None:
        """Make the snapshot after `parent`. None if another run has made it first."""
        return self.history.append(parent, changes, run)
