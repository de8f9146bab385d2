from functools import partial

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.metrics.pairwise import (
    additive_chi2_kernel,
    chi2_kernel,
    euclidean_distances,
    rbf_kernel,
)
from sklearn.svm import LinearSVC

from reelsift.learning.classifier import deal_folds
from reelsift.learning.linear import Linear
from reelsift.learning.lookup import look_up, tabulate
from reelsift.learning.svm import BaggedSvm, Svm
from tests.learning.examples import Ensemble, histograms, intersections, unit_vectors

POSITIVE = np.arange(150) < 25
FOLDS = np.arange(150) % 5
CLASSIFIERS = [Linear(), BaggedSvm(), BaggedSvm(kernel="rbf"), Svm(most_negatives=60)]


def fit(classifier, vectors, positive=POSITIVE):
    return classifier.fit(vectors, positive, FOLDS, np.random.default_rng(7))


def test_a_lookup_table_gives_the_mean_of_scikit_learns_bags():
    seen, unseen = (histograms(POSITIVE, 1200, seed=seed) for seed in (0, 1))
    ours = BaggedSvm().apply(fit(BaggedSvm(), seen)[0], unseen)
    assert ours == pytest.approx(Ensemble(BaggedSvm(), seen, POSITIVE, 7).margins(unseen), abs=5e-3)


def test_a_table_is_exact_at_its_knots_and_beyond_them():
    support, coefficients = histograms(POSITIVE), np.random.default_rng(0).normal(size=150)
    support[:, 3] = 0
    probes = np.outer(np.linspace(0, 1.5, 13) ** 2, support.max(axis=0)).astype(np.float32)
    probes[:, 3] = 0.5
    expected = intersections(probes, support) @ coefficients
    assert look_up(tabulate(support, coefficients, 8), probes) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("name", ["rbf", "chi-squared"])
def test_exponential_kernels_equal_scikit_learns(name):
    seen, unseen = (histograms(POSITIVE, seed=seed) for seed in (0, 1))
    kernel = {
        "rbf": partial(rbf_kernel, gamma=1 / euclidean_distances(seen, squared=True).mean()),
        "chi-squared": partial(chi2_kernel, gamma=-1 / additive_chi2_kernel(seen).mean()),
    }[name]
    svm = Svm(kernel=name)
    expected = Ensemble(svm, seen, POSITIVE, 7, kernel).margins(unseen)
    assert svm.apply(fit(svm, seen)[0], unseen) == pytest.approx(expected, abs=2e-3)


def test_bags_are_balanced_and_negatives_capped():
    negatives, rng = np.arange(100), np.random.default_rng(0)
    bags = BaggedSvm(bags=3).draw_bags(negatives, 12, rng)
    assert [len(bag) for bag in {frozenset(bag) for bag in bags}] == [12, 12, 12]
    assert [len(bag) for bag in Svm(most_negatives=30).draw_bags(negatives, 12, rng)] == [30]


def test_the_linear_svm_equals_liblinear_on_every_fold():
    vectors = unit_vectors(POSITIVE, 3)
    model, held_out = fit(Linear(), vectors)
    peer = LinearSVC(C=Linear().cost, class_weight="balanced", tol=1e-8)
    expected = peer.fit(vectors, POSITIVE).decision_function(vectors)
    assert Linear().apply(model, vectors) == pytest.approx(expected, abs=3e-3)
    for fold in range(5):
        peer.fit(vectors[fold != FOLDS], POSITIVE[fold != FOLDS])
        expected = peer.decision_function(vectors[fold == FOLDS])
        assert held_out[fold == FOLDS] == pytest.approx(expected, abs=3e-3)


@pytest.mark.parametrize("classifier", CLASSIFIERS, ids=repr)
def test_held_out_scores_know_nothing_of_their_own_labels(classifier):
    noise = np.sqrt(histograms(np.zeros(150, bool)))
    model, held_out = fit(classifier, noise)
    assert roc_auc_score(POSITIVE, classifier.apply(model, noise)) > 0.95
    assert roc_auc_score(POSITIVE, held_out) < 0.7


@pytest.mark.parametrize("classifier", CLASSIFIERS, ids=repr)
def test_a_row_scores_the_same_bits_in_any_batch(classifier):
    vectors = histograms(POSITIVE, 601)
    model, _ = fit(classifier, vectors)
    parts = [classifier.apply(model, part) for part in np.split(vectors, [0, 1, 4, 37])]
    assert np.array_equal(np.concatenate(parts), classifier.apply(model, vectors))


def test_folds_keep_groups_whole_and_share_out_the_positives():
    groups = np.arange(300) // 3
    folds = deal_folds(groups, groups < 10, 5, np.random.default_rng(0))
    assert (folds.reshape(-1, 3) == folds[::3, None]).all()
    assert np.bincount(folds[groups < 10]).tolist() == [6] * 5
    assert set(deal_folds(groups, groups < 3, 5, np.random.default_rng(0))) == {0, 1, 2}
