"""The `reelsift` program: its commands, its log and its exit status."""

import logging
import os
import signal
import sys
from importlib import import_module
from pkgutil import iter_modules

import click

from reelsift.cli import commands
from reelsift.cli.output import printable
from reelsift.errors import InputError, ReelsiftError

log = logging.getLogger("reelsift")


class _Commands(click.Group):
    """Each module of `commands` holds the command of its name, and is imported only if needed."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name for module in iter_modules(commands.__path__)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        return getattr(import_module(f"{commands.__name__}.{cmd_name}"), f"{cmd_name}_command")


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="reelsift")
def reelsift() -> None:
    """Search large video collections. Try `reelsift demo` first."""


class _Printable(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record), keep="\n")


def main() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Printable())
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    # Tasks and threads fill the cores, and idle BLAS threads only slow the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A scheduler's TERM should clean up as Ctrl-C does, above all an EMR cluster.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        reelsift(prog_name="reelsift")
    except (ReelsiftError, OSError) as error:
        log.error("Error: %s", error)
        sys.exit(2 if isinstance(error, InputError) else 1)
