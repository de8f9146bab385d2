import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_curve

from reelsift.evaluation.detection import Trials, at_target_ratio, figures, measure_trials
from reelsift.evaluation.inferred import inferred_average_precision
from reelsift.evaluation.ranking import average_precision

POSITIVE = np.arange(2000) < 100
SCORES = np.round(np.random.default_rng(0).normal(size=2000) + 1.5 * POSITIVE, 1)  # with ties


def test_figures_agree_with_scikit_learn_and_ignore_missing_scores():
    found = figures(np.append(SCORES, [np.nan] * 2), np.append(POSITIVE, [True, False]))
    false_alarm, recall, _ = roc_curve(POSITIVE, SCORES)
    assert found["AP"] == pytest.approx(average_precision_score(POSITIVE, SCORES))
    assert found["pMiss@TER"] == pytest.approx(12.5 * found["pFA@TER"])
    assert found["pMiss@TER"] == pytest.approx(1 - np.interp(found["pFA@TER"], false_alarm, recall))


def test_separate_classes_are_split_halfway():
    assert at_target_ratio(np.array([5.0, 4, 1, 0]), np.arange(4) < 2) == (2.5, 0, 0)


def test_one_class_has_no_figures():
    assert np.isnan([*figures(np.array([1, np.nan]), np.array([True, False])).values()]).all()


@pytest.mark.parametrize("threshold", [-99, 2, 99])
def test_costs_equal_their_formulas(threshold):
    detected = np.greater(SCORES, threshold)
    found = measure_trials(Trials(SCORES, POSITIVE, detected))
    recall, false_alarm = detected[POSITIVE].mean(), detected[~POSITIVE].mean()
    assert found["NDC"] == pytest.approx(1 - recall + 12.4875 * false_alarm)
    assert found["R0"] == pytest.approx(recall - 12.5 * detected.mean())


def test_inferred_ap_estimates_ap_from_a_stratified_sample():
    ranking = [str(at) for at in np.argsort(-SCORES)]
    exact = average_precision(ranking, set(map(str, range(100))))

    def estimate(share, seed=0):
        lots = np.random.default_rng(seed).random(2000)
        pool = {
            name: (
                "top" if rank < 50 else "rest",
                int(POSITIVE[int(name)]) if rank < 50 or lots[rank] < share else -1,
            )
            for rank, name in enumerate(ranking)
        }
        return inferred_average_precision(ranking, pool, 2000)

    assert estimate(1) == pytest.approx(exact, abs=1e-4)
    assert np.mean([estimate(0.4, seed) for seed in range(20)]) == pytest.approx(exact, abs=0.02)
