import logging

import click

from reelsift.cli.commands.clean import clean
from reelsift.cli.options import with_collection
from reelsift.cli.output import printable
lazy from reelsift.collection import Collection

log = logging.getLogger(__name__)


@click.command()
@click.argument("videos", nargs=-1, required=True, metavar="VIDEO_OR_FOLDER...")
@with_collection
@click.option("--purge", is_flag=True, help="Erase them from disk now. No roll-back is then left.")
@click.option("--dry-run", is_flag=True, help="List the videos, and change nothing.")
def remove_command(
    collection: Collection, videos: tuple[str, ...], purge: bool, dry_run: bool
) -> None:
    """Take videos out of a store, and keep them out. Their own files are left alone."""
    removed = collection.remove(videos, dry_run=dry_run)
    for video in removed:
        print(printable(video.path))
    log.info("%s %d videos.", "Would remove" if dry_run else "Removed", len(removed))
    if purge and not dry_run:
        clean(collection, keep_days=0)
