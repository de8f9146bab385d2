"""From a picture to its keypoints and descriptors."""

from typing import Annotated, Literal

import cv2
import numpy as np
from msgspec import Meta

from reelsift.arrays import Array, Ragged
from reelsift.features import colour, sift
from reelsift.features.detectors import AnyDetector, DifferenceOfGaussians
from reelsift.features.extractor import PictureExtractor
from reelsift.features.scale_space import ScaleSpace, scale_space
from reelsift.settings import Count


class LocalFeatures(PictureExtractor, frozen=True, tag="local"):
    detectors: Annotated[tuple[AnyDetector, ...], Meta(min_length=1)] = (DifferenceOfGaussians(),)
    # Colour SIFT is our reading of NII's 192 values: SIFT, then 2x2 cells of each opponent colour.
    descriptor: Literal["sift", "colour-sift"] = "sift"
    longest_side: Annotated[int, Meta(ge=16, le=4096)] = 1920  # Larger pictures are shrunk.
    most: Count = 20_000  # keypoints from each detector
    doubled: bool = True  # Start the pyramid at twice the size, as Lowe does.
    frame_histograms: bool = False  # Add the `hsv` and `rgb` columns.

    def extract(self, picture: Array, inside: tuple[slice, slice], zoom: float = 1) -> Ragged:
        content = picture[inside]
        zoom *= min(self.longest_side / max(content.shape[:2]), 1)
        if zoom != 1:
            size = [max(round(side * zoom), 1) for side in content.shape[1::-1]]
            content = cv2.resize(
                content, size, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
            )
        keypoints, descriptors = self._describe(content)
        if zoom != 1:
            keypoints[:, :3] = (keypoints[:, :3] + (0.5, 0.5, 0)) / zoom - (0.5, 0.5, 0)
        keypoints[:, :2] += inside[1].start, inside[0].start
        return Ragged.one(
            {"descriptors": descriptors, "keypoints": keypoints},
            width=np.int32(picture.shape[1]),
            height=np.int32(picture.shape[0]),
            **(colour.frame_histograms(content) if self.frame_histograms else {}),
        )

    def _describe(self, picture: Array) -> tuple[Array, Array]:
        largest = max(detector.largest for detector in self.detectors)

        def histograms(space: ScaleSpace) -> Array:
            each = [
                own.histograms(space, points)
                for own, points in zip(self.detectors, found, strict=True)
            ]
            return np.concatenate(each) if len(each) > 1 else each[0]

        with scale_space(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), self.doubled, largest) as space:
            found = [detector.find(space, picture, self.most) for detector in self.detectors]
            descriptors = sift.to_bytes(histograms(space))
        # A grid point on a flat patch describes nothing, yet would match every other one exactly.
        textured = np.flatnonzero(descriptors.view(np.uint64).any(axis=1))
        if self.descriptor == "colour-sift":
            pooled = []
            for channel in colour.opponent_channels(picture):
                with scale_space(channel, self.doubled, largest) as space:
                    pooled.append(histograms(space).reshape(-1, 2, 2, 2, 2, 8).sum(axis=(2, 4)))
            # Half the weight, to match half the values.
            descriptors = np.hstack([descriptors, sift.to_bytes(np.stack(pooled, axis=1)) // 2])
        return np.concatenate(found).take(textured, axis=0), descriptors.take(textured, axis=0)
