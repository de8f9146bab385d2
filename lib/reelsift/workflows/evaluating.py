"""Scoring a run against its truth, whichever kinds of files they are."""

import logging
import os
from collections.abc import Sequence, Set
from typing import NamedTuple

from reelsift.errors import InputError
from reelsift.evaluation.detection import Trials, has_both_classes, measure_trials
from reelsift.evaluation.inferred import LIMIT, inferred_average_precision
from reelsift.evaluation.ranking import CUTOFFS, measure
from reelsift.formats import med, saved_hits, trec
from reelsift.formats.labels import label_key, read_labels
from reelsift.formats.markup import is_xml
from reelsift.formats.result_xml import read_result_xml
from reelsift.formats.spreadsheet import TextPath, opened

log = logging.getLogger(__name__)


class Evaluation(NamedTuple):
    subject: str  # "topic" or "event"
    measures: dict[str, dict[str, float]]  # by topic or event, then by name


def evaluate_files(
    run: TextPath,
    truth: TextPath,
    *,
    cutoffs: Sequence[int] = (),
    complete: bool = False,
    limit: int | None = None,
    thresholds: TextPath | None = None,
    trial_index: TextPath | None = None,
) -> Evaluation:
    run = opened(run)
    if med.is_med(run):
        return _of_events(med.read_med(run, truth, thresholds, trial_index))
    if thresholds or trial_index:
        raise InputError(
            f"{run} has no TrialID column, so --thresholds and --trial-index do not apply"
        )
    if os.path.isdir(truth) and saved_hits.is_hits(run):
        return _of_hits(run, truth, complete)
    truth = opened(truth)
    if is_xml(run):
        task, found = read_result_xml(run)
        limit = limit or task.most
    elif not saved_hits.is_hits(run):
        found = trec.read_run(run)
    elif trec.is_qrels(truth):
        found = saved_hits.read_rankings(run)
    else:
        return _of_hits(run, truth, complete)
    spelt = {trec.as_word(topic): list(map(trec.as_word, own)) for topic, own in found.items()}
    return _of_rankings(spelt, run, truth, cutoffs or CUTOFFS, complete, limit)


def _of_rankings(
    found: dict[str, list[str]],
    run: TextPath,
    qrels: TextPath,
    cutoffs: Sequence[int],
    complete: bool,
    limit: int | None,
) -> Evaluation:
    def rankings(judged: Set[str]) -> dict[str, list[str]]:
        own = _as_judged(found, judged)
        topics = _to_score(own.keys(), judged, complete, f"{run} and {qrels}", "topic")
        return {topic: own.get(topic, [])[:limit] for topic in topics}

    if not trec.is_sampled(qrels):
        relevant = trec.read_qrels(qrels)
        return Evaluation("topic", measure(rankings(relevant.keys()), relevant, cutoffs))
    if not limit and max(map(len, found.values()), default=0) > LIMIT:
        log.warning(
            "Only %d results a topic count; for semantic indexing pass --limit 2000.", LIMIT
        )
    pools = trec.read_sampled_qrels(qrels)
    measures = {
        topic: {"infAP": inferred_average_precision(ranking, pools[topic], limit or LIMIT)}
        for topic, ranking in rankings(pools.keys()).items()
    }
    return Evaluation("topic", measures)


def _as_judged(found: dict[str, list[str]], judged: Set[str]) -> dict[str, list[str]]:
    """NIST's qrels call concept 3 of semantic indexing 1003."""
    if not judged.isdisjoint(found):
        return found
    return {f"1{topic:0>3}" if topic.isdecimal() else topic: own for topic, own in found.items()}


def _of_hits(run: TextPath, labels: TextPath, complete: bool) -> Evaluation:
    hits = saved_hits.read_hits(run)
    events = saved_hits.judge_hits(hits, read_labels(labels))
    names = {label_key(event): event for event in events}
    keys = _to_score(hits.keys(), names.keys(), complete, f"{run} and {labels}", "event")
    return _of_events({names[key]: events[names[key]] for key in keys})


def _of_events(events: dict[str, Trials]) -> Evaluation:
    measures = {
        event: measure_trials(trials)
        for event, trials in sorted(events.items())
        if has_both_classes(trials.scores, trials.positive)
    }
    if not measures:
        raise InputError("no event has both positive and negative clips; check the truth")
    _warn(events.keys() - measures.keys(), "Without both positive and negative clips")
    return Evaluation("event", measures)


def _to_score(
    found: Set[str], judged: Set[str], complete: bool, files: str, subject: str
) -> list[str]:
    if found.isdisjoint(judged):
        raise InputError(f"{files} have no {subject} in common; check the {subject}s' names")
    chosen = judged if complete else found & judged
    _warn(judged - chosen, "Judged but not in the run")
    _warn(found - chosen, "In the run but not judged")
    return sorted(chosen)


def _warn(names: Set[str], reason: str) -> None:
    if names:
        log.warning("%s, so left out: %s.", reason, ", ".join(sorted(names)))
