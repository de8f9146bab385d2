"""A trained model as drivers and tasks use it: its features, and its classifiers' arrays."""

import io
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from reelsift.arrays import Array, Columns
from reelsift.encoding.pooling import Pooling
from reelsift.errors import InputError
from reelsift.presets import Preset
from reelsift.store.records import File, Part, Trained
from reelsift.store.snapshot import Snapshot
from reelsift.store.store import Store
from reelsift.store.tables import read_row_groups
from reelsift.store.timeline import Timeline

BLOCK = 256  # Rows normalised at a time, which bounds the temporary arrays.


class Model:
    """Its features are each channel's vector, then, with a bank, each one's concept scores."""

    def __init__(self, store: Store, record: Trained) -> None:
        self._store, self.record = store, record
        self.preset = Preset.parse(record.settings, f"preset {record.preset}")
        assert self.preset.detector
        self.detector = self.preset.detector
        self._bank = Model(store, record.concepts) if record.concepts else None

    @classmethod
    def named(cls, store: Store, snapshot: Snapshot, name: str) -> "Model":
        """A stored model whose vocabularies are still the store's."""
        if name not in snapshot.models:
            known = ", ".join(sorted(snapshot.models)) or "none"
            raise InputError(
                f"the store has no model {name!r} (it has {known}); run `reelsift train`"
            )
        model = cls(store, snapshot.models[name])
        current = Preset.parse(
            snapshot.presets[model.record.preset], f"preset {model.record.preset}"
        )
        if [channel.searched_stage(snapshot.vocabularies) for channel in current.channels] != list(
            model.record.stages
        ):
            raise InputError(
                f"model {name} was trained on another codebook than the store's "
                f"{model.record.preset} now has; train it again"
            )
        return model

    @property
    def feature_names(self) -> list[str]:
        names = [
            channel.name or f"channel {n + 1}" for n, channel in enumerate(self.preset.channels)
        ]
        return names + [f"{name} concepts" for name in names if self._bank]

    @property
    def ranks_shots(self) -> bool:
        return bool(self._pooling(0).keyframes)

    def classifiers(self, label: str) -> Columns:
        content = io.BytesIO(self._store.read_checked(self.record.labels[label]))
        with np.load(content, allow_pickle=False) as arrays:
            return dict(arrays)

    @cached_property
    def all_classifiers(self) -> list[Columns]:
        return list(map(self.classifiers, self.record.labels))

    def vectors(self, channel: int, sums: Array) -> Array:
        pooling, words = self._pooling(channel), self.record.words[channel]
        first = pooling.normalise(sums[:1], words)
        vectors = np.empty((len(sums), first.shape[1]), np.float32)
        for at in range(0, len(sums), BLOCK):
            vectors[at : at + BLOCK] = pooling.normalise(sums[at : at + BLOCK], words)
        return vectors

    def features(self, channel: int, sums: Array) -> Iterator[tuple[int, Array]]:
        """The number and vectors of each feature that comes from a channel's sums."""
        vectors = self.vectors(channel, sums)
        yield channel, vectors
        if self._bank:
            yield len(self.preset.channels) + channel, self._bank.probabilities(channel, vectors)

    def probabilities(self, channel: int, vectors: Array) -> Array:
        """(rows, labels), from one channel alone; 0 for a label that was not trained on it."""
        raw, columns = np.full((len(vectors), len(self.feature_names)), np.nan), []
        for classifiers in self.all_classifiers:
            raw[:, channel] = self.detector.apply(classifiers, channel, vectors)
            columns.append(self.detector.fuse(classifiers, raw))
        return np.nan_to_num(np.stack(columns, axis=1)).astype(np.float32)

    def _pooling(self, channel: int) -> Pooling:
        index = self.preset.channels[channel].index
        assert index
        assert isinstance(index.encoding, Pooling)
        return index.encoding


def read_sums(store: Store, timeline: Timeline, shard: Part) -> Iterator[tuple[Array, Array]]:
    """The keys and sums of a shard's live rows. A row of zeros is a feature that is missing."""
    for table in read_row_groups(store, shard.file, videos=shard.videos):
        rows = timeline.place(table.take(np.asarray(table.rows["sums"].any(axis=1)))).rows
        yield rows["key"], rows["sums"]


def save_classifiers(store: Store, folder: str, classifiers: Columns) -> File:
    content = io.BytesIO()
    np.savez(content, allow_pickle=False, **classifiers)
    return store.add(folder, ".npz", content)
