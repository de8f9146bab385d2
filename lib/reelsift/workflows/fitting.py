"""The train job's work: gather labelled vectors, and fit each label's classifiers."""

from collections.abc import Iterator, Sequence

import numpy as np
from msgspec import Struct

from reelsift.arrays import Array, Columns, sum_runs
from reelsift.errors import InputError
from reelsift.learning.classifier import deal_folds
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
    weights: Columns = {}

    def features() -> Iterator[tuple[Array, Array]]:
        """One at a time, since each may take a large share of the task's memory."""
        for channel in range(channels):
            keys, sums = _add_up(store, [share for share in shares if share.channel == channel])
            rows = np.searchsorted(examples, keys)
            made = [(vectors, rows) for _, vectors in model.features(channel, sums)]
            del sums
            late.extend(made[1:])
            report_progress()
            yield made.pop(0)
        if query is None:
            yield from late

    def semantic_scores(query: Query) -> Iterator[Array]:
        """TNO 2013, 2.6 D: a held-out score from each channel's concepts."""
        assert plan.model.concepts
        columns = np.array(list(map(list(plan.model.concepts.labels).index, query.concepts)), int)
        least = model.detector.least_examples
        for feature, (scores, rows) in enumerate(late, channels):
            held_out, rng = np.full(len(positive), np.nan), np.random.default_rng([seed, feature])
            folds = deal_folds(videos[rows], positive[rows], model.detector.folds, rng)
            if len(np.unique(videos[rows][positive[rows]])) >= least and not positive[rows].all():
                own, held_out[rows] = weighing.fit(query, scores[:, columns], positive[rows], folds)
                for name, array in (own | {"columns": columns}).items():
                    weights[SEMANTIC.format(feature) + name] = array
            yield held_out

    try:
        others = [] if query is None else [semantic_scores(query)]
        classifiers, held_out = model.detector.fit(features(), positive, videos, seed, *others)
    except InputError as error:
        return Unfit(str(error))
    # These serve when this model is a bank, for events with no examples to measure it on.
    classifiers["odds"] = np.asarray(positive.sum() / (~positive).sum())
    alone = [model.probability(classifiers, c, held_out[:, c]) for c in range(channels)]
    classifiers |= weights | {"detectability": weighing.detectability(np.stack(alone, 1), positive)}
    file = save_classifiers(store, plan.folder, classifiers)
    return Fitted(file, float(model.detector.threshold(classifiers)), held_out, positive)


def _add_up(store: Store, shares: Sequence[Gathered]) -> tuple[Array, Array]:
    """A long clip's sums may come from several shards."""
    keys, sums = np.unique(np.concatenate([share.keys for share in shares])), np.empty(0)
    for share in shares:
        rows = open_parcel(store, share.sums, Array)
        if sums.ndim == 1:
            sums = np.zeros((len(keys), rows.shape[1]), np.float32)
        sums[np.searchsorted(keys, share.keys)] += rows
    return keys, sums
