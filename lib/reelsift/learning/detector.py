"""The detector of one event or concept: a classifier a channel, fused and calibrated."""

from collections.abc import Iterable
from typing import Annotated

import msgspec
import numpy as np

from reelsift.arrays import Array, Columns
from reelsift.errors import InputError
from reelsift.evaluation.detection import at_target_ratio
from reelsift.learning.calibration import calibrate, fit_calibration
from reelsift.learning.classifier import deal_folds
from reelsift.learning.fusion import Rule, fit_fusion, fuse
from reelsift.learning.linear import Linear
from reelsift.learning.svm import BaggedSvm, Svm
from reelsift.settings import Settings

Several = Annotated[int, msgspec.Meta(ge=2)]


class Detector(Settings, frozen=True):
    """A preset's `[detector]` table. A model is a flat dict of arrays, named `part.array`."""

    classifier: Linear | BaggedSvm | Svm = Linear()
    fusion: Rule = "evidence"
    least_examples: Several = 3  # positive groups, such as videos, that a channel needs
    folds: Several = 5

    def fit(
        self, channels: Iterable[tuple[Array, Array]], positive: Array, groups: Array, seed: int
    ) -> tuple[Columns, Array]:
        """The model, and held-out scores (n, channels + 1): margins, then the probability.

        A channel is its vectors (m, d) and which m of the n examples they describe. Examples of
        one group share a fold. A channel with too few examples is left untrained, and scores NaN.
        """
        positive = np.asarray(positive, bool)
        model: Columns = {}
        columns: list[Array] = []
        for vectors, rows in channels:  # `enumerate` would keep the last vectors alive
            channel, column = len(columns), np.full(len(positive), np.nan)
            columns.append(column)
            rng = np.random.default_rng([seed, channel])
            folds = deal_folds(groups[rows], positive[rows], self.folds, rng)
            if self._has_enough(positive[rows], groups[rows], folds):
                vectors = np.ascontiguousarray(vectors, np.float32)
                part, column[rows] = self.classifier.fit(vectors, positive[rows], folds, rng)
                model |= _named(channel, part)
            del vectors  # before the next are read
        if not model:
            raise InputError(
                f"no feature has {self.least_examples} positive and 2 negative examples; add more"
            )

        margins = np.column_stack(columns)
        known = ~np.isnan(margins).all(axis=1)
        fusion = fit_fusion(self.fusion, margins, positive)
        fused = fuse(self.fusion, fusion, margins)
        model |= _named("fusion", fusion)
        model |= _named("calibration", fit_calibration(fused[known], positive[known]))
        probabilities = self.fuse(model, margins)
        model["threshold"] = np.asarray(at_target_ratio(probabilities, positive).threshold)
        return model, np.column_stack([margins, probabilities])

    def apply(self, model: Columns, channel: int, vectors: Array) -> Array:
        """(m,) margins of one channel's vectors; NaN if it is untrained."""
        if not (part := _part(channel, model)):
            return np.full(len(vectors), np.nan)
        return self.classifier.apply(part, np.ascontiguousarray(vectors, np.float32))

    def fuse(self, model: Columns, raw: Array) -> Array:
        """(n,) probabilities from margins (n, channels), which are NaN where missing."""
        fused = fuse(self.fusion, _part("fusion", model), raw)
        return calibrate(_part("calibration", model), fused)

    def threshold(self, model: Columns) -> float:
        """Detecting the probabilities above this gives the target error ratio."""
        return float(model["threshold"])

    def _has_enough(self, positive: Array, groups: Array, folds: Array) -> bool:
        """Both classes must be left whichever fold is held out."""
        positives, negative_folds = np.unique(groups[positive]), np.unique(folds[~positive])
        return len(positives) >= self.least_examples and len(negative_folds) >= 2


def _named(part: int | str, arrays: Columns) -> Columns:
    return {f"{part}.{name}": array for name, array in arrays.items()}


def _part(part: int | str, model: Columns) -> Columns:
    prefix = f"{part}."
    return {name.removeprefix(prefix): model[name] for name in model if name.startswith(prefix)}
