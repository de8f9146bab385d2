"""Records on stdout, as a table, JSON lines or CSV."""

import csv
import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

Record = Mapping[str, Any]


def printable(text: str, keep: str = "") -> str:
    """A file's name may hold characters that would drive the terminal."""
    return "".join(c if c.isprintable() or c in keep else ascii(c)[1:-1] for c in text)


def write_records(records: Iterable[Record], columns: Sequence[str], layout: str) -> None:
    if layout == "json":
        for record in records:
            print(json.dumps({name: record[name] for name in columns}))
    elif layout == "csv":
        from reelsift.formats.spreadsheet import as_cell

        writer = csv.writer(sys.stdout)
        writer.writerow(columns)
        writer.writerows([as_cell(_flat(record[name])) for name in columns] for record in records)
    else:
        rows = [columns, *([_shown(record[name]) for name in columns] for record in records)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for row in rows:
            print("  ".join(map(str.ljust, row, widths)).rstrip())


def _flat(value: object) -> object:
    return json.dumps(value) if isinstance(value, list | tuple) else value


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.4f}"
    return "" if value is None else printable(str(value))
