"""The score job's work: apply a model to pooled vectors, then fuse and rank."""

from collections.abc import Iterable, Sequence

import numpy as np
from msgspec import Struct

from reelsift.arrays import Array, Columns, concatenate, sum_runs
from reelsift.encoding.encoding import STRETCH
from reelsift.search.scorer import best_of_each
from reelsift.store.records import Part, Trained
from reelsift.store.store import Store
from reelsift.store.timeline import TIME_BITS, Timeline
from reelsift.workflows.children import report_progress
from reelsift.workflows.models import Model, read_sums


class ScorePlan(Struct, frozen=True):
    model: Trained
    timeline: Timeline
    top: int


def score_shards(store: Store, plan: ScorePlan, shards: Sequence[Part]) -> list[Columns]:
    """For each label, the `raw` score of a `feature` at a `key`, for a row or a `whole` stretch."""
    model = Model(store, plan.model)
    scores: list[list[Columns]] = [[] for _ in plan.model.labels]
    for shard in shards:
        for keys, sums in read_sums(store, plan.timeline, shard):
            rows = len(keys)
            if not model.ranks_shots:
                stretches, firsts = np.unique(_stretch_of(keys), return_index=True)
                keys, sums = (
                    np.concatenate([keys, stretches]),
                    np.vstack([sums, sum_runs(sums, firsts)]),
                )
            whole = np.arange(len(keys)) >= rows
            for feature, vectors in model.features(plan.model.stages.index(shard.stage), sums):
                place = {
                    "key": keys,
                    "whole": whole,
                    "feature": np.full(len(keys), feature, np.int8),
                }
                for own, classifiers in zip(scores, model.all_classifiers, strict=True):
                    own.append(place | {"raw": model.detector.apply(classifiers, feature, vectors)})
                    report_progress()
    return list(map(concatenate, scores))


def rank(store: Store, plan: ScorePlan, label: str, partials: Iterable[Columns]) -> Columns:
    """The best clips or shots: `score`, `detected`, and the `key` of the strongest evidence."""
    model, found = Model(store, plan.model), concatenate(list(partials))
    classifiers = model.classifiers(label)

    def fused(chosen: Array) -> tuple[Array, Array]:
        keys, rows = np.unique(found["key"][chosen], return_inverse=True)
        raw = np.full((len(keys), len(model.feature_names)), np.nan)
        raw[rows, found["feature"][chosen]] = found["raw"][chosen]
        scores = model.detector.fuse(classifiers, raw)
        return keys[~np.isnan(scores)], scores[~np.isnan(scores)]

    keys, scores = fused(~found["whole"])
    if model.ranks_shots:
        best = best_of_each(plan.timeline.shots(keys), scores)
    else:  # A video scores as its best stretch, and points to the best segment in that.
        stretches, whole_scores = fused(found["whole"])
        evidence, scores = scores, whole_scores[np.searchsorted(stretches, _stretch_of(keys))]
        best = best_of_each(keys >> TIME_BITS, scores, evidence)
    best = best[np.argsort(-scores[best], kind="stable")[: plan.top]]
    detected = scores[best] > model.detector.threshold(classifiers)
    return {"key": keys[best], "score": scores[best], "detected": detected}


def _stretch_of(keys: Array) -> Array:
    return keys - (keys & (1 << TIME_BITS) - 1) % (1000 * STRETCH)
