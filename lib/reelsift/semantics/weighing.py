"""An event's score from its concepts' (TNO 2013, 2.6 D).

Concept scores are (videos, concepts), in the order of `Query.concepts`, and NaN where missing.
"""

import numpy as np

from reelsift.arrays import Array, Columns
from reelsift.semantics.query import Query

FALSE_ALARMS = 0.06  # at the target error ratio, in the paper's zero-example run (Table 4)
NARROWEST = 1e-7  # Scores that spread less than this differ only by rounding.


def scale_of(scores: Array) -> Columns:
    """Each concept's mean and spread. One that never varies gets z-scores of 0."""
    known = np.ma.masked_invalid(scores.astype(float))
    spread = known.std(axis=0).filled(0)
    return {
        "mean": known.mean(axis=0).filled(0),
        "spread": np.where(spread > NARROWEST, spread, np.inf),
    }


def detectability(scores: Array, positive: Array) -> Array:
    """(concepts,) the mean z-score of the positives, or 0 if that is lower."""
    standard = np.ma.masked_invalid(_z_scores(scale_of(scores), scores[positive]))
    return standard.mean(axis=0).filled(0).clip(min=0)


def weigh(query: Query, collection: Array, detectabilities: Array) -> Columns:
    """What `event_scores` needs, with z-scores taken over the concept scores of a `collection`."""
    concepts = query.concepts
    similarities = [[group.concepts.get(each, 0) for each in concepts] for group in query.groups]
    return scale_of(collection) | {
        "weights": np.reshape(similarities, (len(query.groups), len(concepts))) * detectabilities,
        "signs": np.array([-1 if group.negated else 1 for group in query.groups]),
    }


def event_scores(weighed: Columns, scores: Array) -> Array:
    """(videos,) from 0 to 1; NaN if no concept of the query is detectable.

    The sign follows a group's maximum, so that any one of its negated concepts counts against.
    """
    standard = _z_scores(weighed, scores)
    best = [
        sign * (standard[:, weights > 0] * weights[weights > 0]).max(axis=1)
        for sign, weights in zip(weighed["signs"], weighed["weights"], strict=True)
        if weights.any()
    ]
    return 0.5 + np.arctan(sum(best)) / np.pi if best else np.full(len(scores), np.nan)


def fit(query: Query, scores: Array, positive: Array, folds: Array) -> tuple[Columns, Array]:
    """Weights from an event's examples, and each one's score by weights that never saw its fold."""
    held_out = np.empty(len(scores))
    for fold in np.unique(folds):
        weighed = weigh(query, scores, detectability(scores, positive & (folds != fold)))
        # A fold that finds nothing detectable is undecided, which is not the same as missing.
        held_out[folds == fold] = np.nan_to_num(
            event_scores(weighed, scores[folds == fold]), nan=0.5
        )
    weighed = weigh(query, scores, detectability(scores, positive))
    return weighed, held_out if weighed["weights"].any() else np.full(len(scores), np.nan)


def threshold(scores: Array) -> float:
    """With no examples to set it by, it lets the paper's share of the collection through."""
    return max(float(np.quantile(scores, 1 - FALSE_ALARMS)), 0.5) if len(scores) else 0.5


def _z_scores(scale: Columns, scores: Array) -> Array:
    return (scores - scale["mean"]) / scale["spread"]
