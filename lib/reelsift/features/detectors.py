"""Where in a picture to take descriptors."""

import math
from typing import ClassVar

import cv2
import numpy as np

from reelsift.arrays import Array
from reelsift.features.dense import grid_histograms
from reelsift.features.dog import find_extrema
from reelsift.features.scale_space import SIGMA, STEPS, ScaleSpace
from reelsift.features.sift import gradient_histograms, orient
from reelsift.settings import Choice, Count, Positive

_AROUND = np.ones((3, 3), np.uint8)


class Detector(Choice, frozen=True):
    @property
    def largest(self) -> float:
        """The greatest diameter of a keypoint, which bounds the pyramid."""
        return math.inf

    def find(self, space: ScaleSpace, picture: Array, most: int) -> Array:
        """Up to `most` keypoints of an RGB picture, best first: x, y, diameter and angle."""
        raise NotImplementedError

    def histograms(self, space: ScaleSpace, keypoints: Array) -> Array:
        return gradient_histograms(space, keypoints)


class Sparse(Detector, frozen=True):
    """Picks out salient points, and turns each to face its dominant gradient."""

    coarse: bool = False  # Describe from a quarter of the pixels.

    def histograms(self, space: ScaleSpace, keypoints: Array) -> Array:
        return gradient_histograms(space, keypoints, 2 if self.coarse else 1)

    def find(self, space: ScaleSpace, picture: Array, most: int) -> Array:
        points = self.points(space, picture)
        # Of two equally strong points, the larger is likelier to be found again in another view.
        best = np.argsort(-points[:, 3] * np.sqrt(points[:, 2]), kind="stable")[:most]
        return orient(space, points[best])[:most]

    def points(self, space: ScaleSpace, picture: Array) -> Array:
        """(n, 4): x, y, diameter, strength."""
        raise NotImplementedError


class DifferenceOfGaussians(Sparse, frozen=True, tag="dog"):
    """SIFT's own detector."""

    contrast: Positive = 0.04

    def points(self, space: ScaleSpace, picture: Array) -> Array:
        return find_extrema(space, self.contrast)


class _LayerPeaks(Sparse, frozen=True):
    """Local maxima of a response that is computed on each layer of the pyramid."""

    def points(self, space: ScaleSpace, picture: Array) -> Array:
        found = []
        for octave in range(len(space.octaves)):
            layers, pitch = space.layers(octave), space.pitch * 2**octave
            for layer, (response, allowed) in enumerate(self.responses(layers), 1):
                peaks = (response >= cv2.dilate(response, _AROUND)) & allowed
                y, x = np.nonzero(peaks[2:-2, 2:-2])
                x, y = x + 2, y + 2
                diameter = np.full(len(x), 2 * _blur_of(layer))
                found.append(
                    np.column_stack([x * pitch, y * pitch, diameter * pitch, response[y, x]])
                )
        return np.concatenate(found)

    def responses(self, layers: Array) -> list[tuple[Array, Array]]:
        """For layers 1 to STEPS of an octave, the response and where a peak of it counts."""
        raise NotImplementedError


def _blur_of(layer: int) -> float:
    return SIGMA * 2 ** (layer / STEPS)


def _derivative(layer: Array, dx: int, dy: int, blur: float) -> Array:
    """A scale-normalised central difference, for grey levels of 0 to 1."""
    scale = blur ** (dx + dy) / 255 / 2 ** ((dx == 1) + (dy == 1))
    return cv2.Sobel(layer, cv2.CV_32F, dx, dy, ksize=1, scale=scale)


class HarrisLaplace(_LayerPeaks, frozen=True, tag="harris-laplace"):
    """Corners, each at a scale where the Laplacian peaks (Mikolajczyk and Schmid 2004)."""

    k: Positive = 0.06
    harris_threshold: Positive = 1e-9
    laplace_threshold: Positive = 0.03

    def responses(self, layers: Array) -> list[tuple[Array, Array]]:
        # Neighbouring layers differ by (2^(1/STEPS) - 1) times the normalised Laplacian.
        laplacians = np.abs(np.diff(layers, axis=0)) / (255 * (2 ** (1 / STEPS) - 1))
        results = []
        for layer in range(1, STEPS + 1):
            dx, dy = (
                _derivative(layers[layer - 1], *d, _blur_of(layer - 1)) for d in ((1, 0), (0, 1))
            )
            xx, xy, yy = (
                cv2.GaussianBlur(product, (0, 0), _blur_of(layer))
                for product in (dx * dx, dx * dy, dy * dy)
            )
            corner = xx * yy - xy * xy - self.k * (xx + yy) ** 2
            floor = np.maximum(laplacians[layer - 1], laplacians[layer + 1])
            in_scale = laplacians[layer] > np.maximum(floor, self.laplace_threshold)
            results.append((corner, in_scale & (corner > self.harris_threshold)))
        return results


