"""The options that say how the words of event kits are understood."""

import click

from reelsift.cli.options import Command
from reelsift.errors import InputError


def _senses(_: object, __: object, given: tuple[str, ...]) -> dict[str, str]:
    senses = {}
    for each in given:
        word, _, sense = (part.strip().lower() for part in each.partition("="))
        if not (word and sense):
            raise InputError(f"--sense {each}: write it like bank=bank.n.01, or bank=none")
        senses[word] = sense
    return senses


def with_reading(command: Command) -> Command:
    """Adds --ontology and --sense, which reach the command as `ontology` and `senses`."""
    ontology = click.option("--ontology", metavar="FILE.owl", help="Instead of the one shipped.")
    senses = click.option(
        "--sense",
        "senses",
        multiple=True,
        callback=_senses,
        metavar="WORD=SENSE",
        help="What a word means; see `senses`.",
    )
    return ontology(senses(command))
