"""The options that narrow a search or a detection to some videos."""

from functools import wraps
from typing import Any

import click

from reelsift.cli.options import Command
lazy from reelsift.workflows.filters import Filter


def with_filter(command: Command) -> Command:
    """Adds --folder, --since and --until, and passes the command a Filter called `within`."""

    @click.option("--folder", "folders", multiple=True, metavar="URI", help="Only videos below it.")
    @click.option("--since", metavar="YYYY-MM-DD", help="Only files modified on or after it.")
    @click.option("--until", metavar="YYYY-MM-DD", help="Only files modified on or before it.")
    @wraps(command)
    def run(
        *arguments: Any, folders: list[str], since: str | None, until: str | None, **given: Any
    ) -> None:
        command(*arguments, within=Filter(folders, since, until), **given)

    return run
