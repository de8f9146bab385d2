"""Space-time boxes on a grid, wherever something moves against the background."""

from typing import Annotated

import cv2
import numpy as np
from msgspec import Meta

from reelsift.arrays import Array, Ragged
from reelsift.features.cuboids import Part, describe, tile_histograms
from reelsift.features.extractor import MotionExtractor
from reelsift.features.flow import optical_flow, without_camera
from reelsift.features.rows import as_row, upright
from reelsift.settings import Count, Positive

TILE = 4  # pixels


class DenseMotion(MotionExtractor, frozen=True, tag="dense-motion"):
    """Camera-compensated dense STIP; with `mbh`, dense trajectories without the tracking."""

    frames: Count = 13
    frame_rate: Positive = 12.5
    width: Count = 160
    parts: Annotated[tuple[Part, ...], Meta(min_length=1)] = ("hog", "hof", "mbh")
    directions: Annotated[int, Meta(ge=2, le=16)] = 8
    cells: tuple[Count, Count, Count] = (2, 2, 2)  # in time, down and across
    sizes: Annotated[tuple[Count, ...], Meta(min_length=1)] = (16, 32)  # a box's side, in pixels
    duration: Count = 6  # of a box, in frames
    step: Count = 8  # pixels
    slowest: Annotated[float, Meta(ge=0)] = 0.1  # a box's least mean speed, in pixels a frame
    most: Count = 600  # boxes; the fastest are kept

    def extract(self, greys: Array) -> Ragged:
        flow = without_camera(optical_flow(greys))
        start, y, x, size = self._moving_boxes(flow).T
        first = np.column_stack([start, (y - size / 2) / TILE, (x - size / 2) / TILE])
        extent = np.column_stack([0 * start + self._duration(flow), size / TILE, size / TILE])
        boxes = np.dstack([first, first + extent])
        descriptors = [
            describe(tiles, boxes, self.cells)
            for part in self.parts
            for tiles in tile_histograms(part, greys, flow, self.directions, TILE)
        ]
        return as_row(upright(x, y, size), np.hstack(descriptors), greys.shape[1:])

    def _duration(self, flow: Array) -> int:
        return min(self.duration, len(flow))

    def _moving_boxes(self, flow: Array) -> Array:
        """(n, 4), fastest first: the first frame, the centre's y and x, and the side."""
        _, height, width, _ = flow.shape
        duration, found = self._duration(flow), [np.empty((0, 5))]
        # A box needs a frame of flow for each of its cells in time.
        starts = range(0, len(flow) - duration + 1, duration) if duration >= self.cells[0] else ()
        for start in starts:
            speed = np.abs(flow[start : start + duration].view(np.complex64)[..., 0]).mean(axis=0)
            for size in self.sizes:
                ys, xs = (
                    np.arange(size // 2, n - size // 2 + 1, self.step) for n in (height, width)
                )
                y, x = (axis.ravel() for axis in np.meshgrid(ys, xs, indexing="ij"))
                mean = cv2.blur(speed, (size, size)).take(y * width + x, mode="clip")
                found.append(np.column_stack(np.broadcast_arrays(start, y, x, size, mean)))
        boxes = np.concatenate(found)
        boxes = boxes[boxes[:, 4] >= self.slowest]
        return boxes[np.argsort(-boxes[:, 4], kind="stable")[: self.most], :4]
