"""Tables as people and spreadsheets save them, and text that stays text when one opens it."""

import csv
import io
import math
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from reelsift.errors import InputError
from reelsift.hits import seconds_of

TextPath = str | os.PathLike[str]

SEPARATORS = ",;\t|"
MOST_TITLE_ROWS = 100
MOST_BYTES = 1 << 29  # a table of ten million shots
FLAGS = dict.fromkeys(("y", "yes", "true", "1"), True) | dict.fromkeys(
    ("n", "no", "false", "0"), False
)


@dataclass(frozen=True)
class Opened:
    """A path with its bytes, for readers that look more than once: a pipe is read only once."""

    path: TextPath
    content: bytes

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    __str__ = __fspath__


def opened(path: TextPath) -> Opened:
    return Opened(path, read_bytes(path))


def read_bytes(path: TextPath, most: int = MOST_BYTES) -> bytes:
    too_large = InputError(f"{path}: over {most >> 20:,} MiB; split it")
    if isinstance(path, Opened):
        content = path.content
    else:
        try:
            with open(path, "rb") as file:
                if (size := os.fstat(file.fileno()).st_size) > most:
                    raise too_large
                content = file.read(size or most + 1)  # A pipe has no size.
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from error
    if len(content) > most:
        raise too_large
    return content


def read_lines(path: TextPath, errors: str = "strict") -> Iterator[str]:
    try:
        yield from io.TextIOWrapper(io.BytesIO(read_bytes(path)), "utf-8-sig", errors)
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8 (or CSV UTF-8)") from error


def read_text(path: TextPath) -> str:
    return "".join(read_lines(path))


def first_lines(path: TextPath) -> list[str]:
    """Enough to tell what kind of file this is, whatever its encoding."""
    return list(islice(filter(str.strip, read_lines(path, "replace")), MOST_TITLE_ROWS))


class Row(NamedTuple):
    place: str  # the file and line, for messages
    separator: str
    cells: dict[str, str]

    def number(self, column: str) -> float:
        text = self.cells[column]
        try:
            value = float(text if self.separator == "," else text.replace(",", "."))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise InputError(f"{self.place}: {column} {text!r} is no number; write it like 0.75")
        return value

    def flag(self, column: str) -> bool:
        text = self.cells[column]
        if text.casefold() not in FLAGS:
            raise InputError(f"{self.place}: {column} {text!r} is neither y nor n")
        return FLAGS[text.casefold()]

    def seconds(self, column: str) -> float:
        """A time given as seconds or as [hours:]minutes:seconds."""
        text = self.cells[column]
        if (seconds := seconds_of(text)) is None:
            raise InputError(f"{self.place}: {column} {text!r} is no time; write 83.5 or 1:23.5")
        if self.separator == "," and re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
            raise InputError(
                f"{self.place}: the comma in {column} {text!r} could mark decimals or thousands; "
                "use a decimal point and no grouping"
            )
        return seconds


def read_rows(
    path: TextPath, columns: Mapping[str, Sequence[str]], optional: Sequence[str] = ()
) -> Iterator[Row]:
    """The rows under the first header that has all `columns`, each given with its other names.

    Cells include those of the `optional` columns that the header has.
    """
    path = opened(path)
    try:
        for separator in SEPARATORS:
            reader = csv.reader(read_lines(path), delimiter=separator, skipinitialspace=True)
            for header in islice(reader, MOST_TITLE_ROWS):
                place = f"{path}, line {reader.line_num}"
                if positions := _positions(header, columns, place):
                    for name in optional:
                        positions |= _positions(header, {name: ()}, place)
                    for row in reader:
                        if row != header and any(map(str.strip, row)):
                            place = f"{path}, line {reader.line_num}"
                            yield Row(place, separator, _cells(row, header, positions, place))
                    return
    except csv.Error as error:
        raise InputError(f"{path}: {error}; look for a quote that is never closed") from error
    raise InputError(f"{path}: no header row has the columns {', '.join(columns)}")


def has_columns(path: TextPath, columns: Mapping[str, Sequence[str]]) -> bool:
    """Whether `read_rows` would find a header."""
    lines = [line[: csv.field_size_limit()] for line in first_lines(path)]
    return any(
        _positions(next(csv.reader([line], delimiter=separator)), columns, str(path))
        for separator in SEPARATORS
        for line in lines
    )


def _cells(
    row: list[str], header: list[str], positions: Mapping[str, int], place: str
) -> dict[str, str]:
    if any(map(str.strip, row[len(header) :])):
        raise InputError(
            f"{place}: the row has more cells than the header; quote any that holds a separator"
        )
    row = row + [""] * len(header)
    cells = {name: row[at].strip() for name, at in positions.items()}
    if "\n" in "".join(cells.values()):
        raise InputError(
            f"{place}: a cell has several lines; look for a quote that is never closed"
        )
    return cells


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


def from_cell(text: str) -> str:
    """The reverse of `as_cell`."""
    return text[1:] if as_cell(text[1:]) == text else text


def one_line(text: str) -> str:
    """Spell out the characters that would start another line, or that XML cannot hold."""
    unfit = r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]"
    return re.sub(unfit, lambda match: ascii(match[0])[1:-1], text)
