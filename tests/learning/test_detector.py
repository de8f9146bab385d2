import tracemalloc
from typing import get_args

import msgspec
import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

from reelsift import InputError
from reelsift.learning.detector import Detector
from reelsift.learning.fusion import Rule
from reelsift.learning.linear import Linear
from reelsift.learning.svm import BaggedSvm, Svm
from tests.learning.examples import histograms, unit_vectors

ALL = np.arange(300)
POSITIVE = ALL < 30


def channels(seed=0):
    """Two that every example has, one that a third have, and one with a single positive."""
    for channel, rows in enumerate([ALL, ALL, ALL[::3], ALL[29:]]):
        yield histograms(POSITIVE[rows], 100, seed=10 * seed + channel), rows


@pytest.mark.parametrize("rule", get_args(Rule))
def test_a_stored_model_fuses_unseen_clips_better_than_any_channel(rule, tmp_path):
    detector = Detector(BaggedSvm(), rule)
    model, held_out = detector.fit(channels(), POSITIVE, ALL, 0)
    assert (~np.isnan(held_out)).sum(axis=0).tolist() == [300, 300, 100, 0, 300]
    np.savez(tmp_path / "model.npz", **model)
    model = dict(np.load(tmp_path / "model.npz"))

    raw = np.full((300, 4), np.nan)
    for channel, (vectors, rows) in enumerate(channels(seed=1)):
        raw[rows, channel] = detector.apply(model, channel, vectors)
    fused = detector.fuse(model, raw)
    best = max(average_precision_score(POSITIVE, raw[:, channel]) for channel in (0, 1))
    assert average_precision_score(POSITIVE, fused) > best
    assert fused.mean() == pytest.approx(POSITIVE.mean(), abs=0.04)
    assert np.array_equal(fused, [detector.fuse(model, row[None])[0] for row in raw])
    assert np.isnan(detector.fuse(model, np.full((1, 4), np.nan)))


def test_the_threshold_is_within_one_clip_of_the_target_ratio():
    model, held_out = Detector().fit([(unit_vectors(POSITIVE, 2), ALL)], POSITIVE, ALL, 0)
    detected = held_out[:, -1] > Detector().threshold(model)
    miss, false_alarm = 1 - detected[POSITIVE].mean(), detected[~POSITIVE].mean()
    assert miss > 0.2
    assert miss == pytest.approx(12.5 * false_alarm, abs=12.5 / 270)


def test_the_seed_alone_decides_the_result():
    first, again, other = (
        Detector(BaggedSvm(bags=2)).fit(channels(), POSITIVE, ALL, seed)[1] for seed in (1, 1, 2)
    )
    assert np.array_equal(first, again, equal_nan=True)
    assert not np.array_equal(first, other, equal_nan=True)


def test_shots_of_one_video_do_not_vouch_for_each_other():
    copies, positive = unit_vectors(np.zeros(100, bool), 0, 500).repeat(3, axis=0), ALL < 150
    apart, together = (
        Detector().fit([(copies, ALL)], positive, groups, 0)[1][:, -1] for groups in (ALL, ALL // 3)
    )
    assert roc_auc_score(positive, apart) > 0.9
    assert roc_auc_score(positive, together) < 0.7


@pytest.mark.parametrize(
    ("positive", "groups"), [(ALL < 11, ALL), (POSITIVE, ALL // 3), (ALL > 0, ALL)]
)
def test_too_few_examples_are_refused(positive, groups):
    with pytest.raises(InputError, match="12 positive and 2 negative"):
        Detector(least_examples=12).fit(channels(), positive, groups, 0)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rule", get_args(Rule))
@pytest.mark.parametrize("classifier", [Linear(), BaggedSvm(), Svm()], ids=repr)
def test_a_handful_of_blank_examples_still_gives_probabilities(classifier, rule):
    detector, rows = Detector(classifier, rule, least_examples=2), np.arange(4)
    blank = np.zeros((4, 8), np.float32)
    model, _ = detector.fit([(blank, rows)], rows < 2, rows, 0)
    assert 0 < detector.fuse(model, detector.apply(model, 0, blank)[:, None])[0] < 1


def test_one_channel_is_in_memory_at_a_time_and_is_not_copied():
    def large():
        for seed in range(3):
            yield np.random.default_rng(seed).random((300, 8000), np.float32), ALL

    detector = Detector(folds=2)
    detector.fit(channels(), POSITIVE, ALL, 0)  # imports and compiles
    tracemalloc.start()
    detector.fit(large(), POSITIVE, ALL, 0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.3 * 300 * 8000 * 4


def test_a_preset_picks_the_classifier_by_kind():
    table = b'fusion = "accuracy"\nclassifier = { kind = "bagged-svm", kernel = "rbf" }'
    assert msgspec.toml.decode(table, type=Detector) == Detector(BaggedSvm("rbf"), "accuracy")
