"""A bar for a job on any runner, drawn from the marks that finished tasks leave on the store."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from tqdm import tqdm

from reelsift.store.filesystem import scheme_of
from reelsift.store.store import Store


@contextmanager
def watch_tasks(store: Store, folder: str, name: str, total: int, shown: bool) -> Iterator[None]:
    if not shown:
        yield
        return
    finished = threading.Event()
    interval = 3.0 if scheme_of(store.uri) else 0.2

    def follow() -> None:
        while not finished.wait(interval):
            with suppress(OSError):  # The job will report a store that is out of reach.
                marks = sum(1 for _ in store.filesystem.walk(store.locate(f"{folder}/done")))
                bar.update(min(marks, total) - bar.n)

    with tqdm(desc=name, total=total, unit="task", miniters=0) as bar:
        watcher = threading.Thread(target=follow)
        watcher.start()
        try:
            yield
        finally:
            finished.set()
            watcher.join()
        bar.update(total - bar.n)
