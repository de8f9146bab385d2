"""Forked children, which start at once with all that the parent has imported and compiled."""

import os
import signal
import sys
import time
import traceback
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import Pipe, wait
from typing import Any, NoReturn

import cv2

from reelsift.errors import ReelsiftError

Send = Callable[[Any], None]
Pulse = Callable[[], None]

PATIENCE = 120.0  # seconds without a sign of life


class Child:
    """Runs `work(send)` in a new process, with no access to the parent's standard streams."""

    def __init__(self, work: Callable[[Send], None]) -> None:
        self.messages, sender = Pipe(duplex=False)
        threads = cv2.getNumThreads()
        cv2.setNumThreads(1)  # OpenCV's thread pool would not survive the fork.
        self._pid = os.fork()
        if not self._pid:
            self.messages.close()
            _serve(work, sender.send)
        cv2.setNumThreads(threads)
        sender.close()

    def receive(self) -> Any:
        """The next message. Raises the child's own error, or EOFError once it has ended."""
        try:
            message = self.messages.recv()
        except OSError as error:  # It died half way through a message.
            raise EOFError from error
        if isinstance(message, BaseException):
            raise message
        return message

    def wait(self) -> int:
        """The exit status; negative for a signal."""
        pid, self._pid = self._pid, 0
        self.messages.close()
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])

    def stop(self) -> None:
        if self._pid:
            os.kill(self._pid, signal.SIGKILL)
            self.wait()


def _serve(work: Callable[[Send], None], send: Send) -> NoReturn:
    status = 1
    try:
        nowhere = os.open(os.devnull, os.O_RDWR)
        for stream in (0, 1):  # In a task, these carry its records.
            os.dup2(nowhere, stream)
        work(send)
        status = 0
    except Exception as error:
        send(error if isinstance(error, ReelsiftError) else RuntimeError(traceback.format_exc()))
    finally:
        os._exit(status)


@dataclass(frozen=True)
class Lost:
    """The child hung or died while working on an item."""

    reason: str
    was_killed: bool = False  # from outside, so the item is not to blame


def guarded[Item, Result](
    work: Callable[[Item, Pulse], Iterable[Result]], items: Sequence[Item], children: int = 1
) -> Iterator[tuple[Item, Result | Lost]]:
    """What `work(item, pulse)` yields for each item, from children that may crash or hang.

    Long silences are fine as long as `work` calls `pulse`.
    """
    running: dict[Child, deque[Item]] = {}

    def start(share: deque[Item]) -> None:
        if share:
            running[Child(partial(_work_through, work, share))] = share

    try:
        for first in range(children):
            start(deque(items[first::children]))
        while running:
            child = next_to_speak(running, PATIENCE)
            lost = Lost(f"hung: the decoder made no progress for {PATIENCE:.0f} s")
            if child:
                try:
                    kind, result = child.receive()
                except EOFError:
                    lost = _death(child.wait())
                else:
                    report_progress()
                    if kind == "result":
                        yield running[child][0], result
                    elif kind == "done":
                        running[child].popleft()
                    continue
            child = child or next(iter(running))
            child.stop()
            if share := running.pop(child):
                yield share.popleft(), lost
                start(share)
    finally:
        for child in running:
            child.stop()


def next_to_speak(children: Iterable[Child], timeout: float | None = None) -> Child | None:
    """A child that has sent a message or has ended; None if all stay silent."""
    by_pipe: dict[Any, Child] = {child.messages: child for child in children}
    return next((by_pipe[pipe] for pipe in wait(by_pipe, timeout)), None)


def _work_through[Item](
    work: Callable[[Item, Pulse], Iterable[Any]], items: Iterable[Item], send: Send
) -> None:
    last = time.monotonic()

    def pulse() -> None:
        nonlocal last
        if time.monotonic() - last > PATIENCE / 10:
            last = time.monotonic()
            send(("alive", None))

    for item in items:
        for result in work(item, pulse):
            send(("result", result))
        send(("done", None))


def _death(status: int) -> Lost:
    name = signal.Signals(-status).name if status < 0 else f"exit status {status}"
    if -status in (signal.SIGKILL, signal.SIGTERM, signal.SIGINT):
        return Lost(f"killed: the decoder was ended by {name}, perhaps for lack of memory", True)
    return Lost(f"crashed: the decoder died of {name}")


_reported = time.monotonic()


def report_progress() -> None:
    """Tell Hadoop, which kills a task that is silent for ten minutes, that work goes on."""
    global _reported
    if "mapreduce_task_id" in os.environ and time.monotonic() - _reported > 30:
        _reported = time.monotonic()
        os.write(sys.stderr.fileno(), b"reporter:status:working\n")
