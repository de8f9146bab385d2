"""From scores to probabilities (Platt, 1999)."""

import numpy as np
lazy from scipy.optimize import minimize
lazy from scipy.special import expit

from reelsift.arrays import Array, Columns

SURE = 7.0  # log-odds, about 1,000 to 1
LEAST_SLOPE = 0.01  # log-odds a standard deviation


def logistic(log_odds: Array) -> Array:
    """The logistic function, with tails that flatten slowly enough never to round to 0 or 1."""
    excess = np.maximum(np.abs(log_odds) - SURE, 0)
    tamed = np.clip(log_odds, -SURE, SURE) + np.sign(log_odds) * np.log1p(excess)
    return 1 / (1 + np.exp(-tamed))


def fit_calibration(scores: Array, positive: Array) -> Columns:
    """The odds are those among these examples. The slope is positive, so order is kept."""
    mean, width = scores.mean(), scores.std() or 1.0
    design = np.column_stack([(scores - mean) / width, np.ones(len(scores))])
    # Platt's soft targets keep the slope finite when the classes do not overlap.
    targets = np.where(positive, 1 - 1 / (positive.sum() + 2), 1 / ((~positive).sum() + 2))

    def loss(line: Array) -> tuple[float, Array]:
        log_odds = design @ line
        entropy = np.logaddexp(0, log_odds) - targets * log_odds
        return entropy.sum(), (expit(log_odds) - targets) @ design

    slope, offset = minimize(loss, [1, 0], jac=True, bounds=[(LEAST_SLOPE, None), (None, None)]).x
    return {"slope": np.asarray(slope / width), "offset": np.asarray(offset - slope * mean / width)}


def calibrate(model: Columns, scores: Array) -> Array:
    return logistic(model["slope"] * scores + model["offset"])
