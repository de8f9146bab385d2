import logging

import click

from reelsift.cli.commands.clean import clean, keep_option
from reelsift.cli.options import with_collection
lazy from reelsift.collection import Collection

log = logging.getLogger(__name__)


@click.command()
@with_collection
@keep_option
def compact_command(collection: Collection, keep_days: float) -> None:
    """Merge a store's small files into large ones without their dead rows, then clean up."""
    done = collection.compact()
    log.info("%d chunks and shards are now %d.", done.parts_before, done.parts_after)
    clean(collection, keep_days)
