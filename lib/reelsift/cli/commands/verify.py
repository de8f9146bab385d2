import logging
from dataclasses import asdict

import click

from reelsift.cli.options import format_option, with_collection
from reelsift.cli.output import write_records
from reelsift.errors import ReelsiftError
lazy from reelsift.collection import Collection

log = logging.getLogger(__name__)

ADVICE = {
    "part": "bring back the videos' files and ingest again, or remove them",
    "model": "train the model again",
    "manifest": "restore the manifest from a backup",
    "checkpoint": "restore the checkpoint from a backup",
}


@click.command()
@with_collection
@click.option(
    "--repair", is_flag=True, help="Make damaged files again, from the videos if need be."
)
@format_option()
def verify_command(collection: Collection, repair: bool, layout: str) -> None:
    """Check every file against its checksum, and name the videos that damage touches."""
    if not (damage := collection.verify(repair=repair)):
        log.info("Every file is intact.")
        return
    records = (
        asdict(each) | {"video": video} for each in damage for video in each.videos or [None]
    )
    write_records(records, ("file", "kind", "problem", "repaired", "video"), layout)
    if left := [each for each in damage if not each.repaired]:
        advice = "; ".join(sorted({ADVICE[e.kind] for e in left})) if repair else "add --repair"
        raise ReelsiftError(f"{len(left)} files are damaged; {advice}")
    log.info("Repaired %d files.", len(damage))
