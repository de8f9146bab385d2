"""The hits that `search` and `detect` printed as JSON or CSV, read back to be scored."""

import json
import logging
import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from reelsift.errors import InputError
from reelsift.evaluation.detection import Trials
from reelsift.formats.labels import Labels, is_uri, label_key
from reelsift.formats.spreadsheet import (
    Row,
    TextPath,
    first_lines,
    from_cell,
    has_columns,
    read_lines,
    read_rows,
)

log = logging.getLogger(__name__)

HIT_COLUMNS = dict.fromkeys(("query", "score", "video"), ())


class Verdict(NamedTuple):
    score: float
    detected: bool | None


def is_hits(run: TextPath) -> bool:
    return _is_json(run) or has_columns(run, HIT_COLUMNS)


def read_hits(path: TextPath) -> dict[str, dict[str, Verdict]]:
    """By query and video, the best of a video's hits."""
    best: dict[str, dict[str, Verdict]] = defaultdict(dict)
    resolve = cache(_resolve)
    for row in _rows(path, HIT_COLUMNS):
        videos, video = best[label_key(from_cell(row.cells["query"]))], resolve(row.cells["video"])
        detected = row.flag("detected") if row.cells.get("detected") else None
        if video not in videos or row.number("score") > videos[video].score:
            videos[video] = Verdict(row.number("score"), detected)
    return dict(best)


def read_rankings(path: TextPath) -> dict[str, list[str]]:
    """Each query's shots, best first."""
    ranks: dict[str, dict[str, float]] = defaultdict(dict)
    for row in _rows(path, dict.fromkeys(("query", "rank", "shot"), ())):
        query, shot = (from_cell(row.cells[name]) for name in ("query", "shot"))
        if shot in ranks[query]:
            raise InputError(f"{row.place}: {shot} is listed twice for {query}")
        ranks[query][shot] = row.number("rank")
    return {query: sorted(own, key=own.__getitem__) for query, own in ranks.items()}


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
    return "".join(first_lines(path)[:1]).lstrip().startswith("{")


def _rows(path: TextPath, columns: Mapping[str, Sequence[str]]) -> Iterator[Row]:
    return _json_rows(path, columns) if _is_json(path) else read_rows(path, columns, ["detected"])


def _json_rows(path: TextPath, columns: Collection[str]) -> Iterator[Row]:
    for number, line in enumerate(read_lines(path), 1):
        if line.strip():
            place = f"{path}, line {number}"
            try:
                hit = json.loads(line)
                cells = {name: str(hit[name]) for name in columns}
            except (ValueError, KeyError, TypeError, RecursionError) as error:
                raise InputError(
                    f"{place}: expected a JSON object with {', '.join(columns)}"
                ) from error
            if hit.get("detected") is not None:
                cells["detected"] = str(hit["detected"])
            yield Row(place, ",", cells)


def _resolve(location: str) -> str:
    return location if is_uri(location) else os.path.realpath(location)
