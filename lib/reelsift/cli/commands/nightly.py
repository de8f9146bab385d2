import sys

import click
import msgspec

from reelsift.cli.options import REFUSED_SOME
lazy from reelsift.collection.nightly import nightly


@click.command()
@click.option("--config", required=True, metavar="FILE", help="The settings, in TOML.")
@click.option("--dry-run", is_flag=True, help="Estimate time and space, and change nothing.")
@click.option("--retry", is_flag=True, help="Read refused and damaged files again.")
@click.option("--allow-deletions", is_flag=True, help="Believe a source that has lost many files.")
def nightly_command(config: str, **options: bool) -> None:
    """Follow the sources, report hits in what is new, compact and clean up. Prints a summary."""
    summary = nightly(config, **options)
    click.echo(msgspec.json.encode(summary))
    sys.exit({"failed": 1, "refused": REFUSED_SOME}.get(summary.status, 0))
