"""The score job's work: apply a model to pooled vectors, then fuse and rank."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
from msgspec import Struct

from reelsift.arrays import Array, Columns, concatenate, sum_runs, take
from reelsift.encoding.encoding import STRETCH
from reelsift.search.scorer import best_of_each
from reelsift.semantics import weighing
from reelsift.semantics.query import Query
from reelsift.store.records import Part, Trained
from reelsift.store.store import Store
from reelsift.store.timeline import TIME_BITS, Timeline
from reelsift.workflows.children import report_progress
from reelsift.workflows.models import Model, read_sums


class ScorePlan(Struct, frozen=True):
    model: Trained
    timeline: Timeline
    top: int
    admitted: Array  # which of the timeline's videos may be listed
    queries: dict[str, Query] = {}  # With these, events are ranked and the model is their bank.

    @property
    def labels(self) -> list[str]:
        return list(self.queries or self.model.labels)


def score_shards(store: Store, plan: ScorePlan, shards: Sequence[Part]) -> list[Columns]:
    """For each label, the `raw` score of a `feature` at a `key`, for a row or a `whole` stretch.

    For a query, a raw score is the probabilities of its concepts.
    """
    model = Model(store, plan.model)
    scores: list[list[Columns]] = [[] for _ in plan.labels]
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
                for own, raw in zip(scores, _raw(model, plan, feature, vectors), strict=True):
                    own.append(place | {"raw": raw})
                    report_progress()
    return list(map(concatenate, scores))


def _raw(model: Model, plan: ScorePlan, feature: int, vectors: Array) -> Iterator[Array]:
    if not plan.queries:
        return (model.apply(own, feature, vectors) for own in model.all_classifiers)
    scores, column = model.probabilities(feature, vectors), list(plan.model.labels).index
    return (scores[:, list(map(column, query.concepts))] for query in plan.queries.values())


def rank(store: Store, plan: ScorePlan, label: str, partials: Iterable[Columns]) -> Columns:
    """The best clips or shots: `score`, `detected`, and the `key` of the strongest evidence."""
    model, found = Model(store, plan.model), concatenate(list(partials))
    if plan.queries:
        found["raw"] = _semantic_scores(model, plan.queries[label], found)
        ranking = _best(model, plan.timeline, found, _mean)
        threshold = weighing.threshold(ranking["score"])
    else:
        classifiers = model.classifiers(label)
        ranking = _best(model, plan.timeline, found, lambda r: model.detector.fuse(classifiers, r))
        threshold = model.detector.threshold(classifiers)
    ranking = take(ranking, np.flatnonzero(plan.admitted[ranking["key"] >> TIME_BITS])[: plan.top])
    return ranking | {"detected": ranking["score"] > threshold}


def _semantic_scores(model: Model, query: Query, found: Columns) -> Array:
    """The event's score by each feature's concepts, with z-scores over the whole collection."""
    detectabilities = np.array([model.classifiers(c)["detectability"] for c in query.concepts])
    scores = np.empty(len(found["key"]))
    for feature in np.unique(found["feature"]):
        own = found["feature"] == feature
        units = take(found, own & (found["whole"] | model.ranks_shots))
        in_order = units["raw"][np.argsort(units["key"])]  # so that sums round alike in any run
        weighed = weighing.weigh(query, in_order, detectabilities[:, feature])
        scores[own] = weighing.event_scores(weighed, found["raw"][own])
    return scores


def _mean(raw: Array) -> Array:
    """A feature that a clip lacks is undecided, as a z-score of 0 is."""
    return np.nan_to_num(raw, nan=0.5).mean(axis=1)


def _best(
    model: Model, timeline: Timeline, found: Columns, fuse: Callable[[Array], Array]
) -> Columns:
    def fused(chosen: Array) -> tuple[Array, Array]:
        keys, rows = np.unique(found["key"][chosen], return_inverse=True)
        raw = np.full((len(keys), model.feature_count), np.nan)
        raw[rows, found["feature"][chosen]] = found["raw"][chosen]
        scores = fuse(raw)
        return keys[~np.isnan(scores)], scores[~np.isnan(scores)]

    keys, scores = fused(~found["whole"])
    if model.ranks_shots:
        best = best_of_each(timeline.shots(keys), scores)
    else:  # A video scores as its best stretch, and points to the best segment in that.
        stretches, whole_scores = fused(found["whole"])
        evidence, scores = scores, whole_scores[np.searchsorted(stretches, _stretch_of(keys))]
        best = best_of_each(keys >> TIME_BITS, scores, evidence)
    best = best[np.argsort(-scores[best], kind="stable")]
    return {"key": keys[best], "score": scores[best]}


def _stretch_of(keys: Array) -> Array:
    return keys - (keys & (1 << TIME_BITS) - 1) % (1000 * STRETCH)
