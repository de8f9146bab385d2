"""The options that say how hits are printed, and the printing."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

from reelsift.cli.options import Command, format_option
from reelsift.cli.output import write_records
from reelsift.hits import Detection, Hit, timecode

if TYPE_CHECKING:
    from reelsift.collection import Collection


@dataclass(frozen=True)
class Results:
    layout: str
    top: int

    def write(
        self, collection: "Collection", hits: Sequence[Hit | Detection], kind: type[Hit | Detection]
    ) -> None:
        write_hits(hits, kind, self.layout)


def with_results(command: Command) -> Command:
    """Adds --top and --format, and passes the command its `results`."""

    @click.option("--top", type=int, help="Hits a query. Default: 20 in a table, else 1000.")
    @format_option("trec")
    @wraps(command)
    def run(*arguments: Any, layout: str, top: int | None, **given: Any) -> None:
        top = top if top is not None else 20 if layout == "table" else 1000
        command(*arguments, results=Results(layout, top), **given)

    return run


def write_hits(hits: Sequence[Hit | Detection], kind: type[Hit | Detection], layout: str) -> None:
    if layout == "trec":
        from reelsift.formats.trec import run_lines

        for line in run_lines(((h.query, h.shot, h.rank, h.score) for h in hits), "reelsift"):
            print(line)
        return
    columns = [field.name for field in fields(kind)]
    records = [{name: getattr(hit, name) for name in columns} for hit in hits]
    if layout == "table":
        marks = [m for m in ("verified", "detected") if any(r.get(m) is not None for r in records)]
        columns = ["query", "rank", "score", *marks, "shot", "start", "end", "video"]
        records = [r | {"start": timecode(r["start"]), "end": timecode(r["end"])} for r in records]
    write_records(records, columns, layout)
