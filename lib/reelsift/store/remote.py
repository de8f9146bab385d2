"""What HDFS and S3 share: locations, patience with outages, and reading by ranges."""

import io
import logging
import math
import os
from collections.abc import Callable
from typing import Any, BinaryIO, NamedTuple, cast

import tenacity

from reelsift.errors import InputError
from reelsift.store.filesystem import Entry

log = logging.getLogger(__name__)

TIMEOUT = "REELSIFT_STORE_TIMEOUT"
PATIENCE = "REELSIFT_STORE_PATIENCE"


class Unavailable(ConnectionError):
    """A failure that may pass. If the request was a write, it may have taken effect."""


class Location(NamedTuple):
    scheme: str
    authority: str
    path: str  # Literal text, with no leading slash.

    @classmethod
    def of(cls, uri: str) -> Location:
        # Not urlsplit, for which "#" and "?" end a path.
        scheme, _, rest = uri.partition("://")
        authority, _, path = rest.partition("/")
        return cls(scheme.lower(), authority, path.rstrip("/"))


def timeout() -> float:
    """Seconds for which a server may be silent before the request counts as failed."""
    return _seconds(TIMEOUT, 60)


def patience() -> float:
    """Seconds for which a request is retried: enough for a failover or a restart."""
    return _seconds(PATIENCE, 120)


def _seconds(name: str, default: float) -> float:
    try:
        if 0 < (seconds := float(os.environ.get(name) or default)) < math.inf:
            return seconds
    except ValueError:
        pass
    raise InputError(f"{name}={os.environ[name]}: give a number of seconds above 0")


def inherited(*names: str) -> dict[str, str]:
    """Those of the named variables, and of the two above, that are set."""
    return {name: value for name in (*names, TIMEOUT, PATIENCE) if (value := os.environ.get(name))}


def persist[T](request: Callable[[], T]) -> T:
    """Make a request, and repeat it while the server is unavailable and patience lasts."""

    def warn(state: tenacity.RetryCallState) -> None:
        if state.attempt_number == 3 and state.outcome:  # No longer a mere hiccup.
            log.warning("%s; still trying", state.outcome.exception())

    return tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(Unavailable),
        wait=tenacity.wait_random_exponential(multiplier=0.1, max=5),
        # A long upload may outlast our patience before it first fails.
        stop=tenacity.stop_after_delay(patience()) & tenacity.stop_after_attempt(2),
        before_sleep=warn,
        reraise=True,
    )(request)


def open_ranges(uri: str, entry: Entry | None, fetch: Callable[[int, int], bytes]) -> BinaryIO:
    if entry is None:
        raise FileNotFoundError(f"{uri}: no such file")
    if entry.is_folder:
        raise IsADirectoryError(f"{uri}: is a folder")
    return cast(BinaryIO, RangeReader(uri, entry.size, fetch))


class RangeReader(io.RawIOBase):
    """A file whose every read is one `fetch(offset, length)`, never short and never ahead."""

    def __init__(self, uri: str, size: int, fetch: Callable[[int, int], bytes]) -> None:
        self.name = uri
        self._size = size
        self._fetch = fetch
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        origin = {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._size}[whence]
        if origin + offset < 0:
            raise OSError(f"{self.name}: cannot seek before the start")
        self._position = origin + offset
        return self._position

    def read(self, size: int | None = -1) -> bytes:
        if self.closed:
            raise ValueError(f"{self.name}: read of a closed file")
        left = self._size - self._position
        length = left if size is None or size < 0 else min(size, left)
        if length <= 0:
            return b""
        data = persist(lambda: self._fetch_exactly(length))
        self._position += length
        return data

    def readall(self) -> bytes:
        return self.read()  # The inherited one makes a request for every few kilobytes.

    def readinto(self, buffer: Any) -> int:
        view = memoryview(buffer).cast("B")
        data = self.read(len(view))
        view[: len(data)] = data
        return len(data)

    def _fetch_exactly(self, length: int) -> bytes:
        data = self._fetch(self._position, length)
        if len(data) != length:  # A DataNode that dies may just close the connection.
            raise Unavailable(f"{self.name}: asked for {length} bytes and got {len(data)}")
        return data
