"""Training a model: check the labels, ingest what is missing, and run the train job."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from reelsift.arrays import Array, Columns
from reelsift.errors import InputError
from reelsift.evaluation.detection import figures
from reelsift.formats.labels import Labels
from reelsift.presets import Preset
from reelsift.semantics.query import Query
from reelsift.store.filesystem import Entry, canonical, filesystem_for
from reelsift.store.records import Change, Trained
from reelsift.store.timeline import Timeline
from reelsift.workflows.batches import part_batches
from reelsift.workflows.draft import Draft
from reelsift.workflows.fitting import Fitted, TrainPlan, Unfit
from reelsift.workflows.ingest import Ingested, ingest, pending
from reelsift.workflows.launch import Launcher
from reelsift.workflows.models import WORDS, Model
from reelsift.workflows.vocabularies import load_tree
lazy from reelsift.workflows.training_report import write_training_report

FUSED = "fused"


@dataclass(frozen=True)
class Training:
    model: str
    ingested: Ingested  # the labelled files that had to be read
    features: list[str]
    thresholds: dict[str, float]
    held_out: dict[str, tuple[Array, Array]]  # by label: scores (n, features + 1), and the truth

    def figures(self) -> list[dict[str, object]]:
        """Cross-validated measures, for each label and each feature that it was trained on."""
        return [
            {"label": label, "feature": feature, "examples": int(positive[scored].sum())}
            | figures(column, positive)
            | {"threshold": self.thresholds[label] if feature == FUSED else None}
            for label, (scores, positive) in self.held_out.items()
            for feature, column in zip([*self.features, FUSED], scores.T, strict=True)
            if (scored := ~np.isnan(column)).any()
        ]

    def report(self, path: str) -> None:
        """Write one HTML file with DET and precision-recall curves, and a heat map."""
        write_training_report(path, self.model, self.features, self.held_out)


def train(
    launcher: Launcher,
    name: str,
    labels: Labels,
    preset_name: str,
    preset: Preset,
    bank: str | None,
    ask: Callable[[list[str], Iterable[str]], dict[str, Query]] | None = None,
) -> Training:
    """`ask` gives a query for each of some labels, of the concepts of the `bank`."""
    if not preset.detector:
        raise InputError(f"{preset_name} is a preset for `search`; train with one such as events")
    files = _distinct_files(labels)
    least = max(preset.detector.least_examples, preset.least_in_folder * labels.from_folder)
    _check_counts(files, least)
    entries = list(map(_find, files))
    draft, names = Draft(launcher, {preset_name: preset}), sorted(set[str]().union(*files.values()))
    concepts = _concept_bank(draft, bank, preset) if bank else None
    queries = ask(names, concepts.labels) if ask and concepts else {}
    settings = replace(preset, detector=replace(preset.detector, least_examples=least)).as_stored()
    fitted: dict[str, Fitted] = {}

    def fit() -> None:
        snapshot = draft.snapshot
        videos = [video for video in snapshot.usable if video.path in files]
        _check_counts({video.path: files[video.path] for video in videos}, least, names)
        stages = tuple(each.searched_stage(snapshot.vocabularies) for each in preset.channels)
        trees = tuple(snapshot.vocabularies[each.codebook_stage].file for each in preset.channels)
        words = tuple(len(load_tree(launcher.store, tree)) for tree in trees)
        record = Trained(preset_name, settings, stages, trees, words, {}, concepts)
        positives = {label: np.array([label in files[v.path] for v in videos]) for label in names}
        vectors = _label_vectors(Model(launcher.store, record), names)
        plan = TrainPlan(record, draft.folder, Timeline.of(videos), positives, queries, vectors)
        shards = [shard for stage in set(stages) for shard in snapshot.parts(stage, videos)]
        results = dict(launcher.run("train", plan, part_batches(shards, launcher), len(names)))
        for label in names:
            if isinstance(results[label], Unfit):
                raise InputError(f"{label}: {results[label].reason}")
            fitted[label] = results[label]
        classifiers = {label: each.classifiers for label, each in fitted.items()}
        draft.apply(Change(models={name: replace(record, labels=classifiers)}))

    ingested = ingest(draft, pending(draft, entries, as_examples=labels.from_folder), then=fit)
    return Training(
        name,
        ingested,
        Model(launcher.store, draft.snapshot.models[name]).feature_names(bool(queries)),
        {label: each.threshold for label, each in fitted.items()},
        {label: (each.held_out, each.positive) for label, each in fitted.items()},
    )


def _label_vectors(model: Model, labels: list[str]) -> dict[str, Columns]:
    """A label that means nothing, such as E021, separates nothing, and gets next to no weight."""
    texts, vectors = (
        [label.replace("_", " ") for label in labels],
        defaultdict[str, Columns](dict),
    )
    for channel, embedding in model.embeddings.items():
        for label, vector in zip(labels, embedding.describe_texts(texts), strict=True):
            vectors[label][WORDS.format(model.label_feature(channel))] = vector
    return dict(vectors)


def _distinct_files(labels: Labels) -> dict[str, set[str]]:
    """A file linked from two labels' folders shows both, and so counts against neither."""
    files: dict[str, set[str]] = {}
    firsts: dict[str, str] = {}
    for location, own in labels.files.items():
        path = canonical(location)
        first = firsts.setdefault(os.path.realpath(path) if labels.from_folder else path, path)
        files.setdefault(first, set()).update(own)
    return files


def _check_counts(
    files: Mapping[str, set[str]], least: int, names: list[str] | None = None
) -> None:
    counts = Counter(label for own in files.values() for label in own)
    if not (names := names or sorted(counts)):
        raise InputError("no clip has a label; give each event some examples")
    for label in names:
        if counts[label] < least:
            raise InputError(
                f"{label} has {counts[label]} usable examples and needs {least}; add more"
            )
        if (others := len(files) - counts[label]) < least:
            raise InputError(
                f"{label} has {others} counter-examples and needs {least}; add background clips"
            )


def _find(location: str) -> Entry:
    entry = filesystem_for(location).stat(location)
    if not entry or entry.is_folder:
        raise InputError(f"{location} has a label but is not there; correct or remove its row")
    return entry


def _concept_bank(draft: Draft, name: str, preset: Preset) -> Trained:
    bank = Model.named(draft.store, draft.snapshot, name).record
    stages = {channel.searched_stage(draft.snapshot.vocabularies) for channel in preset.channels}
    if bank.concepts:
        raise InputError(f"the model {name} has a concept bank itself; name that bank instead")
    if not stages.issuperset(bank.stages):
        raise InputError(
            f"the concept bank {name} was trained on another codebook, that of {bank.preset}; "
            f"give --preset {bank.preset}"
        )
    return bank
