"""Records on stdout, as a table, JSON lines or CSV."""

import sys
from collections.abc import Iterable, Sequence

from reelsift.formats.records import Record, as_csv, as_json
from reelsift.formats.spreadsheet import printable

__all__ = ["printable", "write_records"]


def write_records(records: Iterable[Record], columns: Sequence[str], layout: str) -> None:
    if layout != "table":
        sys.stdout.write((as_json if layout == "json" else as_csv)(records, columns))
    else:
        rows = [columns, *([_shown(record[name]) for name in columns] for record in records)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for row in rows:
            print("  ".join(map(str.ljust, row, widths)).rstrip())


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.4f}"
    return "" if value is None else printable(str(value))
