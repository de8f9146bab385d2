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
        rows, columns = np.array(self.tilings).T

        def along(axis: int, side: str, parts: Array) -> Array:
            middles = features.items["keypoints"][:, axis, None].astype(np.float64) + 0.5
            shares = middles / features.rows[side].repeat(features.counts)[:, None]
            return (shares * parts).astype(np.int64).clip(0, parts - 1)

        within = along(1, "height", rows) * columns + along(0, "width", columns)
        return offsets_of(rows * columns)[:-1] + within
