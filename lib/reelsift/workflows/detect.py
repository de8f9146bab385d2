"""Ranking a snapshot's videos with a trained model."""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from reelsift.arrays import Array, Columns
from reelsift.encoding.pooling import SEGMENT
from reelsift.errors import InputError
from reelsift.hits import Detection
from reelsift.semantics.query import Query
from reelsift.store.snapshot import Snapshot
from reelsift.workflows.batches import part_batches
from reelsift.workflows.filters import Admits
from reelsift.workflows.launch import Launcher
from reelsift.workflows.models import Model
from reelsift.workflows.places import Places, searched_parts
from reelsift.workflows.scoring import ScorePlan


def detect(
    launcher: Launcher,
    snapshot: Snapshot,
    name: str,
    preset: str | None,
    top: int,
    admits: Admits = None,
    queries: dict[str, Query] | None = None,
) -> list[Detection]:
    """For each of the model's labels or, if they are concepts of `queries`, for each of those."""
    model = Model.named(launcher.store, snapshot, name)
    record, places = model.record, Places(snapshot.searchable)
    if preset and preset != record.preset:
        raise InputError(
            f"model {name} was trained on another codebook, that of {record.preset}; "
            f"leave out --preset, or train with --preset {preset}"
        )
    if queries:
        asked = {concept for query in queries.values() for concept in query.concepts}
        record = replace(record, labels={label: record.labels[label] for label in sorted(asked)})
    # A query's z-scores are over all videos, so that a filter changes no score.
    scored = {video.id for video in filter(None if queries else admits, snapshot.searchable)}
    shards = [
        narrowed
        for own in searched_parts(snapshot, record.stages, record.preset).values()
        for shard in own
        if (narrowed := shard.only(scored)).videos
    ]
    if not shards:
        return []
    plan = ScorePlan(record, places.timeline, top, admitted(snapshot, admits), queries or {})
    rankings = dict(launcher.run("score", plan, part_batches(shards, launcher), len(plan.labels)))
    return [
        hit
        for label in plan.labels
        for hit in detections(label, rankings[label], places, model.ranks_shots)
    ]


def admitted(snapshot: Snapshot, admits: Admits) -> Array:
    return np.array([admits is None or admits(video) for video in snapshot.searchable], bool)


def detections(
    label: str, ranking: Columns, places: Places, are_shots: bool
) -> Iterator[Detection]:
    rows = zip(
        places.at(ranking["key"]),
        ranking["score"].tolist(),
        ranking["detected"].tolist(),
        strict=True,
    )
    for rank, (place, score, detected) in enumerate(rows, 1):
        if not are_shots:
            end = min(place.time + SEGMENT, place.video.duration or 0)
            place = place._replace(
                shot=places.names[place.video.path],
                start=place.time,
                end=end,
                time=(place.time + end) / 2,
            )
        yield Detection(
            label,
            rank,
            score,
            place.video.path,
            place.shot,
            place.start,
            place.end,
            place.time,
            detected,
        )
