"""Amazon S3, or a service like it that has conditional puts. Settings are boto3's own."""

import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from typing import Any, BinaryIO

from reelsift.errors import needing
from reelsift.store import remote
from reelsift.store.filesystem import Entry, FileSystem
from reelsift.store.remote import Location, Unavailable, persist

with needing("emr"):
    import boto3
    import urllib3
    from botocore import exceptions
    from botocore.config import Config

Reply = dict[str, Any]

PART_BYTES = 32 << 20
MAX_PARTS = 10_000
WRITER = "reelsift-writer"  # The metadata by which a writer knows its own object.
LASTING_FAILURES = {403: PermissionError, 404: FileNotFoundError, 412: FileExistsError}


class S3(FileSystem):
    def stat(self, uri: str) -> Entry | None:
        if found := _head(uri):
            return Entry(uri, found["ContentLength"], _modified_ms(found))
        if next(_pages(uri, MaxKeys=1)) or not Location.of(uri).path:
            return Entry(uri, 0, 0, is_folder=True)
        return None

    def walk(self, uri: str, hidden: bool = False) -> Iterator[Entry]:
        bucket, prefix = Location.of(uri).authority, _prefix(uri)
        for page in _pages(uri):
            for item in page:
                below = "/" + item["Key"].removeprefix(prefix)
                # Consoles and Hadoop mark folders with empty objects.
                if (hidden or "/." not in below) and not below.endswith(("/", "_$folder$")):
                    yield Entry(f"s3://{bucket}/{item['Key']}", item["Size"], _modified_ms(item))

    def open(self, uri: str) -> BinaryIO:
        return remote.open_ranges(uri, self.stat(uri), partial(_fetch, uri))

    def create(self, uri: str, content: BinaryIO) -> None:
        mark = {WRITER: uuid.uuid4().hex}
        size = content.seek(0, os.SEEK_END)
        content.seek(0)
        try:
            if size <= PART_BYTES:
                _ask(uri, "put_object", Body=content.read(), Metadata=mark, IfNoneMatch="*")
            else:
                _put_parts(uri, content, max(PART_BYTES, size // MAX_PARTS + 1), mark)
        except FileExistsError, FileNotFoundError:
            # If a reply was lost, the repeat found the key taken or the upload gone: by us.
            if not (winner := _head(uri)):
                raise
            if winner["Metadata"].get(WRITER) != mark[WRITER]:
                raise FileExistsError(f"{uri}: already exists") from None

    def delete(self, uri: str) -> None:
        if Location.of(uri).path:
            _ask(uri, "delete_object")
        for page in filter(None, _pages(uri)):
            batch = {"Objects": [{"Key": item["Key"]} for item in page], "Quiet": True}
            if refused := _ask_bucket(uri, "delete_objects", Delete=batch).get("Errors"):
                raise OSError(f"{uri}: cannot delete {refused[0]['Key']}: {refused[0]['Message']}")


def connect(uri: str) -> FileSystem:
    return S3()


def task_environment(uris: Iterable[str]) -> dict[str, str]:
    """Where S3 is. Nodes bring their own credentials, such as an instance profile."""
    return remote.inherited("AWS_DEFAULT_REGION", "AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3")


def _head(uri: str) -> Reply | None:
    try:
        return _ask(uri, "head_object") if Location.of(uri).path else None
    except FileNotFoundError:
        return None


def _pages(uri: str, **options: Any) -> Iterator[list[Reply]]:
    """The objects below a folder, up to a thousand at a time. There is always a first page."""
    while True:
        page = _ask_bucket(uri, "list_objects_v2", Prefix=_prefix(uri), **options)
        yield page.get("Contents", [])
        if not page["IsTruncated"]:
            return
        options["ContinuationToken"] = page["NextContinuationToken"]


def _fetch(uri: str, offset: int, length: int) -> bytes:
    _, bucket, key = Location.of(uri)
    with _client_for(uri) as client:
        span = f"bytes={offset}-{offset + length - 1}"
        return client.get_object(Bucket=bucket, Key=key, Range=span)["Body"].read()


def _put_parts(uri: str, content: BinaryIO, part_bytes: int, mark: dict[str, str]) -> None:
    upload = _ask(uri, "create_multipart_upload", Metadata=mark)["UploadId"]
    try:
        parts = []
        for number, block in enumerate(iter(partial(content.read, part_bytes), b""), start=1):
            reply = _ask(uri, "upload_part", UploadId=upload, PartNumber=number, Body=block)
            parts.append({"PartNumber": number, "ETag": reply["ETag"]})
        whole = {"Parts": parts}
        _ask(
            uri,
            "complete_multipart_upload",
            UploadId=upload,
            MultipartUpload=whole,
            IfNoneMatch="*",
        )
    except BaseException:
        _, bucket, key = Location.of(uri)
        with suppress(OSError), _client_for(uri) as client:  # Left-over parts are charged for.
            client.abort_multipart_upload(Bucket=bucket, Key=key, UploadId=upload)
        raise


def _ask(uri: str, operation: str, **parameters: Any) -> Reply:
    return _ask_bucket(uri, operation, Key=Location.of(uri).path, **parameters)


def _ask_bucket(uri: str, operation: str, **parameters: Any) -> Reply:
    def request() -> Reply:
        with _client_for(uri) as client:
            return getattr(client, operation)(Bucket=Location.of(uri).authority, **parameters)

    return persist(request)


@contextmanager
def _client_for(uri: str) -> Iterator[Any]:
    """Lend a client, and turn its failures into OSErrors that name the location."""
    settings = frozenset(item for item in os.environ.items() if item[0].startswith("AWS_"))
    try:
        yield _client(settings, remote.timeout(), os.getpid())
    except exceptions.ClientError as error:
        status = error.response["ResponseMetadata"]["HTTPStatusCode"]
        code = error.response["Error"].get("Code")
        # 409: another conditional write to the key is in flight.
        passing = status in (409, 429) or (status >= 500 and status != 501)
        kind = Unavailable if passing or code == "RequestTimeout" else OSError
        raise LASTING_FAILURES.get(status, kind)(f"{uri}: {error}") from error
    except (
        exceptions.ConnectionError,
        exceptions.HTTPClientError,
        exceptions.IncompleteReadError,
        urllib3.exceptions.HTTPError,
    ) as error:
        raise Unavailable(f"{uri}: {error}") from error
    except exceptions.BotoCoreError as error:
        raise OSError(f"{uri}: {error}") from error


@cache
def _client(settings: frozenset[tuple[str, str]], timeout: float, pid: int) -> Any:
    """One for each process, since a forked child must not use its parent's connections."""
    config = Config(
        connect_timeout=timeout,
        read_timeout=timeout,
        retries={"total_max_attempts": 1},  # Ours cover a broken response body too.
        # Otherwise parts carry checksums that the multipart upload was not told to expect.
        request_checksum_calculation="when_required",
    )
    return boto3.Session().client("s3", config=config)


def _prefix(uri: str) -> str:
    path = Location.of(uri).path
    return f"{path}/" if path else ""


def _modified_ms(item: Reply) -> int:
    return int(item["LastModified"].timestamp()) * 1000  # A listing can be finer than a HEAD.
