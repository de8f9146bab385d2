"""HDFS through WebHDFS, which needs no JVM. Clients must be able to reach every DataNode.

webhdfs:// and swebhdfs:// name a NameNode's HTTP address. hdfs:// names its RPC address, a
nameservice or nothing, and the HTTP addresses are then looked up in Hadoop's own configuration.

REELSIFT_WEBHDFS          replaces that look-up: `[AUTHORITY=]URL[;URL...]`, joined by commas
HADOOP_USER_NAME          whom to act as, if not the current user
REELSIFT_HDFS_TOKEN_FILE  a file that holds a delegation token, in WebHDFS's URL-safe form
"""

import getpass
import os
import posixpath
import re
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, BinaryIO
from xml.etree import ElementTree

import requests
import urllib3
from hdfs import Client, HdfsError

from reelsift.errors import InputError
from reelsift.store import remote
from reelsift.store.filesystem import Entry, FileSystem
from reelsift.store.remote import Location, Unavailable, persist

Status = dict[str, Any]

ADDRESSES = "REELSIFT_WEBHDFS"
USER = "HADOOP_USER_NAME"
TOKEN_FILE = "REELSIFT_HDFS_TOKEN_FILE"

# Hadoop reports most passing trouble as a bare IOException, so we list what will not pass.
LASTING_FAILURES: dict[str | None, type[OSError]] = {
    None: OSError,  # A refused rename, or an answer that is not Hadoop's.
    "AccessControlException": PermissionError,
    "AuthorizationException": PermissionError,
    "DSQuotaExceededException": OSError,
    "FileAlreadyExistsException": NotADirectoryError,  # Drafts are new, so it means a parent.
    "FileNotFoundException": FileNotFoundError,
    "IllegalArgumentException": OSError,
    "InvalidPathException": OSError,
    "InvalidToken": PermissionError,
    "NSQuotaExceededException": OSError,
    "ParentNotDirectoryException": NotADirectoryError,
    "PathComponentTooLongException": OSError,
    "SecurityException": PermissionError,
}


class Hdfs(FileSystem):
    def stat(self, uri: str) -> Entry | None:
        status = _status(uri)
        return _entry(uri, status) if status else None

    def walk(self, uri: str, hidden: bool = False) -> Iterator[Entry]:
        top = self.stat(uri)
        folders = [uri] if top and top.is_folder else []
        while folders:
            folder = folders.pop()
            try:
                children = _ask(folder, lambda client, path: client.list(path, status=True))
            except FileNotFoundError:  # Deleted since we saw it.
                continue
            for name, status in children:
                if name.startswith(".") and not hidden:
                    continue
                entry = _entry(_child(folder, name), status)
                if entry.is_folder:
                    folders.append(entry.uri)
                else:
                    yield entry

    def open(self, uri: str) -> BinaryIO:
        return remote.open_ranges(uri, self.stat(uri), partial(_fetch, uri))

    def create(self, uri: str, content: BinaryIO) -> None:
        # A file is visible while it is written, so we write a hidden draft and rename it.
        # A rename never replaces a file, but it would move the draft into a folder.
        if _status(uri):
            raise FileExistsError(f"{uri}: already exists")
        draft, file_id = persist(lambda: _write_draft(uri, content))
        try:
            _ask(uri, lambda client, path: client.rename(_path(draft), path))
        except Unavailable:
            raise
        except OSError:
            # If a reply was lost, the rename that was refused was a repeat of our own.
            winner = _status(uri)
            if winner and winner["fileId"] == file_id:
                return
            _discard(draft)
            if winner:
                raise FileExistsError(f"{uri}: already exists") from None
            raise

    def delete(self, uri: str) -> None:
        _ask(uri, lambda client, path: client.delete(path, recursive=True))


def connect(uri: str) -> FileSystem:
    return Hdfs()


