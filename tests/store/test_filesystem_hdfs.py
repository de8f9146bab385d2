"""Finding and addressing NameNodes. What needs a real HDFS is in tests/cluster."""

import json
import ssl
import traceback

import pytest
from werkzeug.serving import make_ssl_devcert

from reelsift.errors import InputError
from reelsift.store.filesystem import filesystem_for, task_environment
from reelsift.store.hdfs import namenodes
from reelsift.store.remote import Location, Unavailable
from tests.store.filesystem_servers import Relay, refusing_url

ABSENT = (404, b'{"RemoteException": {"exception": "FileNotFoundException", "message": ""}}')
SINGLE = {"fs.defaultFS": "hdfs://head:8020", "dfs.namenode.http-address": "0.0.0.0:50070"}
FEDERATED = {
    "fs.defaultFS": "hdfs://pair/",
    "domain": "example",
    "dfs.ha.namenodes.pair": "a, b",
    "dfs.namenode.http-address.pair.a": "a.${domain}:1",
    "dfs.namenode.https-address.pair.a": "a:2",
    "dfs.namenode.rpc-address.pair.b": "b:8020",
    "dfs.namenode.rpc-address.lone": "c:8020",
    "dfs.namenode.http-address.lone": "c:3",
}


@pytest.fixture(autouse=True)
def configure(tmp_path, monkeypatch):
    def write(settings):
        item = "<property><name>{}</name><value>{}</value></property>"
        body = "".join(item.format(*setting) for setting in settings.items())
        (tmp_path / "hdfs-site.xml").write_text(f"<configuration>{body}</configuration>")

    monkeypatch.setenv("HADOOP_CONF_DIR", str(tmp_path))
    monkeypatch.setenv("HADOOP_USER_NAME", "ada")
    monkeypatch.delenv("REELSIFT_WEBHDFS", raising=False)
    return write


@pytest.fixture
def namenode():
    with Relay() as relay:
        yield relay


@pytest.fixture
def token(tmp_path, monkeypatch):
    (tmp_path / "token").write_text("s3cr3t-t0k_n\n")
    monkeypatch.setenv("REELSIFT_HDFS_TOKEN_FILE", str(tmp_path / "token"))
    return "s3cr3t-t0k_n"


def stat(uri):
    return filesystem_for(uri).stat(uri)


@pytest.mark.parametrize(
    ("settings", "uri", "expected"),
    [
        ({}, "webhdfs://head:1/a", "http://head:1"),
        ({}, "swebhdfs://head/a", "https://head:9871"),
        ({}, "hdfs://head:8020/a", "http://head:9870"),
        (SINGLE, "hdfs:///a", "http://head:50070"),
        (SINGLE, "webhdfs:///a", "http://head:50070"),
        (SINGLE, "hdfs://head/a", "http://head:50070"),
        (SINGLE, "hdfs://other:8020/a", "http://other:9870"),
        (SINGLE | {"dfs.http.policy": "HTTPS_ONLY"}, "hdfs:///a", "https://head:9871"),
        (FEDERATED, "hdfs:///a", "http://a.example:1;http://b:9870"),
        (FEDERATED, "swebhdfs://pair/a", "https://a:2;https://b:9871"),
        (FEDERATED, "hdfs://lone/a", "http://c:3"),
    ],
)
def test_addresses_come_from_hadoops_settings(configure, settings, uri, expected):
    configure(settings)
    assert namenodes(Location.of(uri)) == expected


def test_a_task_without_those_settings_finds_the_same_addresses(configure, monkeypatch, token):
    configure(FEDERATED)
    uris = ["hdfs:///a", "hdfs://lone/b", "hdfs://pair/c", "webhdfs://d:4/e"]
    expected = [namenodes(Location.of(uri)) for uri in uris]
    monkeypatch.setenv("REELSIFT_STORE_TIMEOUT", "5")
    environment = task_environment(uris)

    monkeypatch.setenv("HADOOP_CONF_DIR", "/nonexistent")
    for name, value in environment.items():
        assert token not in value
        assert " " not in value  # Hadoop Streaming would split it there.
        monkeypatch.setenv(name, value)
    assert [namenodes(Location.of(uri)) for uri in uris] == expected
    assert environment["HADOOP_USER_NAME"] == "ada"
    assert environment["REELSIFT_STORE_TIMEOUT"] == "5"


def test_no_default_cluster():
    with pytest.raises(InputError, match="HADOOP_CONF_DIR"):
        stat("hdfs:///a")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("REELSIFT_WEBHDFS", "127.0.0.1:1"),
        ("REELSIFT_STORE_TIMEOUT", "soon"),
        ("REELSIFT_STORE_PATIENCE", "-1"),
        ("REELSIFT_HDFS_TOKEN_FILE", "/nonexistent"),
    ],
)
def test_a_bad_setting_is_named(namenode, monkeypatch, name, value):
    monkeypatch.setenv("REELSIFT_WEBHDFS", namenode.url)
    monkeypatch.setenv(name, value)
    with pytest.raises(InputError, match=name):
        stat("hdfs:///a")


def test_requests_carry_the_user(namenode):
    namenode.fail("user.name=ada", ABSENT)
    assert stat(f"webhdfs://{namenode.address}/a") is None


def test_requests_carry_the_token_instead(namenode, token):
    namenode.fail(f"delegation={token}", ABSENT)
    assert stat(f"webhdfs://{namenode.address}/a") is None
    assert "user.name" not in namenode.requests[0]


def test_swebhdfs_checks_the_certificate(tmp_path, monkeypatch):
    certificate, key = make_ssl_devcert(str(tmp_path / "namenode"), host="localhost")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    namenode = Relay()
    namenode.socket = context.wrap_socket(namenode.socket, server_side=True)
    namenode.fail("GET", ABSENT)
    uri = f"swebhdfs://localhost:{namenode.server_port}/a"
    with namenode:
        with pytest.raises(OSError, match="CERTIFICATE_VERIFY_FAILED") as caught:
            stat(uri)
        assert not isinstance(caught.value, Unavailable)
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", certificate)
        assert stat(uri) is None


def test_an_outage_is_reported_in_the_end_without_the_token(monkeypatch, token):
    monkeypatch.setenv("REELSIFT_STORE_PATIENCE", "0.2")
    with refusing_url() as url:
        monkeypatch.setenv("REELSIFT_WEBHDFS", url)
        with pytest.raises(Unavailable, match=r"hdfs:///a: .*refused") as caught:
            stat("hdfs:///a")
    assert token not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize(
    ("status", "body", "kind", "message"),
    [
        (401, "", PermissionError, "delegation token"),
        (200, "<html>", OSError, "does not speak WebHDFS"),
        (403, {"exception": "InvalidToken", "message": "expired"}, PermissionError, "expired"),
    ],
)
def test_a_refusal_is_not_retried_or_taken_for_absence(namenode, status, body, kind, message):
    text = body if isinstance(body, str) else json.dumps({"RemoteException": body})
    namenode.fail("GET", (status, text.encode()))
    with pytest.raises(kind, match=message):
        stat(f"webhdfs://{namenode.address}/a")
    assert len(namenode.requests) == 1
