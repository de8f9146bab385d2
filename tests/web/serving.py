"""A real server in a process of its own, and a real browser."""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx

CHROMIUM = Path("/usr/bin/chromium")
TOKEN = "a-token-for-these-tests-only"
NASTY = "=<img src=x onerror=alert(1)>\"a' &amp; 50%#?"


class Client(httpx.Client):
    def search(self, *files, **query):
        uploads = [("files", (path.name, path.read_bytes())) for path in files]
        return self.post("/api/search", data={"query": json.dumps(query)}, files=uploads)


@contextmanager
def serving(store, *options, **environment):
    """A client of `reelsift serve` on a free loopback port. Its `process` is the server."""
    command = [Path(sys.executable).with_name("reelsift"), "serve", "--store", store, "--port", "0"]
    with subprocess.Popen(
        [*command, *options], stderr=subprocess.PIPE, text=True, env=os.environ | environment
    ) as process:
        try:
            greeting = process.stderr.readline()
            assert greeting.startswith("Serving at"), greeting + process.stderr.read()
            address = re.search(r"http://\S+", greeting)[0]
            with Client(base_url=address, timeout=300, trust_env=False) as client:
                client.process = process
                yield client
        finally:
            process.send_signal(signal.SIGINT)
            log = process.communicate(timeout=60)[1]
    assert (process.returncode, "Traceback" in log) == (0, False), log


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)
