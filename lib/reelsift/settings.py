"""The base of every part of a preset."""

import hashlib
from typing import Annotated

import msgspec

Count = Annotated[int, msgspec.Meta(gt=0)]
Positive = Annotated[float, msgspec.Meta(gt=0)]
Share = Annotated[float, msgspec.Meta(ge=0, le=1)]


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Typed and frozen, so a misspelt key fails before any job starts."""


class Choice(Settings, frozen=True, tag_field="kind"):
    """One of a family of settings, picked in a preset by `kind`."""


def fingerprint(*inputs: object) -> str:
    return hashlib.sha256(msgspec.json.encode(inputs, order="sorted")).hexdigest()[:16]
