"""A trained model as drivers and tasks use it: its features, and its classifiers' arrays."""

import io
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from reelsift.arrays import Array, Columns
from reelsift.encoding.pooling import Pooling
from reelsift.errors import InputError
from reelsift.features.embedding import Embedding
from reelsift.presets import Preset
from reelsift.semantics.weighing import event_scores
from reelsift.store.records import File, Part, Trained
from reelsift.store.snapshot import Snapshot
from reelsift.store.store import Store
from reelsift.store.tables import read_row_groups
from reelsift.store.timeline import Timeline

BLOCK = 256  # Rows normalised at a time, which bounds the temporary arrays.
SEMANTIC = "semantic{}."  # begins the names of the arrays that weigh one feature's concepts
WORDS = "words{}"  # the name of a label's own vector


class Model:
    """Its features are each channel's vector, then the concept scores of those a bank shares,
    then how like each embedding is to the label's own words."""

    def __init__(self, store: Store, record: Trained) -> None:
        self._store, self.record = store, record
        self.preset = Preset.parse(record.settings, f"preset {record.preset}")
        assert self.preset.detector
        self.detector = self.preset.detector
        self._bank = Model(store, record.concepts) if record.concepts else None
        banked = record.concepts.stages if record.concepts else ()
        self._banked = [channel for channel, stage in enumerate(record.stages) if stage in banked]
        self.embeddings = {
            number: channel.features
            for number, channel in enumerate(self.preset.channels)
            if isinstance(channel.features, Embedding)
        }

    @classmethod
    def named(cls, store: Store, snapshot: Snapshot, name: str) -> Model:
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
    def feature_count(self) -> int:
        return len(self.preset.channels) + len(self._banked) + len(self.embeddings)

    def feature_names(self, by_kits: bool) -> list[str]:
        names = [
            channel.name or f"channel {n + 1}" for n, channel in enumerate(self.preset.channels)
        ]
        kind = "semantic" if by_kits else "concepts"
        banked = [f"{names[channel]} {kind}" for channel in self._banked]
        return names + banked + [f"{names[channel]} by label" for channel in self.embeddings]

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
        if self._bank and channel in self._banked:
            theirs = self._bank.record.stages.index(self.record.stages[channel])
            feature = len(self.preset.channels) + self._banked.index(channel)
            yield feature, self._bank.probabilities(theirs, vectors)
        if channel in self.embeddings:
            yield self.label_feature(channel), vectors

    def label_feature(self, channel: int) -> int:
        return self.feature_count - len(self.embeddings) + list(self.embeddings).index(channel)

    def apply(self, classifiers: Columns, feature: int, vectors: Array) -> Array:
        """(rows,) raw scores of one feature, by a label's words, a kit's query or a classifier."""
        if (words := classifiers.get(WORDS.format(feature))) is not None:
            return (vectors * words).sum(axis=1)
        prefix = SEMANTIC.format(feature)
        weighed = {
            k.removeprefix(prefix): v for k, v in classifiers.items() if k.startswith(prefix)
        }
        if weighed:
            return event_scores(weighed, vectors[:, weighed["columns"]])
        return self.detector.apply(classifiers, feature, vectors)

    def probabilities(self, channel: int, vectors: Array) -> Array:
        """(rows, labels), from one channel alone; 0 for a label that was not trained on it."""
        columns = [
            self.probability(own, channel, self.detector.apply(own, channel, vectors))
            for own in self.all_classifiers
        ]
        return np.nan_to_num(np.stack(columns, axis=1)).astype(np.float32)

    def probability(self, classifiers: Columns, channel: int, margins: Array) -> Array:
        """From even odds, as TNO's balanced SVMs give it, however many concepts a bank has.

        At its true odds a concept is near 0 in most clips, and a few would make all its z-score.
        """
        raw = np.full((len(margins), self.feature_count), np.nan)
        raw[:, channel] = margins
        chance = self.detector.fuse(classifiers, raw)
        return chance / (chance + (1 - chance) * classifiers["odds"])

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
