"""Search large video collections with MapReduce. Start from `Collection`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from reelsift.collection import Collection
    from reelsift.errors import InputError, ReelsiftError
    from reelsift.hits import Detection, Hit
    from reelsift.media.examples import Example

__all__ = ["Collection", "Detection", "Example", "Hit", "InputError", "ReelsiftError"]

_HOMES = {
    "Collection": "collection",
    "Detection": "hits",
    "Example": "media.examples",
    "Hit": "hits",
    "InputError": "errors",
    "ReelsiftError": "errors",
}


def __getattr__(name: str) -> Any:
    """Every task imports this package, so the API is loaded only on request."""
    if name not in _HOMES:
        raise AttributeError(name)
    return getattr(import_module(f"reelsift.{_HOMES[name]}"), name)
