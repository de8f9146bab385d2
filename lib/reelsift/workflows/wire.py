"""Typed encodings for what driver and tasks exchange: JSON for lines, MessagePack for arrays."""

from typing import Any

import msgspec
import numpy as np


class _Packed(msgspec.Struct, array_like=True):
    dtype: str
    shape: tuple[int, ...]
    data: bytearray


def to_line(value: object) -> bytes:
    return msgspec.json.encode(value, enc_hook=_pack)


def from_line(line: bytes, kind: Any) -> Any:
    return msgspec.json.decode(line, type=kind, dec_hook=_unpack)


def to_bytes(value: object) -> bytes:
    return msgspec.msgpack.encode(value, enc_hook=_pack)


def from_bytes(content: bytes, kind: Any) -> Any:
    return msgspec.msgpack.decode(content, type=kind, dec_hook=_unpack)


def _pack(array: Any) -> _Packed:
    return _Packed(array.dtype.str, array.shape, array.tobytes())


def _unpack(_: type, value: object) -> Any:
    packed = msgspec.convert(value, _Packed)
    return np.frombuffer(packed.data, packed.dtype).reshape(packed.shape)


class Records:
    """An mrjob protocol for a text or number key and a value of one type."""

    def __init__(self, kind: Any) -> None:
        self._kind = kind

    def read(self, line: bytes) -> tuple[Any, Any]:
        key, _, value = line.partition(b"\t")
        return msgspec.json.decode(key), from_line(value, self._kind)

    def write(self, key: object, value: object) -> bytes:
        return to_line(key) + b"\t" + to_line(value)
