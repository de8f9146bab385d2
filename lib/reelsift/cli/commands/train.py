import logging
import sys
from typing import Any

import click

from reelsift.cli.commands.ingest import summarise
from reelsift.cli.options import REFUSED_SOME, format_option, report_option, with_collection
from reelsift.cli.output import write_records
from reelsift.cli.reading import with_reading
lazy from reelsift.collection import Collection

log = logging.getLogger(__name__)


@click.command()
@with_collection
@click.option(
    "--labels", required=True, metavar="CSV_OR_FOLDER", help="clip,event rows, or a folder a label."
)
@click.option("--model", required=True, metavar="NAME", help="What to call it in the store.")
@click.option("--preset", metavar="NAME", help="Default: events, or tno-med with --kits.")
@click.option("--concepts", metavar="MODEL", help="Also learn from this model's scores.")
@click.option("--kits", metavar="FOLDER", help="Let each event's kit choose among the concepts.")
@with_reading
@format_option()
@report_option
def train_command(
    collection: Collection, layout: str, report: str | None, **arguments: Any
) -> None:
    """Learn events or concepts from examples, and print cross-validated figures."""
    training = collection.train(**arguments)
    summarise(training.ingested)
    figures = training.figures()
    write_records(figures, list(figures[0]), layout)
    if report:
        training.report(report)
        log.info("Report: %s", report)
    sys.exit(REFUSED_SOME if training.ingested.refused else 0)
