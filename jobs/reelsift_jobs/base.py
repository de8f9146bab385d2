"""What every job shares: its store, its plan, typed records, and notes for the driver."""

import io
import traceback
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any, ClassVar

from mrjob.job import MRJob
from mrjob.protocol import BytesValueProtocol

from reelsift.errors import ReelsiftError
from reelsift.store.store import Store
from reelsift.workflows import wire
from reelsift.workflows.forked_runner import ForkedRunner
from reelsift.workflows.parcels import Parcel, post_parcels

Pairs = Iterable[tuple[Any, Any]]


class Job(MRJob):
    """A single step. Each mapper gets one line, its task; all tasks share the plan."""

    INPUT_PROTOCOL = BytesValueProtocol

    # The types of the plan, of a mapper's value, and of the values that mappers and reducers yield.
    PLAN: ClassVar[Any]
    TASK: ClassVar[Any]
    SHUFFLED: ClassVar[Any]
    RESULT: ClassVar[Any]

    def configure_args(self) -> None:
        super().configure_args()
        self.add_passthru_arg("--store", help="the store's URI")
        self.add_passthru_arg("--folder", help="this job's scratch folder in the store")
        self.add_passthru_arg("--mark-done", action="store_true", help="for a progress bar")

    @cached_property
    def store(self) -> Store:
        return Store(self.options.store)

    @cached_property
    def plan(self) -> Any:
        return wire.from_bytes(self.store.read(f"{self.options.folder}/plan"), self.PLAN)

    def post(self, contents: Pairs) -> list[tuple[Any, Parcel]]:
        """Records whose values are too heavy to shuffle, as the addresses of those values."""
        return post_parcels(self.store, self.options.folder, contents)

    def internal_protocol(self) -> wire.Records:
        return wire.Records(self.SHUFFLED)

    def output_protocol(self) -> wire.Records:
        return wire.Records(self.RESULT)

    def map_pairs(self, pairs: Pairs, step_num: int = 0) -> Iterator[Any]:
        for key, line in pairs:
            task = wire.from_line(line, self.TASK)
            yield from self._noting_failure(super().map_pairs([(key, task)], step_num))
            if self.options.mark_done:
                self._note("done", "")

    def reduce_pairs(self, pairs: Pairs, step_num: int = 0) -> Iterator[Any]:
        return self._noting_failure(super().reduce_pairs(pairs, step_num))

    def _noting_failure(self, records: Iterator[Any]) -> Iterator[Any]:
        try:
            yield from records
        except Exception as error:
            is_no_bug = isinstance(error, ReelsiftError | OSError)
            with suppress(OSError):
                self._note("errors", str(error) if is_no_bug else traceback.format_exc())
            raise

    def _note(self, kind: str, text: str) -> None:
        content = io.BytesIO(text.encode(errors="backslashreplace"))
        self.store.add(f"{self.options.folder}/{kind}", ".txt", content)

    def _runner_class(self) -> Any:
        return super()._runner_class() if self.options.runner else ForkedRunner
