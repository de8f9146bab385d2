import logging

import click

log = logging.getLogger(__name__)


@click.command()
def language_command() -> None:
    """Download the English parser and WordNet, which event kits need."""
    from reelsift.semantics.language import fetch

    fetch()
    log.info("The parser and WordNet are installed.")
