import logging
import shlex
from typing import Any

import click

from reelsift.cli.options import format_option
from reelsift.cli.output import write_records
from reelsift.cli.reading import with_reading
lazy from reelsift.workflows.gathering import Gathered, gather

log = logging.getLogger(__name__)


@click.command()
@click.option("--kits", required=True, metavar="FOLDER", help="Event kits, or one of them.")
@click.option("--into", required=True, metavar="FOLDER", help="A new folder for the examples.")
@click.option("--library", metavar="FOLDER", help="Files whose paths say what they show.")
@click.option("--urls", metavar="FILE", help="Addresses to download: url,keywords rows.")
@click.option("--search", metavar="SITE", help="youtube, or an address with {} for the words.")
@click.option("--examples", type=int, help="The most for each event. Default: 30.")
@click.option("--megabytes", type=float, help="The most for each download. Default: 50.")
@click.option("--minutes", type=float, help="The most for all downloads. Default: 10.")
@with_reading
@format_option()
def gather_command(layout: str, **given: Any) -> None:
    """Find examples of events from the words of their kits, for `train`."""
    gathered = gather(**{name: value for name, value in given.items() if value is not None})
    write_records([example._asdict() for example in gathered], Gathered._fields, layout)
    log.info(
        "Next: reelsift train --labels %s --model NAME --store URI", shlex.quote(given["into"])
    )
