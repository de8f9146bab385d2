import logging
from typing import Any

import click

from reelsift.cli.filters import with_filter
from reelsift.cli.options import report_option, with_collection
from reelsift.cli.reading import with_reading
from reelsift.cli.results import Results, with_results
from reelsift.errors import InputError
from reelsift.hits import Detection
lazy from reelsift.collection import Collection
lazy from reelsift.formats.kits import named_kit, read_kits
lazy from reelsift.workflows.filters import Filter

log = logging.getLogger(__name__)


@click.command()
@with_collection
@click.option("--model", metavar="NAME", help="One that `train` made.")
@click.option("--kits", metavar="FOLDER", help="Event kits, to detect with no examples.")
@click.option("--text", help="An event's name, as a kit with nothing else.")
@click.option(
    "--preset",
    metavar="NAME",
    help="Refuse a model of any other. Default for kits: neural if stored, else tno-med-zero.",
)
@click.option("--concepts", metavar="MODEL", help="The bank that kits map to, or `neural`.")
@with_reading
@with_filter
@with_results
@report_option
def detect_command(
    collection: Collection,
    model: str | None,
    kits: str | None,
    text: str | None,
    preset: str | None,
    within: Filter,
    results: Results,
    report: str | None,
    **reading: Any,
) -> None:
    """Rank the store's videos for a model's labels, or for events described in words."""
    options: dict[str, Any] = {"preset": preset, "top": results.top, "within": within}
    if sum(map(bool, (model, kits, text))) != 1:
        raise InputError("give one of --model, --kits and --text")
    if model and any(reading.values()):
        raise InputError("--concepts, --ontology and --sense go with --kits or --text")
    asked = read_kits(kits) if kits else named_kit(text) if text else {}
    if model:
        hits = collection.detect(model, **options)
    else:
        hits = collection.detect_kits(asked, **options, **reading)
    results.write(collection, hits, Detection, asked)
    if report:
        collection.report(report, hits)
        log.info("Report: %s", report)
