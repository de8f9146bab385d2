"""Tables that are searched where they lie: Arrow files, mapped into memory."""

import hashlib
import json
import math
import mmap
import shutil
import tempfile
from contextlib import ExitStack

import numpy as np
import pyarrow as pa

from reelsift.arrays import Array, Columns, Ragged
from reelsift.errors import ReelsiftError
from reelsift.store.filesystem import scheme_of
from reelsift.store.records import File
from reelsift.store.store import Store


def write_mappable(store: Store, folder: str, table: Ragged) -> File:
    """One record, with a binary field for each array."""
    arrays = {f"rows.{name}": column for name, column in table.rows.items()}
    arrays |= {f"items.{name}": column for name, column in table.items.items()}
    arrays["offsets"] = table.offsets
    schema = pa.schema(
        pa.field(name, pa.large_binary(), metadata={"array": json.dumps([a.dtype.str, a.shape])})
        for name, a in arrays.items()
    )
    with tempfile.TemporaryFile() as draft:
        with pa.ipc.new_file(draft, schema) as writer:
            writer.write_batch(pa.record_batch(list(map(_as_blob, arrays.values())), schema=schema))
        return store.add(folder, ".arrow", draft)


def map_table(store: Store, file: File) -> Ragged:
    """Checked once, then paged in as it is used. A remote file is first copied to local disk."""
    uri = store.locate(file.name)
    try:
        with ExitStack() as stack:
            source = stack.enter_context(store.filesystem.open(uri))
            if scheme_of(uri):
                remote, source = source, stack.enter_context(tempfile.TemporaryFile())
                shutil.copyfileobj(remote, source, 1 << 24)
                source.flush()
            content = mmap.mmap(source.fileno(), 0, access=mmap.ACCESS_READ)
        if hashlib.sha256(content).hexdigest() != file.sha256:
            raise ValueError("its checksum differs")
    except (OSError, ValueError) as error:
        raise ReelsiftError(f"{uri} is damaged or out of reach: {error}") from error
    record, groups = pa.ipc.open_file(pa.py_buffer(content)).get_batch(0), dict[str, Columns]()
    for field, blob in zip(record.schema, record.columns, strict=True):
        dtype, shape = json.loads(field.metadata[b"array"])
        group, _, name = field.name.partition(".")
        values = np.frombuffer(blob.buffers()[2], dtype, math.prod(shape)).reshape(shape)
        groups.setdefault(group, {})[name] = values
    return Ragged(groups["rows"], groups["offsets"][""], groups["items"])


def _as_blob(array: Array) -> object:
    bounds, content = np.array([0, array.nbytes], np.int64), np.ascontiguousarray(array).ravel()
    buffers = [None, pa.py_buffer(bounds), pa.py_buffer(content)]
    return pa.Array.from_buffers(pa.large_binary(), 1, buffers)
