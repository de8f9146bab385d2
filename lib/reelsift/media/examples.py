"""Example pictures of an object, with the part of each that shows it."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import BinaryIO, Self

import cv2
import numpy as np
from PIL import Image, ImageOps

from reelsift.arrays import Array
from reelsift.errors import InputError

ImagePath = str | os.PathLike[str]
Source = ImagePath | BinaryIO
Box = tuple[int, int, int, int]  # left, top, right, bottom; the last two exclusive

MOST_PIXELS = 120_000_000
# Pillow would also hand PostScript to Ghostscript to run.
FORMATS = ("JPEG", "PNG", "BMP", "GIF", "TIFF", "WEBP", "PPM", "JPEG2000", "AVIF")


@dataclass(frozen=True)
class Example:
    name: str
    picture: Array  # (height, width, 3) RGB bytes
    mask: Array  # (height, width) bool, true on the object

    @classmethod
    def load(cls, image: Source, mask: Source | None = None, box: Box | None = None) -> Self:
        """Without a mask or a box, the object is the opaque part of the image."""
        picture, alpha = read_image(image, _name(image))
        if alpha is not None and mask is None and box is None:
            return cls(_name(image), picture, _selection(picture, alpha))
        return cls.of(_name(image), picture, mask, box)

    @classmethod
    def of(
        cls, name: str, picture: Array, mask: Source | None = None, box: Box | None = None
    ) -> Self:
        if mask is not None and box is not None:
            raise InputError("give either a mask or a box, not both")
        height, width = picture.shape[:2]
        if mask is None:
            return cls(name, picture, _fill(box or (0, 0, width, height), width, height, name))
        selected = _fit(_selection(*read_image(mask, _name(mask))), width, height, _name(mask))
        if not selected.any():
            raise InputError(f"{_name(mask)}: the mask is empty; paint the object white on black")
        return cls(name, picture, selected)

    @classmethod
    def outlined(cls, name: str, picture: Array, outline: Sequence[Sequence[float]] | None) -> Self:
        """The whole picture, if there is no outline or none of it is in view."""
        mask = np.zeros(picture.shape[:2], np.uint8)
        if outline:
            cv2.fillPoly(mask, [np.rint(outline).clip(-1 << 15, 1 << 15).astype(np.int32)], 1)
        return cls(name, picture, mask > 0) if mask.any() else cls.of(name, picture)

    @cached_property
    def box(self) -> Box:
        """The mask's bounds."""
        left, top, width, height = cv2.boundingRect(self.mask.view(np.uint8))
        return left, top, left + width, top + height

    def distances(self, keypoints: Array) -> Array:
        """How far each keypoint lies outside the mask, as a share of the picture's diagonal."""
        last = np.array(self.mask.shape[::-1]) - 1
        x, y = np.rint(keypoints[:, :2]).astype(int).clip(0, last).T
        return self._distances[y, x] / math.hypot(*self.mask.shape)

    @cached_property
    def _distances(self) -> Array:
        if self.mask.all():
            return np.zeros(self.mask.shape, np.float32)
        return cv2.distanceTransform((~self.mask).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)


def read_image(source: Source, path: ImagePath) -> tuple[Array, Array | None]:
    """An image's upright RGB pixels, and its alpha if that varies. Messages begin with `path`."""
    try:
        with Image.open(source, formats=FORMATS) as stored:
            if stored.width * stored.height > MOST_PIXELS:
                raise Image.DecompressionBombError
            image = ImageOps.exif_transpose(stored)
    except Image.DecompressionBombError as error:
        raise InputError(f"{path}: over {MOST_PIXELS:,} pixels; scale it down") from error
    except (OSError, SyntaxError, ValueError) as error:
        cause = getattr(error, "strerror", None) or "not a readable image; save it as PNG or JPEG"
        raise InputError(f"{path}: {cause}") from error
    if image.mode.startswith(("I", "F")):  # Pillow would clip deep grey to white.
        deep = np.asarray(image, np.float32)
        image = Image.fromarray(np.uint8(deep.clip(0) * (255 / max(float(deep.max()), 1e-9)) + 0.5))
    if not image.has_transparency_data:
        return np.asarray(image.convert("RGB")), None
    pixels = np.asarray(image.convert("RGBA"))
    alpha = pixels[..., 3]
    return np.ascontiguousarray(pixels[..., :3]), alpha if np.ptp(alpha) else None


def _name(source: Source) -> str:
    is_path = isinstance(source, str | os.PathLike)
    return str(source if is_path else getattr(source, "name", "picture"))


def _selection(picture: Array, alpha: Array | None) -> Array:
    # Half the maximum suits 0/255, 0/1 and palette masks alike, and ignores JPEG noise.
    strength = np.maximum.reduce(cv2.split(picture)) if alpha is None else alpha
    return strength > strength.max() // 2


def _fit(mask: Array, width: int, height: int, path: ImagePath) -> Array:
    rows, columns = mask.shape
    if abs(columns * height - rows * width) > max(width, height):  # more than rounding explains
        raise InputError(
            f"{path}: the mask's shape ({columns}x{rows}) does not match its image's "
            f"({width}x{height}); draw the mask on that image"
        )
    return cv2.resize(np.uint8(mask), (width, height), interpolation=cv2.INTER_NEAREST_EXACT) > 0


def _fill(box: Box, width: int, height: int, path: ImagePath) -> Array:
    left, top, right, bottom = (max(side, 0) for side in box)
    mask = np.zeros((height, width), bool)
    mask[top:bottom, left:right] = True
    if not mask.any():
        raise InputError(
            f"{path}: the box {','.join(map(str, box))} covers none of this {width}x{height} "
            "image; give left,top,right,bottom in pixels"
        )
    return mask
