"""The options that say how hits are printed, and the printing."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from functools import wraps
from pathlib import Path
from typing import Any

import click

from reelsift.cli.options import Command, format_option
from reelsift.cli.output import write_records, write_text
from reelsift.errors import InputError
from reelsift.formats.run import DEFAULT_RUN, Run
from reelsift.hits import Detection, Hit, timecode
lazy from reelsift.collection import Collection
lazy from reelsift.formats import med_results
lazy from reelsift.formats.results import detected_clips, render

RUN_OPTIONS = (
    click.option("--run-name", "name", default=DEFAULT_RUN.name, help="For trec, trecvid and edl."),
    click.option("--run-description", "description", default="", help="For trecvid."),
    click.option("--priority", type=click.IntRange(1, 8), default=1, help="For trecvid."),
    click.option(
        "--year",
        type=click.IntRange(2011, 2099),
        metavar="YEAR",
        default=DEFAULT_RUN.year,
        show_default=True,
        help="Whose trecvid layout to write.",
    ),
    click.option(
        "--frame-rate",
        type=click.FloatRange(1, 100),
        metavar="FPS",
        help="For edl. Default: that of most of the videos.",
    ),
)
MED_OPTIONS = (
    click.option(
        "--trial-index",
        type=click.Path(exists=True, dir_okay=False),
        help="For trecvid: the MED trials to score.",
    ),
    click.option("--thresholds", metavar="FILE", help="For trecvid: also write MED's thresholds."),
    click.option(
        "--hours",
        type=click.FloatRange(0),
        nargs=4,
        metavar="EAG EMD EBGMD SEARCHMD",
        help="MED's processing times, for --thresholds.",
    ),
)


@dataclass(frozen=True)
class Results:
    layout: str
    top: int
    run: Run = DEFAULT_RUN
    frame_rate: float | None = None
    trial_index: str | None = None
    thresholds: str | None = None
    started: float = field(default_factory=time.monotonic)

    def write(
        self,
        collection: Collection,
        hits: Sequence[Hit | Detection],
        kind: type[Hit | Detection],
        queries: Iterable[str] = (),
    ) -> None:
        if self.layout == "table":
            write_table(hits)
            return
        run = self.run._replace(seconds=time.monotonic() - self.started)
        if self.trial_index or self.thresholds:
            if not (clips := detected_clips(hits)):
                raise InputError("--trial-index and --thresholds need a model that ranks clips")
            events = med_results.trials_of(clips, self.trial_index)
            if self.thresholds:
                Path(self.thresholds).write_text(med_results.threshold_csv(events, run), "utf-8")
            text = med_results.detection_csv(events, run)
        else:
            videos = {video.path: video for video in collection.status().videos}
            options: dict[str, Any] = {"run": run, "frame_rate": self.frame_rate}
            text = render(hits, self.layout, videos, kind=kind, queries=queries, **options)
        write_text(text)


def with_results(command: Command) -> Command:
    """Adds --top, --format and the layouts' options, and passes the command its `results`."""
    detects = command.__name__ == "detect_command"

    @wraps(command)
    def run(collection: Collection, layout: str, top: int | None, **given: Any) -> None:
        about = Run(**{name: given.pop(name) for name in Run._fields if name in given})
        index, thresholds = given.pop("trial_index", None), given.pop("thresholds", None)
        if (index or thresholds) and layout != "trecvid":
            raise InputError("--trial-index and --thresholds go with --format trecvid")
        if thresholds and (Path(thresholds).is_dir() or not Path(thresholds).parent.is_dir()):
            raise InputError(f"--thresholds {thresholds}: name a file in a folder that exists")
        if top is None and detects and layout == "trecvid":
            top = max(2000, len(collection.status().videos))  # SIN's limit, and MED's every clip
        elif top is None:
            top = 20 if layout in ("table", "edl") else 1000
        results = Results(layout, top, about, given.pop("frame_rate"), index, thresholds)
        command(collection, results=results, **given)

    options = (
        click.option(
            "--top",
            type=int,
            help="Hits a query. Default: 20 for table and edl, NIST's for trecvid, else 1000.",
        ),
        format_option("trec", "trecvid", "edl"),
        *RUN_OPTIONS,
        *MED_OPTIONS * detects,
    )
    decorated: Command = run
    for option in reversed(options):
        decorated = option(decorated)
    return decorated


def write_table(hits: Sequence[Hit | Detection]) -> None:
    rows = [asdict(hit) | {"start": timecode(hit.start), "end": timecode(hit.end)} for hit in hits]
    marks = [m for m in ("verified", "detected") if any(row.get(m) is not None for row in rows)]
    write_records(
        rows, ["query", "rank", "score", *marks, "shot", "start", "end", "video"], "table"
    )
