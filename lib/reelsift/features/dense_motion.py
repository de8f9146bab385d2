"""Space-time boxes on a grid, wherever something moves against the background."""

from typing import Annotated

import cv2
import numpy as np
from msgspec import Meta

from reelsift.arrays import Array, Ragged
from reelsift.features.cuboids import Part, describe, mirror_order, tile_histograms
from reelsift.features.extractor import MotionExtractor
from reelsift.features.flow import own_motion
from reelsift.features.rows import as_row, upright
from reelsift.settings import Count, Positive

TILE = 4  # pixels

Side = Annotated[int, Meta(ge=TILE)]


class DenseMotion(MotionExtractor, frozen=True, tag="dense-motion"):
    """Camera-compensated dense STIP; with `mbh`, dense trajectories without the tracking."""

    frames: Count = 13
    frame_rate: Positive = 12.5
    width: Count = 160
    parts: Annotated[tuple[Part, ...], Meta(min_length=1)] = ("mbh",)
    directions: Annotated[int, Meta(ge=2, le=16, multiple_of=2)] = 8
    cells: tuple[Count, Count, Count] = (2, 3, 3)  # in time, down and across
    sizes: Annotated[tuple[Side, ...], Meta(min_length=1)] = (24, 36, 48)  # of boxes, in pixels
    duration: Count = 6  # of a box, in frames
    step: Count = 8  # pixels
    slowest: Annotated[float, Meta(ge=0)] = 0.1  # a box's least mean speed, in pixels a frame
    most: Count = 600  # boxes; the fastest are kept
    # Mirror the boxes that drift to the left, so that an action looks the same either way round.
    rightwards: bool = True

    def extract(self, greys: Array) -> Ragged:
        flow = own_motion(greys)
        start, end, y, x, size, drift = self._moving_boxes(flow).T
        around = (np.array([y, x])[..., None] + size[:, None] * (-0.5, 0.5)) / TILE
        boxes = np.stack([np.column_stack([start, end]), *around], axis=1)
        mirrored, descriptors = self.rightwards & (drift < 0), []
        for part in self.parts:
            fields = tile_histograms(part, greys, flow, self.directions, TILE)
            values = np.hstack([describe(tiles, boxes, self.cells) for tiles in fields])
            values[mirrored] = values[mirrored][:, mirror_order(part, self.directions, self.cells)]
            descriptors.append(values)
        return as_row(upright(x, y, size), np.hstack(descriptors), greys.shape[1:])

    def _moving_boxes(self, flow: Array) -> Array:
        """(n, 6), fastest first: start and end frames, the centre's y and x, side, and x flow."""
        count, height, width, _ = flow.shape
        duration, found = min(self.duration, count), [np.empty((0, 7))]
        # A box needs a frame of flow for each of its cells in time.
        for start in range(0, count - duration + 1, duration) if duration >= self.cells[0] else ():
            steps = flow[start : start + duration].view(np.complex64)[..., 0]
            fields = steps.real.mean(axis=0), np.abs(steps).mean(axis=0)
            for size in self.sizes:
                y, x = self._centres(size, height, width)
                means = (cv2.blur(field, (size, size))[y, x] for field in fields)
                columns = np.broadcast_arrays(start, start + duration, y, x, size, *means)
                found.append(np.column_stack(columns))
        boxes = np.concatenate(found)
        boxes = boxes[boxes[:, -1] >= self.slowest]
        return boxes[np.argsort(-boxes[:, -1], kind="stable")[: self.most], :-1]

    def _centres(self, size: int, height: int, width: int) -> list[Array]:
        axes = (np.arange(size // 2, side - size // 2 + 1, self.step) for side in (height, width))
        return [axis.ravel() for axis in np.meshgrid(*axes, indexing="ij")]
