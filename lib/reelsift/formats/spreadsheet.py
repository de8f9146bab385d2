"""Tables as people and spreadsheets save them, and text that stays text when one opens it."""

import csv
import io
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from reelsift.errors import InputError

TextPath = str | os.PathLike[str]

SEPARATORS = ",;\t|"
MOST_TITLE_ROWS = 100
MOST_BYTES = 1 << 30


def read_text(path: TextPath) -> str:
    try:
        if Path(path).stat().st_size > MOST_BYTES:
            raise InputError(f"{path}: over {MOST_BYTES >> 20:,} MiB; split it")
        return Path(path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8 (or CSV UTF-8)") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


class Row(NamedTuple):
    place: str  # the file and line, for messages
    separator: str
    cells: dict[str, str]

    def seconds(self, column: str) -> float:
        """A time given as seconds or as [hours:]minutes:seconds."""
        text = self.cells[column]
        match = re.fullmatch(
            r"(?:(?:(\d+):)?(\d+):)?\+?((?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d\d?)?)", text
        )
        if not match:
            raise InputError(f"{self.place}: {column} {text!r} is no time; write 83.5 or 1:23.5")
        if self.separator == "," and re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
            raise InputError(
                f"{self.place}: the comma in {column} {text!r} could mark decimals or thousands; "
                "use a decimal point and no grouping"
            )
        hours, minutes, seconds = (float(part.replace(",", ".")) for part in match.groups("0"))
        return 3600 * hours + 60 * minutes + seconds


def read_rows(path: TextPath, columns: Mapping[str, Sequence[str]]) -> Iterator[Row]:
    """The rows under the first header that has all `columns`, each given with its other names."""
    text = read_text(path)
    try:
        for separator in SEPARATORS:
            reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
            for header in islice(reader, MOST_TITLE_ROWS):
                if positions := _positions(header, columns, f"{path}, line {reader.line_num}"):
                    for row in reader:
                        if row != header and any(cell.strip() for cell in row):
                            row += [""] * len(header)
                            cells = {name: row[at].strip() for name, at in positions.items()}
                            yield Row(f"{path}, line {reader.line_num}", separator, cells)
                    return
    except csv.Error as error:
        raise InputError(f"{path}: {error}; look for a quote that is never closed") from error
    raise InputError(f"{path}: no header row has the columns {', '.join(columns)}")


def _positions(
    header: list[str], columns: Mapping[str, Sequence[str]], place: str
) -> dict[str, int]:
    found, positions = [_plain(cell) for cell in header], {}
    for column, aliases in columns.items():
        name = next((name for name in map(_plain, (column, *aliases)) if name in found), None)
        if name is None:
            return {}
        positions[column] = found.index(name)
    for at in positions.values():
        if found.count(found[at]) > 1:
            raise InputError(f"{place}: two columns are called {header[at]!r}; remove one")
    return positions


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).casefold()


def as_cell(value: object) -> object:
    """A spreadsheet would run text that starts like a formula; an apostrophe stops that."""
    is_risky = isinstance(value, str) and value.lstrip(" ").startswith(tuple("=+-@\t\r\n"))
    return f"'{value}" if is_risky else value
