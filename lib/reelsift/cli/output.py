"""Records on stdout, as a table, JSON lines or CSV."""

from collections.abc import Iterable, Sequence

import click

from reelsift.formats.records import Record, as_csv, as_json


def printable(text: str, keep: str = "") -> str:
    """A file's name may hold characters that would drive the terminal."""
    return "".join(c if c.isprintable() or c in keep else ascii(c)[1:-1] for c in text)


def write_text(text: str) -> None:
    """As UTF-8 in any locale, since that is what the readers take."""
    click.echo(text.encode(errors="backslashreplace"), nl=False)


def write_records(records: Iterable[Record], columns: Sequence[str], layout: str) -> None:
    if layout != "table":
        write_text((as_json if layout == "json" else as_csv)(records, columns))
    else:
        rows = [columns, *([_shown(record[name]) for name in columns] for record in records)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        write_text(
            "".join(
                "  ".join(map(str.ljust, row, widths, strict=True)).rstrip() + "\n" for row in rows
            )
        )


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.4f}"
    return "" if value is None else printable(str(value))
