"""A decoded frame, and the picture that a player would show for it."""

from dataclasses import dataclass, field
from functools import cache, cached_property

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from reelsift.arrays import Array

PQ, HLG = 16, 18  # Transfer characteristics, as numbered by ITU-T H.273.
BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]
)


class Converter:
    """The conversions of one stream. Each keeps its scaler, which is slow to set up."""

    def __init__(self, pixel_aspect: float) -> None:
        self.pixel_aspect = pixel_aspect if 0.1 < pixel_aspect < 10 else 1
        self._to_picture, self._to_thumbnail = VideoReformatter(), VideoReformatter()

    def size(self, raw: av.VideoFrame) -> tuple[int, int]:
        return max(round(raw.width * self.pixel_aspect), 1), raw.height

    def picture(self, raw: av.VideoFrame) -> Array:
        is_hdr = raw.color_trc in (PQ, HLG)
        layout = "rgb48le" if is_hdr else "rgb24"
        converted = self._to_picture.reformat(raw, *self.size(raw), layout, threads=1)
        pixels: Array = converted.to_ndarray()
        if is_hdr:
            light = cv2.transform(_to_light(raw.color_trc)[pixels], BT2020_TO_BT709)
            pixels = cv2.convertScaleAbs(np.sqrt(light.clip(0, 1)), alpha=255)
        return np.ascontiguousarray(np.rot90(pixels, round(raw.rotation / 90)))

    def thumbnail(self, raw: av.VideoFrame) -> Array:
        # Picking pixels, then averaging those, costs the same whatever the frame's size.
        picked = self._to_thumbnail.reformat(raw, 64, 48, "gray", interpolation="POINT", threads=1)
        return cv2.resize(picked.to_ndarray(), (16, 12), interpolation=cv2.INTER_AREA)


@cache
def _to_light(transfer: int) -> Array:
    """For each 16-bit HDR value, the square of its ordinary signal; paper white is 1."""
    signal = np.linspace(0, 1, 1 << 16)
    if transfer == HLG:
        bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        light = np.where(signal <= 0.5, signal**2 / 3, bright) / 0.265
    else:
        root = signal ** (1 / 78.84375)
        ratio = np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)
        light = (10_000 * ratio ** (1 / 0.1593017578125) / 203) ** (2 / 2.4)
    return light.astype(np.float32)


@dataclass(eq=False)
class Frame:
    time: float  # seconds, as a player counts
    raw: av.VideoFrame
    converter: Converter
    _greys: dict[tuple[int, int], Array] = field(default_factory=dict)

    @property
    def size(self) -> tuple[int, int]:
        """Width and height as displayed."""
        width, height = self.converter.size(self.raw)
        return (height, width) if round(self.raw.rotation / 90) % 2 else (width, height)

    @cached_property
    def picture(self) -> Array:
        """(height, width, 3) RGB bytes: upright, with square pixels and ordinary colours."""
        return self.converter.picture(self.raw)

    def grey(self, width: int, height: int) -> Array:
        if (width, height) not in self._greys:
            grey = cv2.cvtColor(self.picture, cv2.COLOR_RGB2GRAY)
            self._greys[width, height] = cv2.resize(
                grey, (width, height), interpolation=cv2.INTER_AREA
            )
        return self._greys[width, height]

    @cached_property
    def patches(self) -> Array:
        """The colours of 64 x 48 patches, each the mean of 16 points."""
        points = cv2.resize(self.picture, (256, 192))
        return cv2.resize(points, (64, 48), interpolation=cv2.INTER_AREA)

    @cached_property
    def thumbnail(self) -> Array:
        """A few grey bytes, cheap enough to make for every frame."""
        return self.converter.thumbnail(self.raw)
