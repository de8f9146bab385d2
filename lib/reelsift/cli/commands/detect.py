import logging
from typing import TYPE_CHECKING

import click

from reelsift.cli.options import report_option, with_collection
from reelsift.cli.results import Results, with_results
from reelsift.hits import Detection

if TYPE_CHECKING:
    from reelsift.collection import Collection

log = logging.getLogger(__name__)


@click.command()
@with_collection
@click.option("--model", required=True, metavar="NAME", help="One that `train` made.")
@click.option("--preset", metavar="NAME", help="Refuse a model of any other preset.")
@with_results
@report_option
def detect_command(
    collection: "Collection",
    model: str,
    preset: str | None,
    results: Results,
    report: str | None,
) -> None:
    """Rank the store's videos for each of a model's events or concepts."""
    hits = collection.detect(model, preset=preset, top=results.top)
    results.write(collection, hits, Detection)
    if report:
        collection.report(report, hits)
        log.info("Report: %s", report)
