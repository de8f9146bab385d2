"""Optical flow, and the part of it that the camera causes."""

from functools import lru_cache

import cv2
import numpy as np

from reelsift.arrays import Array, read_only

SMALLEST = 32  # pixels a side; OpenCV's DIS fails on pictures of a few patches
SAMPLES = 16  # a side, to fit the camera's motion to
ROUNDS = 8
TOLERANCE = 0.1  # pixels; a sample that strays much further from the fit hardly counts


def optical_flow(greys: Array) -> Array:
    """(n - 1, height, width, 2): each pixel's step in x and y to the next frame.

    By dense inverse search (Kroeger et al. 2016) with no refinement, which would triple the cost.
    """
    count, height, width = greys.shape
    margins = (0, 0), (0, max(SMALLEST - height, 0)), (0, max(SMALLEST - width, 0))
    greys = np.pad(greys, margins, "edge")
    search = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    search.setFinestScale(0)
    search.setGradientDescentIterations(6)
    flow = np.empty((count - 1, height, width, 2), np.float32)
    for at in range(count - 1):
        flow[at] = search.calc(greys[at], greys[at + 1], None)[:height, :width]
    return flow


def own_motion(greys: Array) -> Array:
    """Flow without the camera's. The channels that describe one window share the work."""
    return _own_motion(greys.tobytes(), greys.shape)


@lru_cache(maxsize=2)
def _own_motion(pixels: bytes, shape: tuple[int, ...]) -> Array:
    return read_only(without_camera(optical_flow(np.frombuffer(pixels, np.uint8).reshape(shape))))


def without_camera(flow: Array) -> Array:
    """Flow less each frame's dominant affine motion (Jain et al. 2013), fitted by reweighting."""
    count, height, width, _ = flow.shape
    y, x = np.indices((height, width), np.float32)
    terms = np.dstack([x / width - 0.5, y / height - 0.5, np.ones_like(x)])
    grid = np.s_[:: max(height // SAMPLES, 1), :: max(width // SAMPLES, 1)]
    places = terms[grid].reshape(-1, 3).astype(np.float64)
    steps = flow[:, *grid].reshape(count, len(places), 2)
    fitted = np.median(steps, axis=1, keepdims=True)
    for _ in range(ROUNDS):
        weights = 1 / (1 + np.square(steps - fitted).sum(axis=2) / TOLERANCE**2)
        weighted = places.T * (weights / weights.sum(axis=1, keepdims=True))[:, None]
        # The ridge settles what a picture of one row or column leaves open.
        models = np.linalg.solve(weighted @ places + 1e-6 * np.eye(3), weighted @ steps)
        fitted = places @ models
    return flow - (terms.reshape(-1, 3) @ models.astype(np.float32)).reshape(flow.shape)
