import logging
import sys
from typing import Any

import click

from reelsift.cli.options import REFUSED_SOME, with_collection
from reelsift.cli.output import printable
from reelsift.formats.config import PUBLISH_MINUTES
lazy from reelsift.collection import Collection
lazy from reelsift.workflows.ingest import Ingested

log = logging.getLogger(__name__)

MOST_LISTED = 50


@click.command()
@click.argument("sources", nargs=-1, required=True, metavar="SOURCE...")
@with_collection
@click.option("--preset", "presets", multiple=True, metavar="NAME", help="Default: instances.")
@click.option("--shots", metavar="FILE", help="A shot table. Default: detect cuts.")
@click.option("--codebook-from", metavar="URI", help="Reuse another store's vocabulary.")
@click.option("--retry", is_flag=True, help="Read refused and damaged files again.")
@click.option(
    "--publish-minutes",
    type=click.FloatRange(0),
    default=PUBLISH_MINUTES,
    show_default=True,
    help="How often a long run publishes.",
)
@click.option("--dry-run", is_flag=True, help="List the files to read; estimate time and space.")
def ingest_command(collection: Collection, **arguments: Any) -> None:
    """Add videos, or folders of them, to a store."""
    result = collection.ingest(**arguments)
    if arguments["dry_run"]:
        for video in result.videos:
            print(printable(video.path))
        log.info("%d files would be read, %s.", len(result.videos), result.estimate)
        return
    summarise(result)
    sys.exit(REFUSED_SOME if result.refused else 0)


def summarise(result: Ingested) -> None:
    troubled = [video for video in result.videos if video.status != "ok"]
    for video in troubled[:MOST_LISTED]:
        log.warning("%s %s (%s)", video.status.capitalize(), video.path, video.reason)
    if len(troubled) > MOST_LISTED:
        log.warning("`reelsift status --videos` lists %d more.", len(troubled) - MOST_LISTED)
    if not result.videos:
        log.info("No new videos. The store is at snapshot %d.", result.snapshot)
        return
    log.info(
        "Ingested %d videos with %d shots, and refused %d. The store is at snapshot %d.",
        len(result.videos) - len(result.refused),
        sum(len(video.shot_starts) for video in result.videos),
        len(result.refused),
        result.snapshot,
    )
