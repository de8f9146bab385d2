"""Measures of scored trials, as NIST's MED scorer defines them. NaN scores are left out."""

from typing import NamedTuple

import numpy as np

from reelsift.arrays import Array

TARGET_RATIO = 12.5  # pMiss / pFA. TNO 2013, 3.1, prints it upside down; its Table 4 does not.
FALSE_ALARM_COST = 0.999 / (80 * 0.001)  # in misses, for costs of 80 and 1 and a prior of 0.001


class Trials(NamedTuple):
    """The clips that were tried for one event."""

    scores: Array
    positive: Array
    detected: Array | None = None  # the system's own decisions, if it made any


class Curve(NamedTuple):
    """The outcome at each threshold that splits the trials, from detecting none to all."""

    thresholds: Array  # halfway between neighbouring scores
    hits: Array
    false_alarms: Array

    @property
    def recall(self) -> Array:
        return self.hits / self.hits[-1]

    @property
    def miss(self) -> Array:
        return 1 - self.recall

    @property
    def false_alarm(self) -> Array:
        return self.false_alarms / self.false_alarms[-1]

    @property
    def precision(self) -> Array:
        return self.hits / np.maximum(self.hits + self.false_alarms, 1)

    @property
    def ndc(self) -> Array:
        """The normalised detection cost of MED 2011."""
        return self.miss + FALSE_ALARM_COST * self.false_alarm

    @property
    def r0(self) -> Array:
        """The minimum acceptable recall of MED 2013."""
        detected = self.hits + self.false_alarms
        return self.recall - TARGET_RATIO * detected / detected[-1]


class OperatingPoint(NamedTuple):
    threshold: float
    miss: float
    false_alarm: float


def has_both_classes(scores: Array, positive: Array) -> bool:
    """Without them there is no curve."""
    return len(np.unique(positive[~np.isnan(scores)])) == 2


def sweep(scores: Array, positive: Array) -> Curve:
    """Trials with equal scores are detected together, so their order does not matter."""
    known = ~np.isnan(scores)
    negated, level = np.unique(-scores[known].astype(float), return_inverse=True)
    is_hit = positive[known].astype(bool)
    hits, false_alarms = (
        np.bincount(level[chosen] + 1, minlength=len(negated) + 1).cumsum()
        for chosen in (is_hit, ~is_hit)
    )
    edges = np.pad(-negated, 1, mode="edge")
    return Curve((edges[:-1] + edges[1:]) / 2, hits, false_alarms)


def at_target_ratio(scores: Array, positive: Array) -> OperatingPoint:
    """Where the DET curve, drawn with straight lines, crosses pMiss = 12.5 pFA."""
    curve = sweep(scores, positive)
    excess = TARGET_RATIO * curve.false_alarm - curve.miss  # rises at every step
    along = (curve.thresholds, curve.miss, curve.false_alarm)
    return OperatingPoint(*(float(np.interp(0, excess, values)) for values in along))


def figures(scores: Array, positive: Array) -> dict[str, float]:
    """AP, and the errors at the target ratio. All are NaN unless both classes have scores."""
    if not has_both_classes(scores, positive):
        return dict.fromkeys(("AP", "pMiss@TER", "pFA@TER"), np.nan)
    curve, point = sweep(scores, positive), at_target_ratio(scores, positive)
    return {
        "AP": float(np.sum(np.diff(curve.recall) * curve.precision[1:])),
        "pMiss@TER": point.miss,
        "pFA@TER": point.false_alarm,
    }


def measure_trials(trials: Trials) -> dict[str, float]:
    """`figures`, the costs of any decisions, and the costs at the best thresholds."""
    scores, positive, detected = trials
    measures = figures(scores, positive)
    if detected is not None:
        # As scores, decisions give a curve whose first step detects the 1s, if there are any.
        decided = sweep(detected.astype(float), positive)
        at = int(detected.any())
        costs = {
            "pMiss": decided.miss,
            "pFA": decided.false_alarm,
            "NDC": decided.ndc,
            "R0": decided.r0,
        }
        measures |= {name: float(values[at]) for name, values in costs.items()}
    curve = sweep(scores, positive)
    # As in NIST's scorer, detecting nothing is not among the choices.
    return measures | {"minNDC": float(curve.ndc[1:].min()), "maxR0": float(curve.r0[1:].max())}
