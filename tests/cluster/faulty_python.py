"""A python_bin under which mappers fail: faulty_python.py FOLDER JOB.py ARGUMENTS...

The first mapper is killed between storing a chunk and reporting it. The second does all its work,
and then exits as a failure. Each writes its chunk's name to FOLDER. The first mapper's next attempt
holds its chunk back until the test has taken the DataNode down.
"""

import os
import runpy
import signal
import sys
import time
from pathlib import Path

from reelsift.store.store import Store

folder, sys.argv = Path(sys.argv[1]), sys.argv[2:]
attempt = os.environ["mapreduce_task_attempt_id"].split("_", 3)[3]  # noqa: SIM112 - Hadoop's name
fault = {"m_000000_0": "killed", "m_000001_0": "discarded", "m_000000_1": "delayed"}.get(attempt)
add = Store.add


def faulty_add(store, *arguments):
    if fault == "delayed":
        (folder / "ready").touch()
        while not (folder / "down").exists():
            time.sleep(0.05)
    file = add(store, *arguments)
    (folder / fault).write_text(Path(file.name).name)
    if fault == "killed":
        os.kill(os.getpid(), signal.SIGKILL)
    return file


if fault:
    Store.add = faulty_add
runpy.run_path(sys.argv[0], run_name="__main__")
sys.exit(fault == "discarded")
