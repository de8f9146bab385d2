"""Options that several commands share."""

import logging
import sys
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from reelsift.errors import InputError
from reelsift.workflows.options import RUNNERS
lazy from reelsift.collection import Collection

Command = Callable[..., None]

REFUSED_SOME = 3  # exit status

store_option = click.option(
    "--store", required=True, metavar="URI", help="A folder, or hdfs://, webhdfs:// or s3://."
)


def _writable(_: object, __: object, path: str | None) -> str | None:
    """Checked before the work, not after it."""
    if path and (Path(path).is_dir() or not Path(path).parent.is_dir()):
        raise InputError(f"--report {path}: name a file in a folder that exists")
    return path


report_option = click.option(
    "--report", metavar="FILE.html", callback=_writable, help="Also write a page of pictures."
)


def format_option(*formats: str) -> Callable[[Command], Command]:
    choices = click.Choice(["table", "json", "csv", *formats], case_sensitive=False)
    return click.option("--format", "layout", type=choices, default="table", show_default=True)


def with_collection(command: Command) -> Command:
    """Adds the options that say where jobs run, and passes the command a Collection."""

    @store_option
    @click.option("-r", "--runner", type=click.Choice(RUNNERS), help="Default: every local core.")
    @click.option("-c", "--conf", multiple=True, metavar="FILE", help="An mrjob conf file.")
    @click.option("--cores", type=int, help="Tasks that can run at once. Default on a cluster: 4.")
    @click.option("--chunk-mb", default=128.0, show_default=True, help="Size of files and tasks.")
    @click.option("--progress/--no-progress", default=None, help="Default: on a terminal.")
    @click.option("-v", "--verbose", is_flag=True, help="Show the runner's own log.")
    @wraps(command)
    def run(store: str, progress: bool | None, verbose: bool, **given: Any) -> None:
        if verbose:
            logging.getLogger("mrjob").handlers += logging.getLogger("reelsift").handlers
            logging.getLogger("mrjob").setLevel(logging.INFO)
        options = {name: given.pop(name) for name in ("runner", "conf", "cores", "chunk_mb")}
        shown = sys.stderr.isatty() if progress is None else progress
        command(Collection(store, progress=shown, **options), **given)

    return run
