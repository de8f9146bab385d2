import csv
import io
import json
import shutil
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import asdict
from http.client import HTTPConnection
from xml.etree import ElementTree

import av
import boto3
import numpy as np
import pytest
from PIL import Image

from reelsift import Collection, InputError
from reelsift.web.guard import MOST_BYTES, Access
from reelsift.workflows.filters import Filter
from tests.footage import scene
from tests.store.filesystem_servers import moto_server, use_fake_aws
from tests.web.serving import NASTY, TOKEN, serving

MASKED = [{"source": 0, "mask": 1}]


def test_http_gives_the_apis_own_hits(client, home, archive):
    def both(query, **options):
        answer = client.search(archive.image, archive.mask, pictures=MASKED, **query).json()
        hits = home.collection.search(archive.image, mask=archive.mask, **options)
        assert answer["hits"] == list(map(asdict, hits))
        assert answer["videos"].keys() == {hit.video for hit in hits}
        return hits

    first, _, third, *_ = both({})
    both({"since": "2021-01-01", "top": 2}, within=Filter(since="2021-01-01"), top=2)
    both({"right": [asdict(first)], "wrong": [asdict(third)]}, right=[first], wrong=[third])


def test_openapi_describes_every_route_and_no_page_loads_it_from_elsewhere(client):
    described = client.get("/api/openapi.json").json()
    routes = {"status", "videos", "search", "detect", "frame", "clip", "export", "session"}
    assert described["paths"].keys() == {f"/api/{route}" for route in routes}
    assert {"pictures", "wrong", "since"} <= set(
        described["components"]["schemas"]["Search"]["properties"]
    )
    assert client.get("/docs").status_code == 404
    assert "default-src 'none'" in client.get("/").headers["content-security-policy"]


def test_names_stay_text_in_exports(client, archive, tmp_path):
    hits = client.search(shutil.copy(archive.image, tmp_path / "=<b>&.png"), top=4).json()["hits"]

    def export(layout):
        return client.post("/api/export", json={"format": layout, "hits": hits}).text

    assert list(map(json.loads, export("json").splitlines())) == hits
    rows = list(csv.DictReader(io.StringIO(export("csv"))))
    assert ("'=<b>&", f"'{NASTY}_2") in {(row["query"], row["shot"]) for row in rows}
    values = {
        v for each in ElementTree.fromstring(export("trecvid")).iter() for v in each.attrib.values()
    }
    assert {"=<b>&", f"{NASTY}_2"} <= values
    assert [len(line.split()) for line in export("trec").splitlines()] == [6] * 4


def test_only_the_stores_videos_are_served(client, home, archive):
    frame = client.get("/api/frame", params={"video": str(home.new), "time": 1.5})
    assert abs(np.asarray(Image.open(io.BytesIO(frame.content)), int) - scene(21)).mean() < 12
    for other in (archive.videos / "b.mp4", home.folder / "old/../older/c.mp4"):
        moment = {"video": str(other), "time": 0}
        assert client.get("/api/frame", params=moment).status_code == 404
        assert client.get("/api/clip", params=moment | {"start": 0, "end": 1}).status_code == 404
    elsewhere = {"video": str(archive.videos / "b.mp4"), "time": 0}
    assert "no such video" in client.search(pictures=[{"source": elsewhere}]).json()["detail"]


@pytest.mark.parametrize(
    ("query", "advice"),
    [
        ({"pictures": [{"source": 3}]}, "names file 3"),
        ({"pictures": [{"source": 0}] * 101}, "101 examples"),
        ({"pictures": [{"source": 0, "box": [900, 900, 999, 999]}]}, "covers none"),
        ({"text": "words"}, "not both"),
        ({"preset": "/some/file.toml"}, "no preset"),
        ({"since": "soon"}, "since"),
        ({"folder": "/misspelt/key"}, "folder"),
        ({"top": 10**9}, "top"),
    ],
)
def test_bad_queries_get_advice(client, archive, query, advice):
    response = client.search(archive.image, **query)
    assert (response.status_code, advice in response.json()["detail"]) == (400, True)


