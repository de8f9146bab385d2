"""Event detections with their truth: NIST's MED tables, or `reelsift detect` and labels."""

import json
import logging
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from reelsift.errors import InputError
from reelsift.evaluation.detection import Trials
from reelsift.formats.labels import Labels, is_uri, label_key
from reelsift.formats.spreadsheet import Row, TextPath, from_cell, has_columns, read_rows, read_text

log = logging.getLogger(__name__)

HIT_COLUMNS = dict.fromkeys(("query", "score", "video"), ())
POOLED = "pooled"  # the event of trials whose names do not give one


def is_med(run: TextPath) -> bool:
    return has_columns(run, {"TrialID": ()})


def read_med(
    detections: TextPath,
    reference: TextPath,
    thresholds: TextPath | None = None,
    trial_index: TextPath | None = None,
) -> dict[str, Trials]:
    """Each event's trials. Like NIST's scorer, this goes by Rank where there is one."""
    found = _by_key(detections, "TrialID", optional=("Score", "Rank"))
    index = _by_key(trial_index, "TrialID", "EventID") if trial_index else None
    limits = (
        _by_key(thresholds, "EventID", optional=("DetectionThreshold", "RankThreshold"))
        if thresholds
        else None
    )
    truth = _by_key(reference, "TrialID", "Targ")
    members: dict[str, list[str]] = defaultdict(list)
    for trial in index or truth:
        for path, table in ((detections, found), (reference, truth)):
            if trial not in table:
                raise InputError(f"{path}: trial {trial} is missing; every trial needs a row")
        members[index[trial].cells["EventID"] if index else _event_of(trial)].append(trial)
    if POOLED in members and not index:
        log.warning("The TrialIDs name no events, so they are pooled; pass --trial-index.")

    events = {}
    for event, trials in members.items():
        if limits and event not in limits:
            raise InputError(f"{thresholds}: event {event} has no threshold; add a row for it")
        rows = [found[trial] for trial in trials]
        events[event] = Trials(
            np.array([_merit(row) for row in rows]),
            np.array([truth[trial].flag("Targ") for trial in trials]),
            np.array([_passes(row, limits[event]) for row in rows]) if limits else None,
        )
    return events


def _by_key(path: TextPath, key: str, *others: str, optional: Sequence[str] = ()) -> dict[str, Row]:
    rows: dict[str, Row] = {}
    for row in read_rows(path, dict.fromkeys((key, *others), ()), optional):
        if optional and row.cells.keys().isdisjoint(optional):
            raise InputError(f"{path}: the table needs a column {' or '.join(optional)}")
        if rows.setdefault(row.cells[key], row) is not row:
            raise InputError(f"{row.place}: {key} {row.cells[key]} is listed twice; remove one")
    if not rows:
        raise InputError(f"{path}: the table has no rows")
    return rows


def _event_of(trial: str) -> str:
    """NIST names a trial ClipID.EventID."""
    return trial.rpartition(".")[2] if "." in trial else POOLED


def _merit(row: Row) -> float:
    return -row.number("Rank") if "Rank" in row.cells else row.number("Score")


def _passes(row: Row, limit: Row) -> bool:
    """The comparison is strict in NIST's scorer, though its primer says otherwise."""
    if "Rank" in row.cells and "RankThreshold" in limit.cells:
        return row.number("Rank") < limit.number("RankThreshold")
    if "Score" in row.cells and "DetectionThreshold" in limit.cells:
        return row.number("Score") > limit.number("DetectionThreshold")
    raise InputError(
        f"{limit.place}: a Score needs a DetectionThreshold, and a Rank a RankThreshold"
    )


class Verdict(NamedTuple):
    score: float
    detected: bool | None


def is_hits(run: TextPath) -> bool:
    return _is_json(run) or has_columns(run, HIT_COLUMNS)


def read_hits(path: TextPath) -> dict[str, dict[str, Verdict]]:
    """By query and video, the best of a video's hits."""
    best: dict[str, dict[str, Verdict]] = defaultdict(dict)
    resolve = cache(_resolve)
    for row in _json_rows(path) if _is_json(path) else read_rows(path, HIT_COLUMNS, ["detected"]):
        videos, video = best[label_key(from_cell(row.cells["query"]))], resolve(row.cells["video"])
        detected = row.flag("detected") if row.cells.get("detected") else None
        if video not in videos or row.number("score") > videos[video].score:
            videos[video] = Verdict(row.number("score"), detected)
    return dict(best)


def judge_hits(hits: Mapping[str, Mapping[str, Verdict]], labels: Labels) -> dict[str, Trials]:
    """Each label's trials, which are the labelled clips. Those without a hit share last place."""
    clips = [_resolve(clip) for clip in labels.files]
    if not any(clip in videos for videos in hits.values() for clip in clips):
        raise InputError(f"no hit is on a labelled clip, such as {clips[0]}; check the paths")
    decides = any(hit.detected is not None for own in hits.values() for hit in own.values())
    events = {}
    for label in set().union(*labels.files.values()):
        videos = hits.get(label_key(label), {})
        last = Verdict(min((hit.score for hit in videos.values()), default=0) - 1, False)
        scores, detected = zip(*(videos.get(clip, last) for clip in clips), strict=True)
        positive = np.array([label in own for own in labels.files.values()])
        events[label] = Trials(
            np.array(scores), positive, np.array(detected, bool) if decides else None
        )
    if unseen := sum(any(clip not in videos for videos in hits.values()) for clip in clips):
        log.warning("%d labelled clips lack a hit for some event, and rank last there.", unseen)
    return events


def _is_json(path: TextPath) -> bool:
    return read_text(path).lstrip().startswith("{")


def _json_rows(path: TextPath) -> Iterator[Row]:
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if line.strip():
            place = f"{path}, line {number}"
            try:
                hit = json.loads(line)
                cells = {name: str(hit[name]) for name in HIT_COLUMNS}
            except (ValueError, KeyError, TypeError) as error:
                raise InputError(
                    f"{place}: expected a JSON object with {', '.join(HIT_COLUMNS)}"
                ) from error
            if hit.get("detected") is not None:
                cells["detected"] = str(hit["detected"])
            yield Row(place, ",", cells)


def _resolve(location: str) -> str:
    return location if is_uri(location) else os.path.realpath(location)
