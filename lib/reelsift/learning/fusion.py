"""Late fusion: one score from the margins of the channels that a clip has.

Margins are (n, channels), NaN where missing. Every rule is fitted to held-out margins.
"""

from typing import Literal

import numpy as np
lazy from scipy.optimize import nnls

from reelsift.arrays import Array, Columns
from reelsift.evaluation.detection import at_target_ratio
from reelsift.learning.calibration import logistic

Rule = Literal["arithmetic", "geometric", "accuracy", "threshold-distance", "evidence"]

NARROWEST = 1e-6  # keeps a channel of constant margins from dividing by 0
LEAST_WEIGHT = 1e-9  # so weights that are all 0 give the plain mean
LEAST_SEPARATION = 0.05  # so a channel that seems useless still ranks when it is alone


def fit_fusion(rule: Rule, margins: Array, positive: Array) -> Columns:
    """Each channel's `centre`, its widths `below` and `above` that, and its `weight`."""
    describe = _separation if rule == "evidence" else _operating_point
    figures = np.full((4, margins.shape[1]), np.nan)
    for channel, column in enumerate(margins.T):
        if (known := ~np.isnan(column)).any():
            figures[:, channel] = describe(column[known], positive[known])
    if rule == "evidence":
        used = ~np.isnan(figures[3])
        figures[3, used] = _discounted(figures[3, used], margins[:, used], positive)
    return dict(zip(("centre", "below", "above", "weight"), figures, strict=True))


def fuse(rule: Rule, model: Columns, margins: Array) -> Array:
    """(n,) scores; NaN for a row without margins."""
    offsets = np.ascontiguousarray(margins, float) - model["centre"]
    standard = offsets / np.maximum(
        np.where(offsets < 0, model["below"], model["above"]), NARROWEST
    )
    normalised = logistic(2 * standard)  # the double sigmoid, which is 0.5 at the threshold
    match rule:
        case "arithmetic":
            return _mean(normalised, 1.0)
        case "geometric":
            return np.exp(_mean(np.log(normalised), 1.0))
        case "accuracy":
            return _mean(normalised, model["weight"])
        case "threshold-distance":
            return _mean(normalised, np.abs(2 * normalised - 1))
        case "evidence":
            # Log-likelihood ratios add up, and a missing channel says nothing either way.
            total = np.nansum(standard * model["weight"], axis=1)
            return np.where(np.isnan(standard).all(axis=1), np.nan, total)


def _operating_point(margins: Array, positive: Array) -> tuple[float, float, float, float]:
    """TNO 2013, 2.6 E. The widths are our choice: the RMS distance to the threshold on a side."""
    point = at_target_ratio(margins, positive)
    offsets = margins - point.threshold
    below, above = (
        np.sqrt(np.mean(np.square(side if side.any() else offsets)))
        for side in (offsets[offsets < 0], offsets[offsets > 0])
    )
    return point.threshold, below, above, 1 - point.miss


def _separation(margins: Array, positive: Array) -> tuple[float, float, float, float]:
    """Two normal classes of one width, d' widths apart, have a log-likelihood ratio of d' z.

    Means and a pooled width are steadier from ten examples than a point of the DET curve is.
    Taking a standard error off d' silences a channel that separates only by luck.
    """
    high, low = margins[positive].mean(), margins[~positive].mean()
    width = max(np.std(margins - np.where(positive, high, low)), NARROWEST)
    error = np.sqrt(1 / positive.sum() + 1 / (~positive).sum())
    return (high + low) / 2, width, width, max((high - low) / width - error, LEAST_SEPARATION)


def _discounted(separations: Array, margins: Array, positive: Array) -> Array:
    """Fisher's weights, none negative: channels that make the same mistakes count only once."""
    errors = np.zeros(margins.shape)
    for side in (positive, ~positive):
        errors[side] = np.nan_to_num(margins[side] - np.nanmean(margins[side], axis=0))
    errors /= np.linalg.norm(errors, axis=0).clip(NARROWEST)
    trust = positive.sum() / (positive.sum() + 2 * len(separations))  # Few examples mislead.
    correlations = trust * errors.T @ errors
    np.fill_diagonal(correlations, 1)
    root = np.linalg.cholesky(correlations)
    return np.maximum(nnls(root.T, np.linalg.solve(root, separations))[0], LEAST_SEPARATION)


def _mean(values: Array, weights: Array | float) -> Array:
    weights = np.where(np.isnan(values), 0, np.maximum(weights, LEAST_WEIGHT))
    with np.errstate(invalid="ignore"):
        return np.nansum(values * weights, axis=1) / weights.sum(axis=1)
