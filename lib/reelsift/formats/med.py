"""Event detections with their truth, from NIST's MED tables."""

import logging
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from reelsift.errors import InputError
from reelsift.evaluation.detection import Trials
from reelsift.formats.spreadsheet import Row, TextPath, from_cell, has_columns, read_rows

log = logging.getLogger(__name__)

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
        if rows.setdefault(from_cell(row.cells[key]), row) is not row:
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
