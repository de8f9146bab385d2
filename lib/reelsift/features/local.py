"""From a picture to its keypoints and descriptors."""

from typing import Annotated, Literal

import cv2
import numpy as np
from msgspec import Meta

from reelsift.arrays import Array, Ragged
from reelsift.features import colour, sift
from reelsift.features.detectors import AnyDetector, DifferenceOfGaussians
from reelsift.features.extractor import PictureExtractor
from reelsift.features.rows import View, as_row
from reelsift.features.scale_space import ScaleSpace, scale_space
from reelsift.settings import Count


class LocalFeatures(PictureExtractor, frozen=True, tag="local"):
    detectors: Annotated[tuple[AnyDetector, ...], Meta(min_length=1)] = (DifferenceOfGaussians(),)
    # Colour SIFT is our reading of NII's 192 values: SIFT, then 2x2 cells of each opponent colour.
    # The other two join the SIFT of three channels, 384 values (van de Sande et al. 2010).
    descriptor: Literal["sift", "colour-sift", "opponent-sift", "rgb-sift"] = "sift"
    longest_side: Annotated[int, Meta(ge=16, le=4096)] = 1920  # Larger pictures are shrunk.
    most: Count = 20_000  # keypoints from each detector
    doubled: bool = True  # Start the pyramid at twice the size, as Lowe does.
    frame_histograms: bool = False  # Add the `hsv` and `rgb` columns.

    def extract(self, picture: Array, inside: tuple[slice, slice], zoom: float = 1) -> Ragged:
        view = View.of(picture, inside, zoom, self.longest_side)
        keypoints, descriptors = self._describe(view.pixels)
        more = colour.frame_histograms(view.pixels) if self.frame_histograms else {}
        return as_row(view.put_back(keypoints), descriptors, picture.shape, **more)

    def _describe(self, picture: Array) -> tuple[Array, Array]:
        largest = max(detector.largest for detector in self.detectors)

        def histograms(space: ScaleSpace) -> Array:
            each = [
                own.histograms(space, points)
                for own, points in zip(self.detectors, found, strict=True)
            ]
            return np.concatenate(each) if len(each) > 1 else each[0]

        def histograms_of(channel: Array) -> Array:
            with scale_space(channel, self.doubled, largest) as space:
                return histograms(space)

        with scale_space(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), self.doubled, largest) as space:
            found = [detector.find(space, picture, self.most) for detector in self.detectors]
            descriptors = sift.to_bytes(histograms(space))
        # A grid point on a flat patch describes nothing, yet would match every other one exactly.
        textured = np.flatnonzero(descriptors.view(np.uint64).any(axis=1))
        if self.descriptor == "colour-sift":
            pooled = [
                histograms_of(channel).reshape(-1, 2, 2, 2, 2, 8).sum(axis=(2, 4))
                for channel in colour.opponent_channels(picture)
            ]
            # Half the weight, to match half the values.
            descriptors = np.hstack([descriptors, sift.to_bytes(np.stack(pooled, axis=1)) // 2])
        elif self.descriptor == "opponent-sift":
            # Grey stands for the third opponent, which differs only in how it weighs R, G and B.
            colours = map(histograms_of, colour.opponent_channels(picture))
            descriptors = np.hstack([*map(sift.to_bytes, colours), descriptors])
        elif self.descriptor == "rgb-sift":
            descriptors = np.hstack([sift.to_bytes(histograms_of(c)) for c in cv2.split(picture)])
        return np.concatenate(found).take(textured, axis=0), descriptors.take(textured, axis=0)
