"""The train job's work: gather labelled vectors, and fit each label's classifiers."""

from collections.abc import Iterator, Sequence

import numpy as np
from msgspec import Struct

from reelsift.arrays import Array, sum_runs
from reelsift.errors import InputError
from reelsift.settings import fingerprint
from reelsift.store.records import File, Part, Trained
from reelsift.store.store import Store
from reelsift.store.timeline import TIME_BITS, Timeline
from reelsift.workflows.children import report_progress
from reelsift.workflows.models import Model, read_sums, save_classifiers
from reelsift.workflows.parcels import Parcel, open_parcel


class TrainPlan(Struct, frozen=True):
    model: Trained  # with no labels yet
    folder: str
    timeline: Timeline  # of the labelled videos
    positives: dict[str, Array]  # for each label, which of those show it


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

    def features() -> Iterator[tuple[Array, Array]]:
        """One at a time, since each may take a large share of the task's memory."""
        for channel in range(len(plan.model.stages)):
            keys, sums = _add_up(store, [share for share in shares if share.channel == channel])
            rows = np.searchsorted(examples, keys)
            made = [(vectors, rows) for _, vectors in model.features(channel, sums)]
            del sums
            late.extend(made[1:])
            report_progress()
            yield made.pop(0)
        yield from late

    positive = plan.positives[label][videos]
    try:
        seed = int(fingerprint(label), 16) % 2**32
        classifiers, held_out = model.detector.fit(features(), positive, videos, seed)
    except InputError as error:
        return Unfit(str(error))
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
