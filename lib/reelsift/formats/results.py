"""Hits in each layout that other programs read."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from posixpath import splitext
from typing import Protocol

from reelsift.errors import InputError
from reelsift.formats import med_results
from reelsift.formats.edl import edl_lines
from reelsift.formats.records import as_csv, as_json
from reelsift.formats.result_xml import INS, SIN, result_xml
from reelsift.formats.run import DEFAULT_RUN, Run
from reelsift.formats.spreadsheet import TextPath
from reelsift.formats.trec import run_lines
from reelsift.hits import Detection, Hit

LAYOUTS = ("json", "csv", "trec", "trecvid", "edl")
USUAL_FRAME_RATE = 25.0


class Footage(Protocol):
    """What is needed of the store's record of a video."""

    @property
    def has_audio(self) -> bool: ...

    @property
    def frame_rate(self) -> float: ...


def render(
    hits: Sequence[Hit | Detection],
    layout: str,
    videos: Mapping[str, Footage],
    *,
    kind: type[Hit | Detection] = Hit,
    queries: Iterable[str] = (),
    run: Run = DEFAULT_RUN,
    frame_rate: float | None = None,
    trial_index: TextPath | None = None,
) -> str:
    """The text of a file of `hits`, which are in order of rank. `videos` are by path.

    `trecvid` is INS XML for a search, SIN XML for detected shots and MED's table for detected
    clips. `kind` matters only if there are no hits, and `queries` for those that have none.
    """
    kind = type(hits[0]) if hits else kind
    if layout in ("json", "csv"):
        columns = [field.name for field in fields(kind)]
        records = ({name: getattr(hit, name) for name in columns} for hit in hits)
        return (as_json if layout == "json" else as_csv)(records, columns)
    if layout == "trec":
        return _text(run_lines(((h.query, h.shot, h.rank, h.score) for h in hits), run.name))
    if layout == "edl":
        used = {hit.video: videos[hit.video] for hit in hits if hit.video in videos}
        with_sound = {path for path, video in used.items() if video.has_audio}
        return _text(edl_lines(hits, run.name, frame_rate or _commonest_rate(used), with_sound))
    if layout != "trecvid":
        raise InputError(f"no layout is called {layout!r}; use one of {', '.join(LAYOUTS)}")
    if clips := detected_clips(hits):
        return med_results.detection_csv(med_results.trials_of(clips, trial_index), run)
    rankings: dict[str, list[str]] = {query: [] for query in queries}
    for hit in hits:
        rankings.setdefault(hit.query, []).append(hit.shot)
    return result_xml(SIN if kind is Detection else INS, rankings, run)


def detected_clips(hits: Sequence[Hit | Detection]) -> list[Detection]:
    """The hits, if they are of whole clips, which are named after their files; else none."""
    clips = [
        hit
        for hit in hits
        if isinstance(hit, Detection)
        and any(f"/{name}".endswith(f"/{hit.shot}") for name in (hit.video, splitext(hit.video)[0]))
    ]
    return clips if len(clips) == len(hits) else []


def _commonest_rate(videos: Mapping[str, Footage]) -> float:
    rates = Counter(video.frame_rate for video in videos.values())
    return next((rate for rate, _ in rates.most_common() if rate >= 1), USUAL_FRAME_RATE)


def _text(lines: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in lines)
