"""A whole picture, or some words, as one vector of an image-text model."""

import hashlib
from collections.abc import Sequence

import numpy as np
lazy from scipy.fft import dct

from reelsift.arrays import Array, Ragged
from reelsift.features.extractor import PictureExtractor
from reelsift.features.rows import as_row, upright
from reelsift.kernels.products import ZERO
lazy from reelsift.features.siglip import embed_picture, embed_texts, vector_size

STEPS = 28  # A byte's steps for each standard deviation, which leaves room for 4.5 of those.


class Embedding(PictureExtractor, frozen=True, tag="embedding"):
    """A frame has one descriptor: its vector in bytes."""

    model: str  # of the SigLIP family: a folder, or a hub name with or without `@revision`

    def extract(self, picture: Array, inside: tuple[slice, slice], zoom: float = 1) -> Ragged:
        return _row(embed_picture(self.model, picture[inside]), picture.shape)

    def describe_noise(self) -> Ragged:
        return _row(np.zeros(vector_size(self.model)), (64, 64))

    def describe_object(self, picture: Array, box: tuple[int, int, int, int]) -> Ragged:
        """A row for the object alone, and one for it among its surroundings."""
        left, top, right, bottom = box
        margin = max(right - left, bottom - top)
        alone, around = (
            (slice(max(top - more, 0), bottom + more), slice(max(left - more, 0), right + more))
            for more in (0, margin)
        )
        views = [self.extract(picture, alone)] * 2
        if picture[around].shape != picture[alone].shape:
            views[1] = self.extract(picture, around)
        found = Ragged.join(views)
        return found.with_items(found.items | {"distance": np.zeros(2)})

    def describe_texts(self, texts: Sequence[str]) -> Array:
        """(texts, size) unit vectors, along the axes that descriptors use."""
        return _spread(embed_texts(self.model, texts))


def as_bytes(vectors: Array) -> Array:
    steps = _spread(vectors) * (STEPS * np.sqrt(vectors.shape[1]))
    return np.rint(steps + ZERO).clip(0, 255).astype(np.uint8)


def _row(vector: Array, shape: tuple[int, ...]) -> Ragged:
    centre = upright(np.array([shape[1] / 2]), np.array([shape[0] / 2]), max(shape[:2]))
    return as_row(centre, as_bytes(vector[None]), shape)


def _spread(vectors: Array) -> Array:
    """A fixed rotation. Without it, a few huge values would leave the rest only a few steps."""
    signs = np.frombuffer(hashlib.shake_128(b"reelsift").digest(vectors.shape[1]), np.uint8) % 2
    return dct(vectors * (1.0 - 2.0 * signs), norm="ortho")
