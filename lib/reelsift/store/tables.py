"""Tables of arrays as Parquet files. Columns cross as whole buffers, never row by row."""

import io
import json
import tempfile
import zlib
from collections.abc import Collection, Iterable, Iterator
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from msgspec.structs import replace

from reelsift.arrays import Array, Columns, Ragged
from reelsift.errors import ReelsiftError
from reelsift.store.records import FORMAT, File
from reelsift.store.store import Store

ROW_GROUP_BYTES = 8 << 20


class TableWriter:
    """Gathers tables of one schema into a file, holding no more than a row group in memory."""

    def __init__(self, store: Store, folder: str) -> None:
        self._store, self._folder = store, folder
        self._draft = tempfile.TemporaryFile()  # noqa: SIM115 - closed by finish()
        self._writer: Any = None
        self._waiting: list[Ragged] = []
        self._flushed_bytes = self.nbytes = 0
        self._videos: list[list[int]] = []

    def append(self, table: Ragged) -> None:
        self._waiting.append(table)
        self.nbytes += table.nbytes
        if self.nbytes - self._flushed_bytes >= ROW_GROUP_BYTES:
            self.end_row_group()

    def end_row_group(self) -> None:
        if not self._waiting:
            return
        table = Ragged.join(self._waiting)
        self._waiting, self._flushed_bytes = [], self.nbytes
        offsets = _to_arrow(table.offsets.astype(np.int64))
        columns = {name: _to_arrow(column) for name, column in table.rows.items()}
        for name, column in table.items.items():
            columns[name] = pa.LargeListArray.from_arrays(offsets, _to_arrow(column))
        group = pa.table(columns)
        # Descriptors hardly compress, and unpacking them would cost more than matching them.
        self._writer = self._writer or pq.ParquetWriter(
            self._draft,
            group.schema,
            compression="none",
            use_dictionary=False,
            write_statistics=False,
            write_page_checksum=True,
        )
        self._writer.write_table(group, row_group_size=max(len(table), 1))
        self._videos.append(np.unique(table.rows.get("video", [])).tolist())

    def finish(self) -> File:
        self.end_row_group()
        with self._draft:
            notes = {"reelsift.format": str(FORMAT), "reelsift.videos": json.dumps(self._videos)}
            self._writer.add_key_value_metadata(notes)
            self._writer.close()
            self._draft.seek(-8, io.SEEK_END)
            length = int.from_bytes(self._draft.read(4), "little") + 8
            self._draft.seek(-length, io.SEEK_END)
            footer = length, zlib.crc32(self._draft.read())
            return replace(self._store.add(self._folder, ".parquet", self._draft), footer=footer)


def write_table(store: Store, folder: str, row_groups: Iterable[Ragged]) -> File:
    writer = TableWriter(store, folder)
    for table in row_groups:
        writer.append(table)
        writer.end_row_group()
    return writer.finish()


def read_row_groups(
    store: Store,
    file: File,
    columns: Collection[str] | None = None,
    videos: Collection[int] | None = None,
    numbers: Iterable[int] | None = None,
) -> Iterator[Ragged]:
    """A file's row groups; only the `numbers`, `columns` and rows of `videos` that are named."""
    uri = store.locate(file.name)
    try:
        with store.filesystem.open(uri) as source:
            parquet = _open_table(source, file)
            held = json.loads(parquet.metadata.metadata[b"reelsift.videos"])
            names = columns and [name for name in parquet.schema_arrow.names if name in columns]
            for number in range(len(held)) if numbers is None else numbers:
                live = [video for video in held[number] if videos is None or video in videos]
                if videos is not None and not live:
                    continue
                group = parquet.read_row_group(number, names, use_threads=False)
                if len(group) != parquet.metadata.row_group(number).num_rows:
                    raise ValueError("rows are missing")  # No checksum covers a page's header.
                table = _from_arrow(group)
                if len(live) < len(held[number]):
                    table = table.take(np.isin(table.rows["video"], live))
                yield table
    except (OSError, ValueError, KeyError, pa.ArrowException) as error:
        raise ReelsiftError(
            f"{uri} is damaged or out of reach ({str(error).strip()}); run `reelsift verify`"
        ) from error


def read_table(store: Store, file: File, columns: Collection[str] | None = None) -> Ragged:
    return Ragged.join(list(read_row_groups(store, file, columns)))


def _open_table(source: BinaryIO, file: File) -> Any:
    assert file.footer
    length, checksum = file.footer
    source.seek(file.size - length)
    if zlib.crc32(footer := source.read(length)) != checksum:
        raise ValueError("its footer's checksum differs")
    metadata = pq.read_metadata(pa.BufferReader(footer))
    return pq.ParquetFile(
        source, metadata=metadata, pre_buffer=True, page_checksum_verification=True
    )


def _to_arrow(column: Array) -> Any:
    """Byte vectors become fixed-size binary, and other vectors fixed-size lists."""
    column = np.ascontiguousarray(column)
    if column.ndim == 1:
        kind = pa.from_numpy_dtype(column.dtype)
    elif column.dtype == np.uint8:
        kind = pa.binary(column.shape[1])
    else:
        return pa.FixedSizeListArray.from_arrays(_to_arrow(column.ravel()), column.shape[1])
    return pa.Array.from_buffers(kind, len(column), [None, pa.py_buffer(column.ravel())])


def _from_arrow(group: Any) -> Ragged:
    rows: Columns = {}
    items: Columns = {}
    offsets = np.zeros(len(group) + 1, np.int64)
    for name, pieces in zip(group.column_names, group.columns, strict=True):
        column = pieces.chunk(0) if pieces.num_chunks == 1 else pieces.combine_chunks()
        if pa.types.is_large_list(column.type):
            offsets, items[name] = _to_numpy(column.offsets), _to_numpy(column.values)
        else:
            rows[name] = _to_numpy(column)
    return Ragged(rows, offsets, items)


def _to_numpy(column: Any) -> Array:
    if pa.types.is_fixed_size_list(column.type):
        return _to_numpy(column.values).reshape(-1, column.type.list_size)
    if pa.types.is_fixed_size_binary(column.type):
        dtype = np.dtype((np.uint8, (column.type.byte_width,)))
    else:
        dtype = np.dtype({"float": "f4"}.get(str(column.type), str(column.type)))
    return np.frombuffer(column.buffers()[1] or b"", dtype, len(column))
