import logging

import click

from reelsift.cli.options import with_collection
lazy from reelsift.collection import Collection

log = logging.getLogger(__name__)


@click.command()
@click.argument("snapshot", type=int)
@with_collection
def rollback_command(collection: Collection, snapshot: int) -> None:
    """Return a store to an earlier snapshot. `status --snapshots` lists them."""
    log.info("Snapshot %d now holds what %d did.", collection.rollback(snapshot), snapshot)