def test_what_is_not_a_picture_or_is_too_large_is_refused(client, home):
    assert "c.mp4: not a readable image" in client.search(home.new).json()["detail"]
    assert "neural" in client.search(text="a badge").json()["detail"]
    long = {"video": str(home.new), "start": 0, "end": 3600}
    assert client.get("/api/clip", params=long).status_code == 400
    assert client.post("/api/search", content=iter([b"of unknown length"])).status_code == 411
    connection = HTTPConnection(client.base_url.host, client.base_url.port)
    connection.request("POST", "/api/search", headers={"Content-Length": MOST_BYTES + 1})
    assert connection.getresponse().status == 413  # with none of the body sent
    connection.close()


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:1", "Origin": "http://localhost:1"}, 200),
        ({"Host": "[::1]:1"}, 200),
        ({"Host": "other.example"}, 421),
        ({"Host": "localhost.example"}, 421),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
    ],
)
def test_host_and_origin_are_checked(client, headers, status):
    assert client.get("/api/status", headers=headers).status_code == status


def test_beyond_loopback_a_token_is_needed():
    for options in ({"host": "0.0.0.0"}, {"host": ""}, {"names": ["videos.example"]}):
        with pytest.raises(InputError, match="needs a token"):
            Access(**options)
    with pytest.raises(InputError, match="16 or more"):
        Access(token="")
    access = Access("0.0.0.0", ["Videos.example"], TOKEN)
    known = [access.knows(host) for host in ("192.0.2.1:80", "videos.example", "other.example")]
    assert known == [True, True, False]


def test_eight_clients_during_an_ingestion_each_see_one_snapshot(archive, cli, tmp_path):
    """The store grows threefold, so the second snapshot also has another vocabulary."""
    store, expected = tmp_path / "store", {}
    collection = Collection(store)
    collection.ingest(archive.videos / "c.mp4")
    expected[1] = list(map(asdict, collection.search(archive.image)))

    def ask_until_new(_):
        answers = []
        while not answers or (answers[-1]["snapshot"] == 1 and not has_failed()):
            answers.append(client.search(archive.image).raise_for_status().json())
            hit = {name: answers[-1]["hits"][0][name] for name in ("video", "time")}
            client.get("/api/frame", params=hit).raise_for_status()
            wait([ingestion], 0.5)  # which would otherwise get little of the processor
        return answers

    def has_failed():
        return ingestion.done() and ingestion.exception()

    with serving(store) as client, ThreadPoolExecutor(9) as pool:
        answers = [client.search(archive.image).json()]
        ingestion = pool.submit(cli, "ingest", archive.videos, "--store", store)
        answers += [each for own in pool.map(ask_until_new, range(8)) for each in own]
    expected[2] = list(map(asdict, collection.search(archive.image)))
    assert expected[1] != expected[2]
    assert {answer["snapshot"] for answer in answers} == {1, 2}
    assert all(answer["hits"] == expected[answer["snapshot"]] for answer in answers)


def test_a_source_on_s3_plays_until_it_is_gone(archive, monkeypatch, tmp_path):
    with moto_server() as url:
        use_fake_aws(monkeypatch, f"http://{url}")
        s3, wanted = (
            boto3.Session().client("s3"),
            {"video": "s3://videos/c.mp4", "start": 1, "end": 2},
        )
        s3.create_bucket(Bucket="videos")
        s3.upload_file(archive.videos / "c.mp4", "videos", "c.mp4")
        Collection(tmp_path).ingest("s3://videos")
        with serving(tmp_path) as client:
            with av.open(io.BytesIO(client.get("/api/clip", params=wanted).content)) as clip:
                first = next(clip.decode()).to_ndarray(format="rgb24")
            assert abs(first.astype(int) - scene(21)).mean() < 12
            s3.delete_object(Bucket="videos", Key="c.mp4")
            gone = client.get("/api/clip", params=wanted | {"start": 0})
            assert (gone.status_code, "has moved" in gone.text) == (422, True)