class Hessian(_LayerPeaks, frozen=True, tag="hessian"):
    """Blobs: maxima in place and scale of the Hessian's determinant."""

    threshold: Positive = 2e-4

    def responses(self, layers: Array) -> list[tuple[Array, Array]]:
        blobs = []
        for layer in range(STEPS + 2):
            xx, xy, yy = (_derivative(layers[layer], 2 - n, n, _blur_of(layer)) for n in range(3))
            blobs.append(xx * yy - xy * xy)
        rivals = [np.maximum(cv2.dilate(blob, _AROUND), self.threshold) for blob in blobs]
        return [
            (blobs[layer], blobs[layer] > np.maximum(rivals[layer - 1], rivals[layer + 1]))
            for layer in range(1, STEPS + 1)
        ]


class StableRegions(Sparse, frozen=True, tag="mser"):
    """Maximally stable extremal regions (Matas et al. 2002), each as a disc of the same area."""

    delta: Count = 5
    SMALLEST: ClassVar[int] = 30  # pixels

    def points(self, space: ScaleSpace, picture: Array) -> Array:
        grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
        if min(grey.shape) < 3:
            return np.empty((0, 4))
        finder = cv2.MSER_create(self.delta, self.SMALLEST, max(grey.size // 50, self.SMALLEST + 1))
        regions = finder.detectRegions(grey)[0]
        areas = np.array([len(region) for region in regions], float)
        centres = np.array([cv2.mean(region[:, None])[:2] for region in regions]).reshape(-1, 2)
        # A descriptor spans six diameters, so this one covers the disc three times over.
        diameters = np.sqrt(areas / np.pi)
        # Nested regions that differ by a few pixels would give the same descriptor many times.
        cells = np.column_stack(
            [centres / np.exp2(np.rint(np.log2(diameters)))[:, None], np.log2(diameters) * 2]
        )
        distinct = np.unique(np.rint(cells), axis=0, return_index=True)[1]
        return np.column_stack([centres, diameters, areas])[distinct]


class _Dense(Detector, frozen=True):
    """Upright keypoints all over the picture."""

    step: Count = 6  # pixels
    scales: tuple[Positive, ...] = (1.2, 2.0)  # A descriptor's cell is three of these wide.

    @property
    def largest(self) -> float:
        return 2 * max(self.scales)

    def find(self, space: ScaleSpace, picture: Array, most: int) -> Array:
        x, y = self.places(picture)
        keypoints = np.zeros((len(self.scales), x.size, 4), np.float32)
        keypoints[..., 0], keypoints[..., 1] = x.ravel(), y.ravel()
        keypoints[..., 2] = 2 * np.array(self.scales)[:, None]
        return keypoints.reshape(-1, 4)[:: max(math.ceil(keypoints.size / 4 / most), 1)]

    def places(self, picture: Array) -> tuple[Array, Array]:
        raise NotImplementedError


class Grid(_Dense, frozen=True, tag="grid"):
    """Regular places: dense SIFT."""

    def histograms(self, space: ScaleSpace, keypoints: Array) -> Array:
        return grid_histograms(space, keypoints)

    def places(self, picture: Array) -> tuple[Array, Array]:
        rows, columns = (
            np.arange(self.step, n - self.step + 1, self.step) for n in picture.shape[:2]
        )
        x, y = np.meshgrid(columns, rows)
        return x, y


class OrientedGrid(Grid, frozen=True, tag="oriented-grid"):
    """Regular places that face their dominant gradients, to be comparable with sparse points."""

    def find(self, space: ScaleSpace, picture: Array, most: int) -> Array:
        return orient(space, super().find(space, picture, most))[:most]

    def histograms(self, space: ScaleSpace, keypoints: Array) -> Array:
        return gradient_histograms(space, keypoints)


class BrightestOfGrid(_Dense, frozen=True, tag="brightest"):
    """The brightest pixel of each square of a grid (NII 2011, section I-B)."""

    def places(self, picture: Array) -> tuple[Array, Array]:
        step = self.step
        rows, columns = picture.shape[0] // step, picture.shape[1] // step
        covered = picture[: rows * step, : columns * step].astype(np.int32)
        brightness = covered**2 @ np.array([241, 691, 68], np.int32)
        squares = brightness.reshape(rows, step, columns, step).transpose(0, 2, 1, 3)
        down, across = np.divmod(squares.reshape(rows, columns, step * step).argmax(axis=2), step)
        return np.arange(columns) * step + across, np.arange(rows)[:, None] * step + down


AnyDetector = (
    DifferenceOfGaussians
    | HarrisLaplace
    | Hessian
    | StableRegions
    | Grid
    | OrientedGrid
    | BrightestOfGrid
)
