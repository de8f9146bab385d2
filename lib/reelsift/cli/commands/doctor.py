import click

from reelsift.cli.options import format_option, with_collection
from reelsift.cli.output import write_records
from reelsift.errors import ReelsiftError
lazy from reelsift.collection import Collection


@click.command()
@click.argument("sources", nargs=-1, metavar="[SOURCE...]")
@with_collection
@format_option()
def doctor_command(collection: Collection, sources: tuple[str, ...], layout: str) -> None:
    """Check the workers with a tiny job, before a long one."""
    checkups = collection.doctor(sources)
    records = [
        {"host": each.host, **each.versions, "8-bit dot": each.has_byte_dot_product}
        | {"verdict": "; ".join(each.problems) or "ok"}
        for each in checkups
    ]
    write_records(records, list(records[0]), layout)
    if failed := [each for each in checkups if each.problems]:
        raise ReelsiftError(f"{failed[0].host} is not ready: {failed[0].problems[0]}")
