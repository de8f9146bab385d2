"""Spatial layouts: pooling each part of the picture apart (Lazebnik et al. 2006)."""

from typing import Annotated

import numpy as np
from msgspec import Meta

from reelsift.arrays import Array, Ragged, offsets_of
from reelsift.encoding.pooling import Pooling
from reelsift.settings import Count


class Tiled(Pooling, frozen=True):
    # Each grid's rows and columns. Tiles are numbered grid by grid, in reading order.
    tilings: Annotated[tuple[tuple[Count, Count], ...], Meta(min_length=1)] = ((1, 1),)

    @property
    def tile_count(self) -> int:
        return sum(rows * columns for rows, columns in self.tilings)

    def tiles(self, features: Ragged) -> Array:
        """(keypoints, grids): the tile that each keypoint lies in."""
        grids = np.array(self.tilings)
        down, across = (places(features)[:, None] * grids).astype(np.int64).clip(0, grids - 1).T
        return offsets_of(grids.prod(axis=1))[:-1] + down.T * grids[:, 1] + across.T


def places(features: Ragged) -> Array:
    """(keypoints, 2): how far down and across its frame each keypoint is, from 0 to 1."""
    sides = np.column_stack([features.rows["height"], features.rows["width"]])
    return (features.items["keypoints"][:, 1::-1] + 0.5) / sides.repeat(features.counts, axis=0)
