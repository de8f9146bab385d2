"""Records as JSON lines or CSV."""

import csv
import io
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from reelsift.formats.spreadsheet import as_cell

Record = Mapping[str, Any]


def as_json(records: Iterable[Record], columns: Sequence[str]) -> str:
    return "".join(json.dumps({name: each[name] for name in columns}) + "\n" for each in records)


def as_csv(records: Iterable[Record], columns: Sequence[str], **dialect: Any) -> str:
    text = io.StringIO()
    writer = csv.writer(text, **dialect)
    writer.writerow(columns)
    writer.writerows([as_cell(_flat(record[name])) for name in columns] for record in records)
    return text.getvalue()


def _flat(value: object) -> object:
    return json.dumps(value) if isinstance(value, list | tuple) else value