def task_environment(uris: Iterable[str]) -> dict[str, str]:
    """Tasks act as the driver's user and use its addresses, as nodes may be configured apart."""
    clusters = {Location.of(uri)._replace(path="") for uri in uris}
    addresses = ",".join(
        f"{cluster.authority}={namenodes(cluster)}".removeprefix("=")
        for cluster in sorted(clusters)
        if cluster.scheme == "hdfs"
    )
    environment = {USER: _user(), **remote.inherited(TOKEN_FILE)}
    return environment | {ADDRESSES: addresses} if addresses else environment


# Requests


def _status(uri: str) -> Status | None:
    try:
        return _ask(uri, lambda client, path: client.status(path))
    except FileNotFoundError, NotADirectoryError:
        return None


def _fetch(uri: str, offset: int, length: int) -> bytes:
    def read(client: Client, path: str) -> bytes:
        with client.read(path, offset=offset, length=length) as stream:
            return stream.read()

    return _ask_once(uri, read)


def _write_draft(uri: str, content: BinaryIO) -> tuple[str, int]:
    """Upload beside `uri` under a new name, since a broken upload keeps the lease on its own."""
    draft = _child(uri.rpartition("/")[0], f".{uuid.uuid4().hex}")
    content.seek(0)
    blocks = iter(partial(content.read, 4 << 20), b"")
    try:
        _ask_once(uri, lambda client, _: client.write(_path(draft), blocks))
        status = _ask_once(uri, lambda client, _: client.status(_path(draft)))
        if status["length"] != content.seek(0, os.SEEK_END):
            raise Unavailable(f"{uri}: the upload was cut short")
    except BaseException:
        _discard(draft)
        raise
    return draft, status["fileId"]


def _discard(draft: str) -> None:
    with suppress(OSError):
        _ask_once(draft, lambda client, path: client.delete(path))


def _ask[T](uri: str, request: Callable[[Client, str], T]) -> T:
    return persist(lambda: _ask_once(uri, request))


def _ask_once[T](uri: str, request: Callable[[Client, str], T]) -> T:
    """Try each NameNode once, and turn a failure into an OSError that names the location."""
    client = _client(namenodes(Location.of(uri)), _identity(), remote.timeout(), os.getpid())
    try:
        return request(client, _path(uri))
    except HdfsError as error:
        kind, reason = LASTING_FAILURES.get(error.exception, Unavailable), str(error.message)
        if "is not a directory" in reason:  # Reported as a matter of permissions.
            kind = NotADirectoryError
    except requests.exceptions.SSLError as error:
        kind = OSError if "CERTIFICATE_VERIFY_FAILED" in str(error) else Unavailable
        reason = str(error)
    except requests.JSONDecodeError:
        kind, reason = OSError, f"{client.url} does not speak WebHDFS"
    except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
        kind, reason = Unavailable, str(error)
    # Raised out here, with no cause attached, because the URLs in those errors hold the token.
    reason = re.sub(r"delegation=[\w-]+", "delegation=...", reason.partition("\n")[0])
    raise kind(f"{uri}: {reason}")


class _Client(Client):
    def resolve(self, hdfs_path: str) -> str:
        return posixpath.normpath(hdfs_path)  # The inherited one expands "#LATEST" in names.

    def _request(self, method: str, url: str, **options: Any) -> requests.Response:
        response = super()._request(method, url, **options)
        if response.status_code in (502, 503, 504):  # From a gateway: try the next NameNode.
            response.close()
            raise requests.ConnectionError(f"{response.status_code} {response.reason}")
        if response.status_code == 401:
            advice = f"authentication is required; put a delegation token in ${TOKEN_FILE}"
            raise HdfsError(advice, exception="SecurityException")
        return response


@cache
def _client(urls: str, identity: tuple[str, str], timeout: float, pid: int) -> Client:
    """One for each process, since a forked child must not use its parent's connections."""
    session = requests.Session()
    session.params = dict([identity])
    return _Client(urls, timeout=timeout, session=session)


def _identity() -> tuple[str, str]:
    if not (token_file := os.environ.get(TOKEN_FILE)):
        return "user.name", _user()
    try:
        return "delegation", Path(token_file).read_text(encoding="ascii").strip()
    except (OSError, UnicodeError) as error:
        raise InputError(f"{TOKEN_FILE}={token_file}: cannot read a token: {error}") from None


