"""Colour: opponent channels for colour SIFT, and histograms of whole frames."""

import cv2
import numpy as np

from reelsift.arrays import Array

# Red against green, and yellow against blue (van de Sande et al. 2010).
_OPPONENTS = np.array([[1, -1, 0] / np.sqrt(2), [1, 1, -2] / np.sqrt(6)], np.float32)


def opponent_channels(picture: Array) -> list[Array]:
    return list(cv2.split(cv2.transform(picture.astype(np.float32), _OPPONENTS)))


def channel_histograms(picture: Array, bins: int) -> Array:
    """The histograms of three byte channels, joined, and summing to 1 together."""
    counts = [cv2.calcHist([picture], [channel], None, [bins], [0, 256]) for channel in range(3)]
    return np.concatenate(counts).ravel() / np.float32(picture.size)


def frame_histograms(picture: Array) -> dict[str, Array]:
    """NII 2011, section I-B: 3 x 16 bins of HSV and 3 x 64 of RGB."""
    hsv = cv2.cvtColor(picture, cv2.COLOR_RGB2HSV_FULL)
    return {"hsv": channel_histograms(hsv, 16), "rgb": channel_histograms(picture, 64)}
