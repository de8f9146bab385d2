import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import average_precision_score

from reelsift.learning.calibration import calibrate, fit_calibration
from reelsift.learning.fusion import fit_fusion, fuse

MODEL = {
    "centre": np.array([1.0, 0.0]),
    "below": np.array([2.0, 1.0]),
    "above": np.array([0.5, 1.0]),
    "weight": np.array([0.9, 0.3]),
}
HIGH, LOW = expit(2), expit(-1)  # the double sigmoids of margins 1.5 and -0.5


@pytest.mark.parametrize(
    ("rule", "both", "alone"),
    [
        ("arithmetic", (HIGH + LOW) / 2, expit(-2)),
        ("geometric", np.sqrt(HIGH * LOW), expit(-2)),
        ("accuracy", np.average([HIGH, LOW], weights=[0.9, 0.3]), expit(-2)),
        ("threshold-distance", np.average([HIGH, LOW], weights=[HIGH - 0.5, 0.5 - LOW]), expit(-2)),
        ("evidence", 0.9 * 1 + 0.3 * -0.5, -0.9),
    ],
)
def test_rules_equal_their_formulas_on_what_a_clip_has(rule, both, alone):
    margins = np.array([[1.5, -0.5], [-1, np.nan], [np.nan, np.nan]])
    assert fuse(rule, MODEL, margins) == pytest.approx([both, alone, np.nan], nan_ok=True)


def test_weights_that_are_all_zero_give_the_plain_mean():
    fused = fuse("accuracy", MODEL | {"weight": np.zeros(2)}, np.array([[1.5, -0.5]]))
    assert fused == pytest.approx([(HIGH + LOW) / 2])


def test_accuracy_is_what_is_not_missed_at_the_target_ratio():
    margins = np.array([[3, 3], [2, -9], [0, 0], [-1, -1]], float)
    model = fit_fusion("accuracy", margins, np.array([True, True, False, False]))
    assert model["weight"] == pytest.approx([1, 0.5])
    assert (model["centre"][0], model["above"][0]) == pytest.approx((1, np.sqrt(2.5)))


def test_evidence_from_ten_examples_beats_the_best_channel_and_the_plain_mean():
    rng, separations = np.random.default_rng(0), np.array([2, 1.5, 0.5, 0])

    def draw(positives, negatives):
        positive = np.arange(positives + negatives) < positives
        margins = rng.normal(size=(len(positive), 4)) + np.outer(positive, separations)
        margins[rng.random(len(positive)) < 0.5, 3] = np.nan
        return margins, positive

    margins, positive = draw(400, 4000)
    models = [fit_fusion("evidence", *draw(10, 200)) for _ in range(10)]
    ours = [average_precision_score(positive, fuse("evidence", m, margins)) for m in models]
    rivals = (margins[:, 0], np.nanmean(margins, axis=1))
    assert min(ours) > max(average_precision_score(positive, rival) for rival in rivals)


def test_evidence_counts_copies_of_a_channel_about_once():
    rng, positive = np.random.default_rng(0), np.arange(2000) < 500
    first, second = rng.normal(size=(2, 2000)) + 2 * positive
    weights = fit_fusion("evidence", np.column_stack([first, first, first, second]), positive)[
        "weight"
    ]
    assert weights[:3].sum() == pytest.approx(weights[3], rel=0.2)


def test_calibration_recovers_the_true_probabilities():
    rng = np.random.default_rng(0)
    scores = rng.normal(5, 0.1, 20_000)
    truth = expit(20 * (scores - 5) - 2)
    model = fit_calibration(scores, rng.random(len(scores)) < truth)
    assert calibrate(model, scores) == pytest.approx(truth, abs=0.02)


@pytest.mark.parametrize("positive", [np.arange(40) >= 20, np.arange(40) < 20])
def test_calibration_keeps_order_far_out_and_after_a_useless_classifier(positive):
    model = fit_calibration(np.linspace(-1, 1, 40), positive)
    assert (np.diff(calibrate(model, np.linspace(-100, 100, 1001))) > 0).all()
