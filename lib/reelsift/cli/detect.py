import logging
from typing import TYPE_CHECKING

import click

from reelsift.cli.options import format_option, report_option, top_for, top_option, with_collection
from reelsift.cli.output import write_hits
from reelsift.hits import Detection

if TYPE_CHECKING:
    from reelsift.collection import Collection

log = logging.getLogger(__name__)


@click.command()
@with_collection
@click.option("--model", required=True, metavar="NAME", help="One that `train` made.")
@click.option("--preset", metavar="NAME", help="Refuse a model of any other preset.")
@top_option
@format_option("trec")
@report_option
def detect(
    collection: "Collection",
    model: str,
    preset: str | None,
    top: int | None,
    layout: str,
    report: str | None,
) -> None:
    """Rank the store's videos for each of a model's events or concepts."""
    hits = collection.detect(model, preset=preset, top=top_for(layout, top))
    write_hits(hits, Detection, layout)
    if report:
        collection.report(report, hits)
        log.info("Report: %s", report)
