"""Kernel SVMs on histograms, solved by LIBSVM as in both papers."""

from collections.abc import Sequence
from typing import Annotated

import msgspec
import numpy as np
lazy from sklearn.svm import SVC

from reelsift.arrays import Array, Columns
from reelsift.learning.classifier import Classifier, balancing_weights
from reelsift.learning.comparison import Kernel, compare, weighted_sums
from reelsift.learning.lookup import look_up, tabulate
from reelsift.settings import Count, Positive


class KernelSvms(Classifier, frozen=True):
    """The mean margin of SVMs that each see every positive and a bag of the negatives.

    That mean is itself one SVM, so applying it costs the same for any number of bags. The RBF and
    chi-squared kernels are exp(-distance / the mean distance between examples).
    """

    kernel: Kernel = "intersection"
    cost: Positive = 10.0  # LIBSVM's C, for a kernel scaled to a mean of 1 on its diagonal
    segments: Annotated[int, msgspec.Meta(ge=2, le=1024)] = 64  # of an intersection lookup table

    def draw_bags(self, negatives: Array, positives: int, rng: np.random.Generator) -> list[Array]:
        raise NotImplementedError

    def fit(
        self, vectors: Array, positive: Array, folds: Array, rng: np.random.Generator
    ) -> tuple[Columns, Array]:
        positives = np.flatnonzero(positive)
        drawn = self.draw_bags(np.flatnonzero(~positive), len(positives), rng)
        # Every bag and fold reads one matrix: all rows against the pool of those that were drawn.
        pool = np.unique(np.concatenate([positives, *drawn]))
        bags = [np.searchsorted(pool, np.union1d(positives, bag)) for bag in drawn]
        sums = compare(self.kernel, vectors, vectors[pool])
        spread = np.asarray(sums[pool].mean(dtype=float) or 1.0)
        similarities = self._similarities(sums, spread)
        gram, labels = similarities[pool], positive[pool]

        held_out = np.empty(len(vectors))
        for fold in np.unique(folds):
            rest = [bag[folds[pool[bag]] != fold] for bag in bags]
            coefficients, bias = self._solve(gram, labels, rest)
            held_out[folds == fold] = bias + weighted_sums(
                similarities[folds == fold], coefficients
            )

        coefficients, bias = self._solve(gram, labels, bags)
        support, coefficients = vectors[pool[coefficients != 0]], coefficients[coefficients != 0]
        if self.kernel == "intersection":
            model = tabulate(support, coefficients, self.segments)
        else:
            model = {"support": support, "coefficients": coefficients, "spread": spread}
        return model | {"bias": np.asarray(bias)}, held_out

    def apply(self, model: Columns, vectors: Array) -> Array:
        if self.kernel == "intersection":
            return model["bias"] + look_up(model, vectors)
        sums = compare(self.kernel, vectors, model["support"])
        similarities = self._similarities(sums, model["spread"])
        return model["bias"] + weighted_sums(similarities, model["coefficients"])

    def _similarities(self, sums: Array, spread: Array) -> Array:
        return sums.astype(float) if self.kernel == "intersection" else np.exp(sums / -spread)

    def _solve(self, gram: Array, positive: Array, bags: Sequence[Array]) -> tuple[Array, float]:
        """The mean of the bags' SVMs, as a coefficient for each row of `gram` and a bias."""
        svm = SVC(C=self.cost / (gram.diagonal().mean() or 1), kernel="precomputed", random_state=0)
        # Holding a fold out can leave a very small bag without negatives.
        bags = [bag for bag in bags if not positive[bag].all()]
        coefficients, bias = np.zeros(len(gram)), 0.0
        for bag in bags:
            svm.fit(gram[np.ix_(bag, bag)], positive[bag], balancing_weights(positive[bag]))
            coefficients[bag[svm.support_]] += svm.dual_coef_[0] / len(bags)
            bias += svm.intercept_[0] / len(bags)
        return coefficients, bias


class BaggedSvm(KernelSvms, frozen=True, tag="bagged-svm"):
    """TNO 2013, 2.6 A: each bag has as many negatives as there are positives."""

    bags: Count = 10

    def draw_bags(self, negatives: Array, positives: int, rng: np.random.Generator) -> list[Array]:
        return [rng.permutation(negatives)[:positives] for _ in range(self.bags)]


class Svm(KernelSvms, frozen=True, tag="svm"):
    """NII 2011, II-A: one SVM, here with both classes weighted alike."""

    kernel: Kernel = "chi-squared"
    most_negatives: Count = 2000  # Time and memory grow with this times the number of examples.

    def draw_bags(self, negatives: Array, positives: int, rng: np.random.Generator) -> list[Array]:
        return [rng.permutation(negatives)[: self.most_negatives]]
