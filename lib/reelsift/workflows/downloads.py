"""Fetching media over HTTP, and finding it with yt-dlp, within limits of size and time."""

import hashlib
import json
import logging
import mimetypes
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple
from urllib.parse import quote_plus, urlsplit

import requests
import urllib3

from reelsift.errors import InputError, needing
from reelsift.formats.url_lists import is_web_address
from reelsift.workflows.sources import is_media_or_image

log = logging.getLogger(__name__)

SILENCE = 30  # seconds that a server may send nothing
YOUTUBE = "youtube"
# One plain file, which can be cut off at a size. Small pictures serve as well as large ones.
_PLAIN = "[protocol~='^https?$']"
FORMAT = f"b[height<=?480]{_PLAIN}/w{_PLAIN}/bv[height<=?480]{_PLAIN}/wv{_PLAIN}/ba{_PLAIN}"


class Link(NamedTuple):
    url: str
    page: str  # what to credit it to
    headers: Mapping[str, str] = {}


class SkippedError(Exception):
    """One file could not be had, which costs only itself."""


class Downloader:
    def __init__(self, most_bytes: int, seconds: float) -> None:
        self._most_bytes, self._deadline = most_bytes, time.monotonic() + seconds

    @property
    def seconds_left(self) -> float:
        return max(self._deadline - time.monotonic(), 0)

    def save(self, link: Link, folder: Path) -> Path:
        """The file is named by a hash, so neither a server nor a keyword chooses a path."""
        name = digest(link.url)
        draft = folder / f".{name}"
        try:
            with self._get(link) as response, draft.open("wb") as file:
                response.raise_for_status()
                suffix = _suffix(response)
                self._check(int(response.headers.get("Content-Length", 0)))
                # Unlike iter_content, read1 returns whatever has come, so a trickle is cut off too.
                while block := response.raw.read1(1 << 16, decode_content=True):
                    self._check(file.tell() + len(block))
                    file.write(block)
            return draft.rename(folder / f"{name}{suffix}")
        except (requests.RequestException, urllib3.exceptions.HTTPError, ValueError) as error:
            raise SkippedError(str(error)) from error
        finally:
            draft.unlink(missing_ok=True)

    def search(self, site: str, keywords: str, count: int) -> list[Link]:
        """The first videos that a site lists for some keywords."""
        if not (keywords and self.seconds_left):
            return []
        log.info("Searching for: %s", keywords)
        youtube = f"ytsearch{count}:{keywords}"
        address = youtube if site == YOUTUBE else site.replace("{}", quote_plus(keywords))
        listed = self._ask_yt_dlp([address], "--flat-playlist", f"--playlist-items=:{count}")
        found = [entry for entry in listed if "formats" in entry]
        pages = [entry.get("url", "") for entry in listed if "formats" not in entry]
        if pages := list(filter(is_web_address, pages)):
            found += self._ask_yt_dlp(pages, "--no-playlist", "--playlist-items=1")
        return [
            Link(entry["url"], entry.get("webpage_url", address), entry.get("http_headers", {}))
            for entry in found
            if is_web_address(entry.get("url", ""))
        ]

    def _ask_yt_dlp(self, addresses: Sequence[str], *options: str) -> list[dict[str, Any]]:
        """As a program, so that it can be stopped in time. It describes, and saves nothing."""
        command = [sys.executable, "-P", "-m", "yt_dlp", "--ignore-config", "--no-cache-dir"]
        command += ["--dump-json", "--ignore-errors", "--no-warnings", f"--format={FORMAT}"]
        command += [f"--socket-timeout={SILENCE}", *options, "--", *addresses]
        try:
            done = subprocess.run(command, capture_output=True, timeout=self.seconds_left)
        except subprocess.TimeoutExpired:
            return []
        for line in done.stderr.decode(errors="replace").splitlines():
            log.warning("yt-dlp: %s", line)
        return list(map(json.loads, done.stdout.splitlines()))

    def _get(self, link: Link) -> requests.Response:
        self._check(0)
        return requests.get(
            link.url,
            headers=link.headers,
            stream=True,
            timeout=min(SILENCE, self.seconds_left),
            hooks={"response": self._leave_redirection},
        )

    def _leave_redirection(self, response: requests.Response, **_: Any) -> None:
        """requests would read its body, however long that is."""
        if response.is_redirect:
            response.close()
            self._check(0)

    def _check(self, size: int) -> None:
        if size > self._most_bytes:
            raise SkippedError(f"it is over {self._most_bytes / 2**20:g} MiB")
        if not self.seconds_left:
            raise SkippedError("time is up")


def digest(location: str) -> str:
    return hashlib.sha256(location.encode(errors="backslashreplace")).hexdigest()[:16]


def check_site(site: str) -> None:
    """Keywords may go in an address's path or query, and never choose its host."""
    if site != YOUTUBE and not (
        is_web_address(site) and "{}" in site and "{}" not in urlsplit(site).netloc
    ):
        raise InputError(
            f"--search {site}: give {YOUTUBE}, or an address like https://host/?q={{}}"
        )
    with needing("text"):
        import yt_dlp  # noqa: F401


def _suffix(response: requests.Response) -> str:
    kind = response.headers.get("Content-Type", "").partition(";")[0].strip().lower()
    named = PurePosixPath(urlsplit(response.url).path).suffix.lower()
    for suffix in (named, mimetypes.guess_extension(kind, strict=False) or ""):
        if is_media_or_image(f"file{suffix}") and kind != "text/html":
            return suffix
    raise SkippedError(f"it is {kind or 'of no stated type'}, not a picture, video or sound")
