"""A linear SVM on every example, for long vectors such as VLAD."""

import numpy as np

from reelsift.arrays import Array, Columns, read_only
from reelsift.learning import summing
from reelsift.learning.classifier import Classifier, balancing_weights
from reelsift.learning.comparison import dot, weighted_sums
from reelsift.settings import Positive

TOLERANCE = 1e-3  # of the margins
MOST_PASSES = 300


class Linear(Classifier, frozen=True, tag="linear"):
    """LIBLINEAR's squared-hinge SVM by dual coordinate descent (Hsieh et al., 2008).

    It reads the vectors where they lie. LIBLINEAR itself would copy each value into 16 bytes,
    which is 2.7 GB for 5,000 VLAD vectors.
    """

    cost: Positive = 10.0  # C, for vectors of length 1; both classes weigh alike

    def fit(
        self, vectors: Array, positive: Array, folds: Array, rng: np.random.Generator
    ) -> tuple[Columns, Array]:
        held_out = np.empty(len(vectors))
        for fold in np.unique(folds):
            model = self._solve(vectors, positive, folds != fold, rng)
            held_out[folds == fold] = self.apply(model, vectors)[folds == fold]
        return self._solve(vectors, positive, np.ones(len(vectors), bool), rng), held_out

    def apply(self, model: Columns, vectors: Array) -> Array:
        return model["bias"] + weighted_sums(read_only(vectors), read_only(model["weights"]))

    def _solve(
        self, vectors: Array, positive: Array, chosen: Array, rng: np.random.Generator
    ) -> Columns:
        vectors, rows = read_only(vectors), np.flatnonzero(chosen)
        signs = np.where(positive[rows], 1.0, -1.0)
        ridges = 0.5 / (self.cost * balancing_weights(positive[rows]))
        duals, weights = np.zeros(len(rows)), np.zeros(vectors.shape[1] + 1, np.float32)
        for _ in range(MOST_PASSES):
            order = rng.permutation(len(rows))
            if _descend(vectors, rows, signs, ridges, order, duals, weights) < TOLERANCE:
                break
        return {"weights": weights[:-1], "bias": np.asarray(weights[-1])}


@summing
def _descend(
    vectors: Array,
    rows: Array,
    signs: Array,
    ridges: Array,
    order: Array,
    duals: Array,
    weights: Array,
) -> float:
    """Optimise each dual once, and return the steepest gradient. The last weight is the bias."""
    steepest = 0.0
    for at in order:
        vector = vectors[rows[at]]
        gradient = signs[at] * (dot(vector, weights) + weights[-1]) - 1 + ridges[at] * duals[at]
        if gradient < 0 or duals[at] > 0:
            steepest = max(steepest, abs(gradient))
            step = max(-gradient / (dot(vector, vector) + 1 + ridges[at]), -duals[at])
            duals[at] += step
            pull = np.float32(step * signs[at])
            for i in range(len(vector)):
                weights[i] += pull * vector[i]
            weights[-1] += pull
    return steepest
