"""The shapes in which data passes between packages."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Columns = dict[str, Array]


def concatenate(tables: Sequence[Columns]) -> Columns:
    return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}


def take(table: Columns, chosen: Array | slice) -> Columns:
    if isinstance(chosen, slice) or chosen.dtype == bool:
        return {name: column[chosen] for name, column in table.items()}
    return {name: column.take(chosen, axis=0) for name, column in table.items()}  # much faster


def read_only(array: Array) -> Array:
    """A contiguous view like those that Parquet gives, so that a kernel is compiled only once."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


def sum_runs(rows: Array, firsts: Array) -> Array:
    """The sum of each run of rows. For wide rows, np.add.reduceat takes many times longer."""
    sums = np.empty((len(firsts), rows.shape[1]), rows.dtype)
    for total, run in zip(sums, np.split(rows, firsts[1:]), strict=False):
        run.sum(axis=0, out=total)
    return sums


def narrowed(numbers: Array) -> Array:
    """Counts in two bytes if all fit, else four. More types would mean more compiling."""
    return numbers.astype(np.uint16 if numbers.max(initial=0) < 1 << 16 else np.int32)


def offsets_of(counts: Array) -> Array:
    return np.concatenate([[0], np.cumsum(counts, dtype=np.int64)])


@dataclass(frozen=True)
class Ragged:
    """A table whose rows each own a run of items: frames with keypoints, or words with postings."""

    rows: Columns
    offsets: Array  # Row i owns items offsets[i]:offsets[i + 1].
    items: Columns = field(default_factory=dict)

    @classmethod
    def one(cls, items: Columns, **row: Any) -> Self:
        """A table of a single row."""
        count = len(next(iter(items.values()), ()))
        rows = {name: np.asarray(value)[None] for name, value in row.items()}
        return cls(rows, np.array([0, count]), items)

    @classmethod
    def flat(cls, rows: Columns) -> Self:
        """A table whose rows own no items."""
        return cls(rows, np.zeros(len(next(iter(rows.values()))) + 1, np.int64))

    @classmethod
    def join(cls, tables: Sequence[Self]) -> Self:
        if len(tables) == 1:
            return tables[0]
        return cls(
            concatenate([table.rows for table in tables]),
            offsets_of(np.concatenate([table.counts for table in tables])),
            concatenate([table.items for table in tables]),
        )

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def counts(self) -> Array:
        return np.diff(self.offsets)

    @property
    def owners(self) -> Array:
        """The row of each item."""
        return np.repeat(np.arange(len(self)), self.counts)

    @property
    def nbytes(self) -> int:
        return sum(column.nbytes for column in (*self.rows.values(), *self.items.values()))

    def with_rows(self, **columns: Array) -> Self:
        return type(self)(self.rows | columns, self.offsets, self.items)

    def with_items(self, items: Columns) -> Self:
        """The same rows, owning these items in place of theirs."""
        return type(self)(self.rows, self.offsets, items)

    def take(self, chosen: Array) -> Self:
        """The rows that an index array or a mask picks, with their items."""
        if chosen.dtype == bool and chosen.all():
            return self
        counts = self.counts[chosen]
        offsets = offsets_of(counts)
        items = np.repeat(self.offsets[:-1][chosen] - offsets[:-1], counts) + np.arange(offsets[-1])
        return type(self)(take(self.rows, chosen), offsets, take(self.items, items))
