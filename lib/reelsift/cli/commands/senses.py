import click

from reelsift.cli.options import format_option
from reelsift.cli.output import write_records
from reelsift.errors import InputError
lazy from reelsift.semantics.wordnet import all_senses


@click.command()
@click.argument("word", nargs=-1, required=True)
@format_option()
def senses_command(word: tuple[str, ...], layout: str) -> None:
    """List what a word can mean, for --sense."""
    text = " ".join(word).lower().replace("_", " ")
    if not (senses := all_senses(text)):
        raise InputError(f"WordNet has no noun or verb {text!r}; try another word for it")
    rows = [{"sense": sense.name(), "meaning": sense.definition()} for sense in senses]
    write_records(rows, ["sense", "meaning"], layout)
