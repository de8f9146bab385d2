"""Servers on loopback: a relay that makes trouble for a real server, and moto's S3."""

import http.client
import os
import socket
import threading
import time
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class Relay(ThreadingHTTPServer):
    """Passes requests to `upstream` one at a time, but for the faults that it is told to make.

    A fault is "hang", "lose reply", "cut body", or a (status, body) to answer with.
    """

    def __init__(self, upstream=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.upstream = upstream
        self.address = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.address}"
        self.faults = []
        self.requests = []
        self.client_ports = []
        self.bytes_served = 0
        self.turn = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def fail(self, text, fault, times=1):
        """Spoil the next requests whose method and path contain `text`."""
        self.faults += [(text, fault)] * times

    def take_fault(self, request):
        due = next((entry for entry in self.faults if entry[0] in request), None)
        if due:
            self.faults.remove(due)
        return due and due[1]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def relay(self):
        server = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        with server.turn:
            server.requests.append(request := f"{self.command} {self.path}")
            server.client_ports.append(self.client_address[1])
            fault = server.take_fault(request)
        if fault == "hang":
            self.rfile.read()  # Until the client hangs up.
            self.close_connection = True
            return
        if isinstance(fault, tuple):
            status, reply = fault
            headers = [("Content-Length", len(reply))]
        else:
            with server.turn, closing(http.client.HTTPConnection(server.upstream)) as upstream:
                upstream.request(self.command, self.path, body, dict(self.headers))
                response = upstream.getresponse()
                status, reply = response.status, response.read()
                server.bytes_served += len(reply)
            length = ("Content-Length", response.getheader("Content-Length", len(reply)))
            framing = ("connection", "content-length", "transfer-encoding")
            headers = [length, *(h for h in response.getheaders() if h[0].lower() not in framing)]

        self.close_connection = fault in ("lose reply", "cut body")
        if fault != "lose reply":
            self.send_response_only(status)
            for header in headers:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(reply[: len(reply) // 2] if fault == "cut body" else reply)

    do_DELETE = do_GET = do_HEAD = do_POST = do_PUT = relay


@contextmanager
def refusing_url():
    """A port that is ours, and on which nothing listens."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"


@contextmanager
def moto_server():
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    try:
        yield f"127.0.0.1:{server.get_host_and_port()[1]}"
    finally:
        server.stop()


def use_fake_aws(monkeypatch: pytest.MonkeyPatch, url):
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name, value in {
        "AWS_ACCESS_KEY_ID": "fake-key",
        "AWS_SECRET_ACCESS_KEY": "fake-secret",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_ENDPOINT_URL": url,
    }.items():
        monkeypatch.setenv(name, value)


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1)
