"""Arrays travel from mappers to reducers in scratch files; the shuffle carries only addresses."""

import tempfile
from collections.abc import Iterable
from typing import Any

from msgspec import Struct

from reelsift.store.store import Store
from reelsift.workflows import wire


class Parcel(Struct, frozen=True):
    file: str
    offset: int
    length: int


def post_parcels[Key](
    store: Store, folder: str, contents: Iterable[tuple[Key, object]]
) -> list[tuple[Key, Parcel]]:
    """Store several values in one file, holding one at a time. Each keeps its key."""
    with tempfile.TemporaryFile() as draft:
        places = [(key, draft.tell(), draft.write(wire.to_bytes(value))) for key, value in contents]
        file = store.add(f"{folder}/parcels", ".msgpack", draft)
    return [(key, Parcel(file.name, offset, length)) for key, offset, length in places]


def open_parcel(store: Store, parcel: Parcel, kind: Any) -> Any:
    with store.filesystem.open(store.locate(parcel.file)) as file:
        file.seek(parcel.offset)
        return wire.from_bytes(file.read(parcel.length), kind)
