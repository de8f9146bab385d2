"""Search large video collections with MapReduce. Start from `Collection`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from reelsift.collection import Collection
    from reelsift.errors import InputError, ReelsiftError
    from reelsift.hits import Detection, Hit, Moment
    from reelsift.media.examples import Example
    from reelsift.workflows.filters import Filter

__all__ = [
    "Collection",
    "Detection",
    "Example",
    "Filter",
    "Hit",
    "InputError",
    "Moment",
    "ReelsiftError",
]

_HOMES = {
    "Collection": "collection",
    "Detection": "hits",
    "Example": "media.examples",
    "Filter": "workflows.filters",
    "Hit": "hits",
    "InputError": "errors",
    "Moment": "hits",
    "ReelsiftError": "errors",
}


def __getattr__(name: str) -> Any:
    """Every task imports this package, so the API is loaded only on request."""
    if name not in _HOMES:
        raise AttributeError(name)
    return getattr(import_module(f"reelsift.{_HOMES[name]}"), name)
