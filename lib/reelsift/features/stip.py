"""Space-time interest points (Laptev 2005), described by HOG and HOF (Laptev et al. 2008)."""

import math
from collections.abc import Iterator
from typing import Annotated

import cv2
import numpy as np
from msgspec import Meta

from reelsift.arrays import Array, Ragged
from reelsift.features.cuboids import describe, tile_histograms
from reelsift.features.extractor import MotionExtractor
from reelsift.features.flow import optical_flow
from reelsift.features.rows import as_row, upright, zoomed
from reelsift.kernels import kernel
from reelsift.settings import Count, Positive

CELLS = 2, 3, 3  # in time, down and across
DIRECTIONS = 4
SIDE, DURATION = 18, 8  # of a point's box, in units of sigma and tau
INTEGRATION = math.sqrt(2)  # Moments are gathered over this multiple of the scales.
TILE = 2  # pixels of the halved frames

Variances = Annotated[tuple[Annotated[float, Meta(ge=1)], ...], Meta(min_length=1)]


class SpaceTimePoints(MotionExtractor, frozen=True, tag="stip"):
    """Corners in space and time, at several scales: 72 values of HOG, then 90 of HOF."""

    spatial_variances: Variances = (4.0, 16.0, 64.0)  # sigma squared, in pixels
    temporal_variances: Variances = (2.0, 4.0)  # tau squared, in frames
    k: Positive = 0.0005
    threshold: Positive = 1e-12  # for grey levels of 0 to 1
    most: Count = 1000  # points; the strongest are kept

    def extract(self, greys: Array) -> Ragged:
        points = self.points(greys)
        frame, y, x, sigma, tau = points.T
        # The finest scale's blur leaves nothing that half the size would lose.
        halved = np.array([zoomed(grey, 0.5) for grey in greys])
        flow, pitch = optical_flow(halved), 2 * TILE
        centres = np.column_stack([frame, (y + 0.5) / pitch, (x + 0.5) / pitch])
        reach = np.column_stack([DURATION * tau, SIDE * sigma / pitch, SIDE * sigma / pitch]) / 2
        boxes = np.dstack([centres - reach, centres + reach])
        (hog,) = tile_histograms("hog", halved, flow, DIRECTIONS, TILE)
        (hof,) = tile_histograms("hof", halved, flow, DIRECTIONS, TILE)
        descriptors = np.hstack([describe(tiles, boxes, CELLS) for tiles in (hog, hof)])
        return as_row(upright(x, y, SIDE * sigma), descriptors, greys.shape[1:])

    def points(self, greys: Array) -> Array:
        """(n, 5), strongest first: frame, y, x, sigma and tau."""
        found = np.concatenate([np.empty((0, 6)), *self._corners(greys)])
        return found[np.argsort(-found[:, 5], kind="stable")[: self.most], :5]

    def _corners(self, greys: Array) -> Iterator[Array]:
        for sigma in map(math.sqrt, self.spatial_variances):
            # Shrunk until sigma is one pixel, so that coarse scales cost little.
            small = np.array([zoomed(grey, 1 / sigma) for grey in greys], np.float32) / 255
            if min(small.shape) < 3:
                continue
            pitch = np.divide(greys.shape[1:], small.shape[1:])
            _blur_in_space(small, 1)
            for tau in map(math.sqrt, self.temporal_variances):
                moments = _products(_blurred_in_time(small, tau), tau)
                _blur_in_space(moments, INTEGRATION)
                response = _harris(_blurred_in_time(moments, INTEGRATION * tau), self.k)
                frame, y, x = np.nonzero(_peaks(response, self.threshold))
                places = (np.array([y, x]) + 0.5) * pitch[:, None] - 0.5
                columns = frame, *places, sigma, tau, response[frame, y, x]
                yield np.column_stack(np.broadcast_arrays(*columns))


def _blur_in_space(volume: Array, sigma: float) -> None:
    size = 2 * round(3 * sigma) + 1
    for plane in volume.reshape(-1, *volume.shape[-2:]):
        cv2.GaussianBlur(plane, (size, size), sigma, plane)


def _blurred_in_time(volume: Array, tau: float) -> Array:
    times = np.arange(len(volume), dtype=np.float32)
    distances = np.abs(times - times[:, None]) / tau
    weights = np.exp(-(distances**2) / 2) * (distances < 4)  # Far tails would be slow denormals.
    weights /= weights.sum(axis=1, keepdims=True)
    return (weights @ volume.reshape(len(volume), -1)).reshape(volume.shape)


@kernel
def _products(volume: Array, tau: float) -> Array:
    """(frames, 6, height, width): xx, yy, tt, xy, xt, yt of the scale-normalised gradient."""
    count, height, width = volume.shape
    products = np.zeros((count, 6, height, width), np.float32)
    half, half_tau = np.float32(0.5), np.float32(tau / 2)
    for t in range(count):
        before, now, after = volume[max(t - 1, 0)], volume[t], volume[min(t + 1, count - 1)]
        out = products[t]
        for y in range(1, height - 1):
            for x in range(1, width - 1):
                dx = (now[y, x + 1] - now[y, x - 1]) * half
                dy = (now[y + 1, x] - now[y - 1, x]) * half
                dt = (after[y, x] - before[y, x]) * half_tau
                out[0, y, x], out[1, y, x], out[2, y, x] = dx * dx, dy * dy, dt * dt
                out[3, y, x], out[4, y, x], out[5, y, x] = dx * dy, dx * dt, dy * dt
    return products


@kernel
def _harris(moments: Array, k: float) -> Array:
    xx, yy, tt = moments[:, 0], moments[:, 1], moments[:, 2]
    xy, xt, yt = moments[:, 3], moments[:, 4], moments[:, 5]
    return (
        xx * (yy * tt - yt * yt)
        - xy * (xy * tt - yt * xt)
        + xt * (xy * yt - yy * xt)
        - np.float32(k) * (xx + yy + tt) ** 3
    )


def _peaks(response: Array, threshold: float) -> Array:
    """Where the response tops its 26 neighbours. The first and last frames have too few."""
    around = np.array([cv2.dilate(plane, np.ones((3, 3), np.uint8)) for plane in response])
    inner, peaks = response[1:-1], np.zeros(response.shape, bool)
    peaks[1:-1] = (inner > around[:-2]) & (inner >= around[1:-1]) & (inner >= around[2:])
    return peaks & (response > threshold)
