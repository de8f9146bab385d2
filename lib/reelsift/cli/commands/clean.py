import logging

import click

from reelsift.cli.options import with_collection
from reelsift.formats.config import KEEP_DAYS
lazy from reelsift.collection import Collection

log = logging.getLogger(__name__)

keep_option = click.option(
    "--keep-days",
    type=click.FloatRange(0),
    default=KEEP_DAYS,
    show_default=True,
    help="Keep what a roll-back this far would need.",
)


@click.command()
@with_collection
@keep_option
@click.option("--dry-run", is_flag=True, help="Say what would go, and change nothing.")
def clean_command(collection: Collection, keep_days: float, dry_run: bool) -> None:
    """Delete removed videos' rows, old snapshots, and what dead runs left."""
    clean(collection, keep_days, dry_run)


def clean(collection: Collection, keep_days: float, dry_run: bool = False) -> None:
    cleaned = collection.clean(keep_days=keep_days, dry_run=dry_run)
    log.info(
        "%s %d files of %.1f MB. %.1f MB stay, for snapshot %d and later ones.",
        "Would delete" if dry_run else "Deleted",
        cleaned.files,
        cleaned.bytes / 1e6,
        cleaned.stored_bytes / 1e6,
        cleaned.oldest,
    )
