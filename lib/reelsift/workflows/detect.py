"""Ranking a snapshot's videos with a trained model."""

from collections.abc import Callable, Iterator

from reelsift.arrays import Columns
from reelsift.encoding.pooling import SEGMENT
from reelsift.errors import InputError
from reelsift.hits import Detection
from reelsift.store.records import Video
from reelsift.store.snapshot import Snapshot
from reelsift.workflows.batches import part_batches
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
    admits: Callable[[Video], bool] | None = None,
) -> list[Detection]:
    model = Model.named(launcher.store, snapshot, name)
    record, places = model.record, Places(snapshot.searchable)
    if preset and preset != record.preset:
        raise InputError(
            f"model {name} was trained on another codebook, that of {record.preset}; "
            f"leave out --preset, or train with --preset {preset}"
        )
    admitted = {video.id for video in filter(admits, snapshot.searchable)}
    shards = [
        narrowed
        for own in searched_parts(snapshot, record.stages, record.preset).values()
        for shard in own
        if (narrowed := shard.only(admitted)).videos
    ]
    if not shards:
        return []
    plan = ScorePlan(record, places.timeline, top)
    rankings = dict(launcher.run("score", plan, part_batches(shards, launcher), len(record.labels)))
    return [
        hit
        for label in record.labels
        for hit in _hits(label, rankings[label], places, model.ranks_shots)
    ]


def _hits(label: str, ranking: Columns, places: Places, are_shots: bool) -> Iterator[Detection]:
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