def _user() -> str:
    return os.environ.get(USER) or getpass.getuser()


def _path(uri: str) -> str:
    return "/" + Location.of(uri).path


def _child(folder: str, name: str) -> str:
    scheme, authority, path = Location.of(folder)
    return f"{scheme}://{authority}/{posixpath.join(path, name)}"


def _entry(uri: str, status: Status) -> Entry:
    return Entry(uri, status["length"], status["modificationTime"], status["type"] == "DIRECTORY")


# Addresses


def namenodes(location: Location) -> str:
    """The WebHDFS URLs that serve a location, joined by semicolons."""
    scheme, authority, _ = location
    overrides = {
        name: urls
        for entry in os.environ.get(ADDRESSES, "").split(",")
        for name, _, urls in [entry.strip().rpartition("=")]
    }
    if scheme == "hdfs" and (urls := overrides.get(authority) or overrides.get("")):
        if not all(re.match(r"https?://.", url) for url in urls.split(";")):
            raise InputError(f"{ADDRESSES}: {urls} should be like http://one:9870;http://two:9870")
        return urls

    settings = _hadoop_settings(_conf_folder())
    if not authority:
        default = Location.of(settings.get("fs.defaultFS", ""))
        if default.scheme != "hdfs" or not default.authority:
            raise InputError(
                f"{scheme}:///{location.path}: no default HDFS is configured; name the NameNode, "
                f"or set HADOOP_CONF_DIR or {ADDRESSES}"
            )
        authority = default.authority

    https_only = settings.get("dfs.http.policy") == "HTTPS_ONLY"
    secure = scheme == "swebhdfs" or (scheme == "hdfs" and https_only)
    protocol, usual_port = ("https", 9871) if secure else ("http", 9870)
    key = f"dfs.namenode.{protocol}-address"

    def url(host: str, suffix: str) -> str:
        address = settings.get(key + suffix, f"0.0.0.0:{usual_port}")
        return f"{protocol}://{address.replace('0.0.0.0', host)}"

    if members := settings.get(f"dfs.ha.namenodes.{authority}"):
        suffixes = [f".{authority}.{member.strip()}" for member in members.split(",")]
    elif f"dfs.namenode.rpc-address.{authority}" in settings:  # A nameservice of one.
        suffixes = [f".{authority}"]
    elif scheme != "hdfs" and ":" in location.authority:
        return f"{protocol}://{authority}"
    else:
        host = authority.partition(":")[0]
        if host == Location.of(settings.get("fs.defaultFS", "")).authority.partition(":")[0]:
            return url(host, "")
        return f"{protocol}://{host}:{usual_port}"  # A cluster that the settings do not describe.
    return ";".join(
        url(settings.get(f"dfs.namenode.rpc-address{suffix}", "").partition(":")[0], suffix)
        for suffix in suffixes
    )


def _conf_folder() -> str:
    home = os.environ.get("HADOOP_HOME")
    usual = f"{home}/etc/hadoop" if home else "/etc/hadoop/conf"
    return os.environ.get("HADOOP_CONF_DIR") or usual


@cache
def _hadoop_settings(folder: str) -> dict[str, str]:
    settings = {}
    for file in (Path(folder, "core-site.xml"), Path(folder, "hdfs-site.xml")):
        try:
            properties = ElementTree.parse(file).iter("property") if file.exists() else ()
        except ElementTree.ParseError as error:
            raise InputError(f"{file}: {error}") from None
        for item in properties:
            settings[item.findtext("name", "").strip()] = item.findtext("value", "").strip()

    def expand(reference: re.Match[str]) -> str:
        name = reference[1]
        value = os.environ.get(name[4:]) if name.startswith("env.") else settings.get(name)
        return reference[0] if value is None else value

    return {name: re.sub(r"\$\{(.+?)\}", expand, value) for name, value in settings.items()}
