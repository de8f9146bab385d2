"""The row that an extractor returns, and the view of a picture that it is taken from."""

from typing import NamedTuple, Self

import cv2
import numpy as np

from reelsift.arrays import Array, Ragged


def as_row(keypoints: Array, descriptors: Array, shape: tuple[int, ...], **more: Array) -> Ragged:
    """Features of something whose `shape` begins with its height and width."""
    if missing := -descriptors.shape[1] % 4:
        descriptors = np.pad(descriptors, ((0, 0), (0, missing)))
    return Ragged.one(
        {"descriptors": descriptors, "keypoints": keypoints.astype(np.float32, copy=False)},
        width=np.int32(shape[1]),
        height=np.int32(shape[0]),
        **more,
    )


def upright(x: Array, y: Array, diameter: Array | float) -> Array:
    """Keypoints that have no angle."""
    return np.column_stack(np.broadcast_arrays(x, y, diameter, 0)).astype(np.float32)


def zoomed(picture: Array, zoom: float) -> Array:
    if zoom == 1:
        return picture
    size = [max(round(side * zoom), 1) for side in picture.shape[1::-1]]
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC)


class View(NamedTuple):
    """Part of a picture, at the size at which it is described."""

    pixels: Array
    zoom: float
    corner: tuple[int, int]

    @classmethod
    def of(cls, picture: Array, inside: tuple[slice, slice], zoom: float, longest: int) -> Self:
        content = picture[inside]
        zoom *= min(longest / max(content.shape[:2]), 1)
        return cls(zoomed(content, zoom), zoom, (inside[1].start, inside[0].start))

    def put_back(self, keypoints: Array) -> Array:
        """Move the view's keypoints, in place, to the whole picture's pixels."""
        if self.zoom != 1:
            keypoints[:, :3] = (keypoints[:, :3] + (0.5, 0.5, 0)) / self.zoom - (0.5, 0.5, 0)
        keypoints[:, :2] += self.corner
        return keypoints
