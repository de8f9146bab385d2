"""Finding out why a job failed, which no runner says by itself."""

import logging
import os
import re
import subprocess
import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from reelsift.store.store import Store

LOG_PATIENCE = 30  # seconds for YARN to gather a failed job's logs
NO_NOTE = (
    "\nNo task left a note. Check that python_bin has reelsift on every node, and that nodes can "
    "write to the store; -v shows the runner's whole log."
)
_JAVA_FRAME = re.compile(r"\n\s+(at [\w.$/<>]+\(.*|\.\.\. \d+ more)")
_TRACEBACK = re.compile(r"Traceback \(most recent call last\):\n(?: .*\n)+.*")


def last_note(store: Store, folder: str) -> str | None:
    """What the last task to fail wrote before it did."""
    notes = store.filesystem.walk(store.locate(f"{folder}/errors"))
    last = max(notes, key=lambda note: note.modified_ms, default=None)
    return store.filesystem.read(last.uri).decode() if last else None


def errors_in(records: Iterable[logging.LogRecord]) -> str:
    return _text(record for record in records if record.levelno >= logging.ERROR)


def client_cause(records: Sequence[logging.LogRecord], job: YarnJob | None) -> str:
    if traceback := _TRACEBACK.search(printed := _text(records)):  # Spark passes them on.
        return traceback[0]
    # A client that fails before its job starts logs no error, but its last lines say why.
    said = errors_in(records) or "\n".join(printed.splitlines()[-10:])
    return said + (job.last_words() if job else "")


@contextmanager
def runner_log() -> Iterator[Sequence[logging.LogRecord]]:
    """mrjob's latest errors, and all that its Java clients print, whether or not that is shown."""
    records: deque[logging.LogRecord] = deque(maxlen=10_000)
    mrjob, clients = logging.getLogger("mrjob"), logging.getLogger("mrjob.logs.step")

    def keep(record: logging.LogRecord) -> bool:
        records.append(record)
        return False

    def keep_unshown(record: logging.LogRecord) -> bool:
        return mrjob.isEnabledFor(record.levelno) or keep(record)

    handler = logging.Handler()
    handler.addFilter(keep)
    clients.setLevel(logging.INFO)
    clients.addFilter(keep_unshown)
    mrjob.addHandler(handler)
    try:
        yield records
    finally:
        mrjob.removeHandler(handler)
        clients.removeFilter(keep_unshown)
        clients.setLevel(logging.NOTSET)


def _text(records: Iterable[logging.LogRecord]) -> str:
    return _JAVA_FRAME.sub("", "\n".join(record.getMessage() for record in records)).strip()


class YarnJob:
    """What mrjob can't do for a job on YARN: kill it, and read what its tasks printed."""

    def __init__(self, hadoop: Sequence[str], tag: str) -> None:
        self._program, self._tag = os.path.join(os.path.dirname(hadoop[-1]), "yarn"), tag

    def kill(self) -> None:
        if application := self._application():
            self._ask("application", "-kill", application)

    def last_words(self) -> str:
        if not (application := self._application()):
            return ""
        command = ["logs", "-applicationId", application, "-log_files", "stderr"]
        deadline = time.monotonic() + LOG_PATIENCE
        while not (found := _TRACEBACK.search(self._ask(*command))) and time.monotonic() < deadline:
            time.sleep(1)
        return f"\n{found[0] if found else ''}\nFor the tasks' logs, run: yarn {' '.join(command)}"

    def _application(self) -> str | None:
        listing = self._ask("application", "-list", "-appStates", "ALL", "-appTags", self._tag)
        found = re.search(r"application_\d+_\d+", listing)
        return found[0] if found else None

    def _ask(self, *arguments: str) -> str:
        with suppress(OSError, subprocess.TimeoutExpired):  # This must not hide the first failure.
            return subprocess.run(
                [self._program, *arguments],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                errors="replace",
                timeout=120,
            ).stdout
        return ""


def emr_state(client: Any, cluster: str) -> str:
    found = client.describe_cluster(ClusterId=cluster)["Cluster"]
    state, reason = found["Status"]["State"], found["Status"].get("StateChangeReason", {})
    return (
        f"the cluster {cluster} is {state}: {reason.get('Message') or 'EMR gives no reason'}"
        f"\nWithin minutes, its logs will be in {found.get('LogUri', 'the EMR console')}"
    )
