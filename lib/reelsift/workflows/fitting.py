"""The train job's work: gather labelled vectors, and fit each label's classifiers."""

from collections.abc import Iterator, Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reelsift.arrays import Array, Columns, sum_runs
from reelsift.errors import InputError
from reelsift.learning.classifier import Classifier, deal_folds
from reelsift.learning.detector import Detector
from reelsift.semantics import weighing
from reelsift.semantics.query import Query
from reelsift.settings import fingerprint
from reelsift.store.records import File, Part, Trained
from reelsift.store.store import Store
from reelsift.store.timeline import TIME_BITS, Timeline
from reelsift.workflows.children import report_progress
from reelsift.workflows.models import SEMANTIC, Model, read_sums, save_classifiers
from reelsift.workflows.parcels import Parcel, open_parcel


class TrainPlan(Struct, frozen=True):
    model: Trained  # with no labels yet
    folder: str
    timeline: Timeline  # of the labelled videos
    positives: dict[str, Array]  # for each label, which of those show it
    queries: dict[str, Query] = {}  # With these, a kit chooses among the bank's concepts.
    words: dict[str, Columns] = {}  # for each label, its own vector by each embedding


class Gathered(Struct, frozen=True):
    """Some examples of one channel. A key names a keyframe, or the start of a whole clip."""

    channel: int
    keys: Array
    sums: Parcel


class Fitted(Struct, frozen=True, tag=True):
    classifiers: File
    threshold: float
    held_out: Array  # (examples, features + 1); the last column is fused
    positive: Array


class Unfit(Struct, frozen=True, tag=True):
    reason: str


def gather(
    store: Store, plan: TrainPlan, shards: Sequence[Part]
) -> Iterator[tuple[tuple[int, Array], Array]]:
    """Each shard's channel and the keys of its examples, with their sums."""
    model = Model(store, plan.model)
    for shard in shards:
        for keys, sums in read_sums(store, plan.timeline, shard):
            examples = keys if model.ranks_shots else keys >> TIME_BITS << TIME_BITS
            keys, firsts = np.unique(examples, return_index=True)
            yield (plan.model.stages.index(shard.stage), keys), sum_runs(sums, firsts)


def fit(store: Store, plan: TrainPlan, label: str, shares: Sequence[Gathered]) -> Fitted | Unfit:
    model = Model(store, plan.model)
    examples = np.unique(np.concatenate([share.keys for share in shares]))
    videos, late = examples >> TIME_BITS, list[tuple[Array, Array]]()
    channels, positive = len(plan.model.stages), plan.positives[label][videos]
    seed, query = int(fingerprint(label), 16) % 2**32, plan.queries.get(label)
    words, by_label = plan.words.get(label, {}), list[Array]()

    def features() -> Iterator[tuple[Array, Array]]:
        """One at a time, since each may take a large share of the task's memory."""
        for channel in range(channels):
            keys, sums = _add_up(store, [share for share in shares if share.channel == channel])
            rows = np.searchsorted(examples, keys)
            made = dict(model.features(channel, sums))
            del sums
            if channel in model.embeddings:
                feature, column = model.label_feature(channel), np.full(len(positive), np.nan)
                column[rows] = model.apply(words, feature, made.pop(feature))
                by_label.append(column)
            late.extend((made[feature], rows) for feature in made if feature != channel)
            report_progress()
            yield made.pop(channel), rows
        if query is None:
            yield from late

    try:
        classifiers, held_out = model.detector.fit(features(), positive, videos, seed)
        weights, semantic = (
            _weigh_concepts(model, query, late, positive, videos, seed) if query else ({}, [])
        )
        if semantic or by_label:
            columns = [*held_out.T[:-1], *semantic, *by_label]
            fusion, held_out = _fit_fusion(model.detector, columns, positive, videos, seed)
            classifiers |= weights | words | fusion
    except InputError as error:
        return Unfit(str(error))
    # These serve when this model is a bank, for events with no examples to measure it on.
    classifiers["odds"] = np.asarray(positive.sum() / (~positive).sum())
    alone = [model.probability(classifiers, c, held_out[:, c]) for c in range(channels)]
    classifiers["detectability"] = weighing.detectability(np.stack(alone, 1), positive)
    file = save_classifiers(store, plan.folder, classifiers)
    return Fitted(file, float(model.detector.threshold(classifiers)), held_out, positive)


def _weigh_concepts(
    model: Model,
    query: Query,
    concept_scores: Sequence[tuple[Array, Array]],
    positive: Array,
    videos: Array,
    seed: int,
) -> tuple[Columns, list[Array]]:
    """TNO 2013, 2.6 D: each channel's weights of concepts, and the held-out scores they give."""
    assert model.record.concepts
    columns = np.array(list(map(list(model.record.concepts.labels).index, query.concepts)), int)
    weights, held_out = Columns(), list[Array]()
    for feature, (scores, rows) in enumerate(concept_scores, len(model.record.stages)):
        rng = np.random.default_rng([seed, feature])
        folds = deal_folds(videos[rows], positive[rows], model.detector.folds, rng)
        held_out.append(np.full(len(positive), np.nan))
        own, held_out[-1][rows] = weighing.fit(query, scores[:, columns], positive[rows], folds)
        prefix = SEMANTIC.format(feature)
        weights |= {prefix + name: array for name, array in (own | {"columns": columns}).items()}
    return weights, held_out


class _HeldOut(Classifier, frozen=True, tag="held-out"):
    """Passes on a feature that is a held-out score already."""

    def fit(
        self, vectors: Array, positive: Array, folds: Array, rng: np.random.Generator
    ) -> tuple[Columns, Array]:
        return {"examples": np.asarray(len(vectors))}, vectors[:, 0]


def _fit_fusion(
    detector: Detector, columns: Sequence[Array], positive: Array, videos: Array, seed: int
) -> tuple[Columns, Array]:
    """The detector's fusion, calibration and threshold over some held-out scores (2.6 E)."""
    known = [np.flatnonzero(~np.isnan(column)) for column in columns]
    features = ((column[rows, None], rows) for column, rows in zip(columns, known, strict=True))
    return replace(detector, classifier=_HeldOut()).fit(features, positive, videos, seed)


def _add_up(store: Store, shares: Sequence[Gathered]) -> tuple[Array, Array]:
    """A long clip's sums may come from several shards."""
    keys, sums = np.unique(np.concatenate([share.keys for share in shares])), np.empty(0)
    for share in shares:
        rows = open_parcel(store, share.sums, Array)
        if sums.ndim == 1:
            sums = np.zeros((len(keys), rows.shape[1]), np.float32)
        sums[np.searchsorted(keys, share.keys)] += rows
    return keys, sums
