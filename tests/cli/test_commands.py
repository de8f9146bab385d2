import csv
import json
import shutil
from html.parser import HTMLParser

import numpy as np
import pytest

from tests.footage import write_image

NASTY = '=<script>"a b"&'


@pytest.fixture(scope="module")
def home(archive, cli, tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    shutil.copytree(archive.videos, home / "videos")
    (home / "videos/a.mp4").rename(home / f"videos/{NASTY}.mp4")
    (home / "videos/empty.mp4").touch()
    shutil.copytree(archive.topics / "badge", home / "topics" / NASTY)
    write_image(home / "flat.png", np.full((64, 64), 128, np.uint8))
    write_image(home / "black.png", np.zeros((192, 256), np.uint8))
    shutil.copy(archive.image, home / "q.png")
    done = cli("ingest", "videos", "--store", "store", cwd=home, status=3)
    assert (done.stdout, "empty.mp4 (empty: " in done.stderr) == ("", True)
    return home


def search(cli, home, *options):
    return cli("search", "--store", "store", "--top", 2, *options, cwd=home).stdout.splitlines()


def test_json_has_the_fixed_fields(cli, home):
    hits = list(
        map(json.loads, search(cli, home, "q.png", "--box", "70,50,180,150", "--format", "json"))
    )
    assert [hit["rank"] for hit in hits] == [1, 2]
    hit = next(hit for hit in hits if hit["shot"] == "c_4")
    expected = {"query": "q", "video": str(home / "videos/c.mp4"), "start": 3.0, "end": 4.0}
    assert expected.items() <= hit.items()
    assert hits[0]["score"] >= hits[1]["score"] > 0


def test_names_stay_text_in_csv_trec_and_the_report(cli, home):
    rows = list(csv.DictReader(search(cli, home, "--topics", "topics", "--format", "csv")))
    assert {row["query"] for row in rows} == {f"'{NASTY}"}
    assert {row["shot"] for row in rows} == {f"'{NASTY}_2", "c_4"}
    lines = search(cli, home, "--topics", "topics", "--format", "trec", "--report", "r.html")
    assert [len(line.split()) for line in lines] == [6, 6]
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.append(tag), texts.append
    parser.feed((home / "r.html").read_text())
    assert ("script" in tags, tags.count("img"), NASTY in texts) == (False, 3, True)


def test_a_moment_is_searched_for_within_a_filter(cli, home):
    moment = ("videos/c.mp4", "--at", "0:03.5", "--box", "120,70,230,170", "--format", "json")
    hits = list(map(json.loads, search(cli, home, *moment, "--folder", f"videos/{NASTY}.mp4")))
    assert (hits[0]["query"], hits[0]["shot"]) == ("c@0:00:03.500", f"{NASTY}_2")
    assert {hit["video"] for hit in hits} == {str(home / f"videos/{NASTY}.mp4")}


def test_status_sums_up(cli, home):
    summary = json.loads(cli("status", "--store", home / "store", "--format", "json").stdout)
    assert {
        "presets": ["instances"],
        "videos": 3,
        "refused": 1,
        "shots": 12,
    }.items() <= summary.items()


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ("search q.png --store nowhere", "run `reelsift ingest`"),
        ("search q.png --store store --preset instnces", "use one of"),
        ("search q.png --store store --preset tno-ins", "--preset tno-ins"),
        ("search q.png --store store --mask black.png", "paint the object"),
        ("search q.png --store store --mask flat.png", "draw the mask on that image"),
        ("search q.png --store store --box 500,500,600,600", "covers none"),
        ("search q.png --store store --box 1,2", "left,top,right,bottom"),
        ("search flat.png --store store", "no keypoints"),
        ("search videos/c.mp4 --store store", "with --at"),
        ("search --store store", "give either"),
        ("search videos/c.mp4 --at soon --store store", "1:23.5"),
        ("search q.png --store store --since 1/2/2024", "2024-03-31"),
        ("search --text badge --store store", "neural"),
        ("serve --store store --allow-host videos.example", "needs a token"),
        ("ingest missing --store store", "check the path"),
        ("ingest topics --store store", "no video or sound files"),
        ("ingest videos --store q.png", "a store is a folder"),
        ("ingest videos --store ftp://host/x", "unknown kind of location"),
        ("ingest videos --store store -r emr", "needs an s3:// store"),
    ],
)
def test_bad_input_gets_one_line_of_advice(cli, home, arguments, advice):
    (line,) = cli(*arguments.split(), cwd=home, status=2).stderr.splitlines()
    assert advice in line


def test_the_demo_finds_the_four_pagodas(cli, tmp_path):
    lines = cli("demo", cwd=tmp_path).stdout.splitlines()
    verified = {line.split()[4] for line in lines if " yes " in line}
    assert verified == {"palace_2", "garden_2", "souvenirs_1", "souvenirs_4"}
    assert lines[-1] == f"Report: {tmp_path}/reelsift-demo/report.html"
    assert (tmp_path / "reelsift-demo/report.html").stat().st_size > 50_000
