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


def post_parcels(store: Store, folder: str, contents: Iterable[object]) -> list[Parcel]:
    """Store several values in one file."""
    with tempfile.TemporaryFile() as draft:
        places = [(draft.tell(), draft.write(wire.to_bytes(content))) for content in contents]
        file = store.add(f"{folder}/parcels", ".msgpack", draft)
    return [Parcel(file.name, *place) for place in places]


def open_parcel(store: Store, parcel: Parcel, kind: Any) -> Any:
    with store.filesystem.open(store.locate(parcel.file)) as file:
        file.seek(parcel.offset)
        return wire.from_bytes(file.read(parcel.length), kind)
