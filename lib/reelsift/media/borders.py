"""Black bars around a picture, whose corners would match in every letterboxed video."""

import cv2
import numpy as np

from reelsift.arrays import Array

DARKEST_CONTENT = 24  # grey level
RINGING = 2  # Pixels next to a bar that compression has smeared.


Window = tuple[slice, slice]


def content_box(picture: Array) -> Window:
    """The rows and columns inside the bars; all of them if there are none, or nothing else."""
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    bright = cv2.threshold(grey, DARKEST_CONTENT, 1, cv2.THRESH_BINARY)[1]
    return _lit_range(bright, axis=1), _lit_range(bright, axis=0)


def _lit_range(bright: Array, axis: int) -> slice:
    # A couple of bright pixels in a line are forgiven, as ringing or dust.
    lit = np.flatnonzero(cv2.reduce(bright, axis, cv2.REDUCE_SUM, dtype=cv2.CV_32S) > 2)
    size = bright.shape[1 - axis]
    if len(lit) <= 4 * RINGING:
        return slice(0, size)
    first, end = int(lit[0]), int(lit[-1]) + 1
    return slice(first + RINGING if first else 0, end - RINGING if end < size else size)
