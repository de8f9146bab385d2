"""The default runner: mrjob's inline runner, with each task in a fork of the driver.

mrjob's local runner starts an interpreter for every task, and importing then takes longer than
many tasks do.
"""

from collections.abc import Callable, Iterable
from typing import Any

from mrjob.inline import InlineMRJobRunner

from reelsift.errors import ReelsiftError
from reelsift.workflows.children import Child, next_to_speak


class ForkedRunner(InlineMRJobRunner):
    def _run_multiple(self, funcs: Iterable[Callable[[], None]], num_processes: Any = None) -> None:
        running: set[Child] = set()

        def finish_one() -> None:
            child = next_to_speak(running)
            assert child
            try:
                child.receive()  # Tasks send nothing but errors.
            except EOFError:
                running.remove(child)
                if status := child.wait():
                    raise ReelsiftError(f"a task died with status {status}") from None

        try:
            for task in funcs:
                while len(running) >= self._num_cores():
                    finish_one()
                running.add(Child(lambda _: task()))  # noqa: B023 - the fork happens now
            while running:
                finish_one()
        finally:
            for child in running:
                child.stop()
