"""The `reelsift` program: its commands, its log and its exit status."""

import logging
import os
import signal
import sys

import click

from reelsift.cli.demo import demo
from reelsift.cli.detect import detect
from reelsift.cli.doctor import doctor
from reelsift.cli.evaluate import evaluate
from reelsift.cli.ingest import ingest
from reelsift.cli.output import printable
from reelsift.cli.search import search
from reelsift.cli.status import status
from reelsift.cli.train import train
from reelsift.errors import InputError, ReelsiftError

log = logging.getLogger("reelsift")


@click.group(
    commands=[demo, detect, doctor, evaluate, ingest, search, status, train],
    context_settings={"help_option_names": ["-h", "--help"]},
)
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
