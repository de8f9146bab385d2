"""The two tables of a MED submission: a score for every trial, and each event's threshold."""

import csv
import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from reelsift.errors import InputError
from reelsift.formats.labels import label_key
from reelsift.formats.med_corpus import Clips, clip_id, event_names
from reelsift.formats.records import Record, as_csv
from reelsift.formats.run import Run
from reelsift.formats.spreadsheet import TextPath, read_rows
from reelsift.hits import Detection

log = logging.getLogger(__name__)

HOURS = ("EAGTPT", "EMDTPT", "EBGMDTPT", "SEARCHMDTPT")


class Trial(NamedTuple):
    name: str
    score: float
    detected: bool


Events = dict[str, list[Trial]]  # by EventID, best first


def trials_of(hits: Sequence[Detection], trial_index: TextPath | None = None) -> Events:
    """The trials that the index lists, or without one a trial for each hit."""
    events: Events = defaultdict(list)
    for event, trial in _indexed(hits, trial_index) if trial_index else map(_named, hits):
        events[event].append(trial)
    return {event: sorted(own, key=lambda trial: -trial.score) for event, own in events.items()}


def detection_csv(events: Events, run: Run) -> str:
    rows = (
        {"TrialID": trial.name, "Score": trial.score, "Rank": rank}
        for trials in events.values()
        for rank, trial in enumerate(trials, 1)
    )
    return _quoted(rows, ["TrialID", "Score", *["Rank"] * (run.year >= 2014)])


def threshold_csv(events: Events, run: Run) -> str:
    """A threshold is that of the best trial not detected, since NIST's scorer compares strictly."""
    columns = ["EventID", "DetectionThreshold", *["RankThreshold"] * (run.year >= 2014)]
    columns += ["DetectionTPT", *HOURS * (run.year >= 2013)]
    if run.year >= 2013 and not run.hours:
        log.warning("%s are left empty; give --hours before you submit.", ", ".join(HOURS))
    rows = (
        {
            "EventID": event,
            "DetectionThreshold": max((t.score for t in trials if not t.detected), default=0),
            "RankThreshold": sum(trial.detected for trial in trials) + 1,
            "DetectionTPT": f"{run.seconds / 3600 / len(events):.6f}",
        }
        | dict(zip(HOURS, run.hours or [None] * len(HOURS), strict=True))
        for event, trials in events.items()
    )
    return _quoted(rows, columns)


def _named(hit: Detection) -> tuple[str, Trial]:
    return hit.query, Trial(f"{clip_id(hit.shot)}.{hit.query}", hit.score, hit.detected)


def _indexed(hits: Sequence[Detection], path: TextPath) -> list[tuple[str, Trial]]:
    columns = ("TrialID", "ClipID", "EventID")
    index = [tuple(row.cells.values()) for row in read_rows(path, dict.fromkeys(columns, ()))]
    clips = Clips(path, {hit.video for hit in hits})
    videos = {clip: clips.find(clip) or "" for clip in {clip for _, clip, _ in index}}
    if not any(videos.values()):
        raise InputError(
            f"{path} names none of the ranked clips; "
            "call the videos HVC<ClipID>, or put the ClipMD table beside the index"
        )
    found: dict[str, dict[str, Detection]] = defaultdict(dict)
    for hit in hits:
        found[label_key(hit.query)][hit.video] = hit
    names, events = event_names(path), {event for *_, event in index}
    by_event = {
        event: found.get(label_key(event)) or found.get(label_key(names.get(event, "")), {})
        for event in events
    }
    if unknown := sorted(event for event in events if not by_event[event]):
        raise InputError(
            f"{path}: nothing was ranked for event {unknown[0]!r}; "
            "use EventIDs as labels, or put the EventDB table beside the index"
        )
    trials, missed = [], set()
    for name, clip, event in index:
        if own := by_event[event].get(videos[clip]):
            trials.append((event, Trial(name, own.score, own.detected)))
        else:
            trials.append((event, Trial(name, 0.0, False)))
            missed.add(clip)
    if missed:
        log.warning("%d clips, such as %s, were not ranked and score 0.", len(missed), min(missed))
    return trials


def _quoted(rows: Iterable[Record], columns: Sequence[str]) -> str:
    return as_csv(rows, columns, quoting=csv.QUOTE_ALL, lineterminator="\n")
