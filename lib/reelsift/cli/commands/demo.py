import logging
import sys
from pathlib import Path
from shlex import quote

import click

from reelsift.cli.commands.ingest import summarise
from reelsift.cli.results import write_table
lazy from reelsift.collection import Collection
lazy from reelsift.workflows.demo_footage import CREDIT, make_footage

log = logging.getLogger(__name__)


@click.command()
@click.argument("folder", default="reelsift-demo", type=click.Path(file_okay=False, path_type=Path))
def demo_command(folder: Path) -> None:
    """Make a few videos in FOLDER, ingest them, and find a pagoda."""
    log.info("Making videos in %s. %s", folder, CREDIT)
    videos, topics = make_footage(folder)
    log.info("Ingesting. The first run after installing also compiles, for about half a minute.")
    collection = Collection(str(folder / "store"), progress=sys.stderr.isatty())
    summarise(collection.ingest(videos))
    hits = collection.search_topics(topics, top=8)
    write_table(hits)
    collection.report(folder / "report.html", hits, topics)
    log.info("To search it in a browser, run: reelsift serve --store %s", quote(f"{folder}/store"))
    print(f"\nReport: {(folder / 'report.html').absolute()}")
