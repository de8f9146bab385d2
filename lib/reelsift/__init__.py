"""Search large video collections with MapReduce. Start from `Collection`."""

# Every task imports this package, so the API is loaded only on request.
lazy from reelsift.collection import Collection
lazy from reelsift.errors import InputError, ReelsiftError
lazy from reelsift.hits import Detection, Hit, Moment
lazy from reelsift.media.examples import Example
lazy from reelsift.workflows.filters import Filter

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
