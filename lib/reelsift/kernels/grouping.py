"""Counting sort, which inverts an index in linear time."""

import numpy as np

from reelsift.arrays import Array, read_only
from reelsift.kernels import kernel


def group_by(labels: Array, count: int) -> tuple[Array, Array]:
    """A stable order that sorts labels below `count`, and the offsets of each label's run in it."""
    if len(labels) and not 0 <= labels.min() <= labels.max() < count:
        raise ValueError(f"labels must lie in 0..{count - 1}")
    return _group(read_only(labels.astype(np.int32, copy=False)), count)


@kernel
def _group(labels: Array, count: int) -> tuple[Array, Array]:
    offsets = np.zeros(count + 2, np.int64)
    for label in labels:
        offsets[label + 2] += 1
    for label in range(count):
        offsets[label + 2] += offsets[label + 1]
    order = np.empty(len(labels), np.int64)
    for position, label in enumerate(labels):
        order[offsets[label + 1]] = position
        offsets[label + 1] += 1
    return order, offsets[:-1]
