import logging

import click

lazy from reelsift.semantics.language import fetch

log = logging.getLogger(__name__)


@click.command()
def language_command() -> None:
    """Download the English parser and WordNet, which event kits need."""
    fetch()
    log.info("The parser and WordNet are installed.")
