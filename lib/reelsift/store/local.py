"""Local disk, or a network mount that has hard links."""

import os
import shutil
import stat
import uuid
from collections.abc import Iterator
from operator import attrgetter
from pathlib import Path
from typing import BinaryIO

from reelsift.store.filesystem import Entry, FileSystem


class LocalDisk(FileSystem):
    def stat(self, uri: str) -> Entry | None:
        try:
            found = os.stat(uri)
        except FileNotFoundError, NotADirectoryError:
            return None
        return _entry(uri, found)

    def walk(self, uri: str, hidden: bool = False) -> Iterator[Entry]:
        # Links are followed, since archives are often assembled from them, but no folder twice.
        folders, seen = [uri] if os.path.isdir(uri) else [], set()
        while folders:
            folder = folders.pop()
            if (real := os.path.realpath(folder)) in seen:
                continue
            seen.add(real)
            try:
                children = sorted(os.scandir(folder), key=attrgetter("name"), reverse=True)
            except FileNotFoundError:  # Deleted since we saw it.
                continue
            for child in children:
                if child.name[0] == "." and not hidden:
                    continue
                if child.is_file():
                    try:
                        found = child.stat()
                    except FileNotFoundError:
                        continue
                    yield _entry(child.path, found)
                elif child.is_dir() and child.name != "lost+found":  # Only root can read that.
                    folders.append(child.path)

    def open(self, uri: str) -> BinaryIO:
        return open(uri, "rb")

    def create(self, uri: str, content: BinaryIO) -> None:
        folder = Path(uri).parent
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except FileExistsError:  # To our caller, that would mean that another writer won.
            raise NotADirectoryError(f"{uri}: {folder} is not a folder") from None
        draft = folder / f".{uuid.uuid4().hex}"
        content.seek(0)
        try:
            with draft.open("xb") as file:
                shutil.copyfileobj(content, file, 1 << 20)
                file.flush()
                os.fsync(file.fileno())
            os.link(draft, uri)  # Unlike a rename, this fails if the name is taken.
        except OSError as error:
            error.filename = error.filename or uri  # A full disk names no file.
            raise
        finally:
            draft.unlink(missing_ok=True)
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)

    def delete(self, uri: str) -> None:
        if os.path.isdir(uri):
            shutil.rmtree(uri)
        else:
            Path(uri).unlink(missing_ok=True)


def _entry(uri: str, found: os.stat_result) -> Entry:
    is_folder = stat.S_ISDIR(found.st_mode)
    return Entry(uri, found.st_size, found.st_mtime_ns // 10**6, is_folder, found.st_ctime_ns)


def connect(uri: str) -> FileSystem:
    return LocalDisk()
