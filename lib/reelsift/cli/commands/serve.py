import os
from contextlib import suppress
from typing import TextIO

import click

from reelsift.cli.options import store_option
from reelsift.errors import needing

TOKEN_FILE = click.File(encoding="utf-8-sig", errors="replace")


@click.command()
@store_option
@click.option("--host", default="127.0.0.1", show_default=True, help="Any other needs a token.")
@click.option("--port", default=8321, show_default=True, type=click.IntRange(0, 65535))
@click.option("--allow-host", "names", multiple=True, metavar="NAME", help="Also go by this name.")
@click.option("--token-file", type=TOKEN_FILE, metavar="FILE", help="Default: $REELSIFT_TOKEN.")
def serve_command(
    store: str, host: str, port: int, names: tuple[str, ...], token_file: TextIO | None
) -> None:
    """Serve a search page and its JSON API."""
    with needing("web"):
        from reelsift.web.app import serve
        from reelsift.web.guard import Access

    token = token_file.read().strip() if token_file else os.environ.get("REELSIFT_TOKEN")
    with suppress(KeyboardInterrupt):
        serve(store, host, port, Access(host, names, token))
