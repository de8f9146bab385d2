"""The small interface that local disk, HDFS and S3 share.

A location is an absolute local path or a URI. Its path is literal text, never percent-encoded.
"""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from importlib import import_module
from types import ModuleType
from typing import BinaryIO

from msgspec import Struct

from reelsift.errors import InputError

# Imported on first use, so that a local command never pays for a remote client.
BACKENDS = {"": "local", "hdfs": "hdfs", "webhdfs": "hdfs", "swebhdfs": "hdfs", "s3": "s3"}


class Entry(Struct, frozen=True, order=True, gc=False):  # Listings hold a great many.
    uri: str
    size: int
    modified_ms: int
    is_folder: bool = False
    changed_ns: int = 0  # On local disk, the ctime, which no program can set back.


class FileSystem(ABC):
    """Files are written once and never changed. Failures are OSErrors that name the location."""

    @abstractmethod
    def stat(self, uri: str) -> Entry | None:
        """The file or folder at `uri`, or None."""

    @abstractmethod
    def walk(self, uri: str, hidden: bool = False) -> Iterator[Entry]:
        """Every file below a folder, in no set order; nothing if the folder is missing.

        Files and folders whose names start with a dot are passed over, unless `hidden`.
        """

    @abstractmethod
    def open(self, uri: str) -> BinaryIO:
        """A seekable reader. Remote ones fetch just the range that each read asks for."""

    @abstractmethod
    def create(self, uri: str, content: BinaryIO) -> None:
        """Store all of a seekable stream durably, making folders as needed.

        The file appears whole or not at all. Of several writers one wins, and the others get
        FileExistsError.
        """

    @abstractmethod
    def delete(self, uri: str) -> None:
        """Remove a file, or a folder with all that it holds, if it exists."""

    def read(self, uri: str) -> bytes:
        with self.open(uri) as file:
            return file.read()


def scheme_of(uri: str) -> str:
    scheme, found, _ = uri.partition("://")
    return scheme.lower() if found and scheme.isalnum() else ""


def canonical(location: str | os.PathLike[str]) -> str:
    """One spelling for a location, valid from any working folder."""
    text = os.fspath(location)
    if scheme_of(text) == "file":
        text = text[len("file://") :]
    if scheme := scheme_of(text):
        return f"{scheme}://{text.partition('://')[2].rstrip('/')}"
    return os.path.abspath(os.path.expanduser(text))


def filesystem_for(uri: str) -> FileSystem:
    return _backend(uri).connect(uri)


def task_environment(uris: Iterable[str]) -> dict[str, str]:
    """Variables that let tasks on other machines reach these locations. None holds a secret."""
    remote: dict[ModuleType, list[str]] = {}
    for uri in filter(scheme_of, uris):
        remote.setdefault(_backend(uri), []).append(uri)
    environment: dict[str, str] = {}
    for backend, own in remote.items():
        environment |= backend.task_environment(own)
    return environment


def _backend(uri: str) -> ModuleType:
    scheme = scheme_of(uri)
    if scheme not in BACKENDS:
        known = ", ".join(f"{name}://" for name in BACKENDS if name)
        raise InputError(f"{uri}: unknown kind of location; use a local path or one of {known}")
    return import_module(f"reelsift.store.{BACKENDS[scheme]}")
