import json
import logging
import shutil

import numpy as np
import pytest

from reelsift import Collection, InputError
from reelsift.formats.kits import Kit
from reelsift.workflows.filters import Filter
from tests.events import nearly, sound, stripes, write_clip
from tests.footage import scene, write_image

LOOKS = {
    "fence": lambda seed: stripes(seed, 1),
    "stairs": lambda seed: np.minimum(stripes(seed, 0), stripes(seed, 1)),
    "poodle": lambda seed: scene(seed, 128, 96),
}
PITCHES = {"whistle": 2500, "engine": 300}
KITS = {
    "quiet": Kit("A fence without a whistle"),
    "loud": Kit("Fences", evidence={"audio": ["whistles"]}),
    "dog": Kit("Grooming a dog"),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A store with a bank, and four clips of each look with each sound."""
    folder = tmp_path_factory.mktemp("kits")
    for kind, (name, look) in enumerate(LOOKS.items()):
        for seed in range(12):
            write_image(folder / f"concepts/{name}/{seed}.png", look(20 * kind + seed))
        for number, (noise, hertz) in enumerate(4 * list(PITCHES.items())):
            seed, path = 100 + 10 * kind + number, folder / f"clips/{name}-{noise}-{number}.mkv"
            write_clip(path, [look(seed)] * 12, sound(seed, hertz))
    for name, hertz in PITCHES.items():
        for seed in range(12):
            write_clip(folder / f"concepts/{name}/{seed}.flac", samples=sound(seed, hertz))
    collection = Collection(folder / "store")
    collection.ingest(folder / "clips", "tno-med-zero")
    with pytest.raises(InputError, match="no concept bank for tno-med-zero"):
        collection.detect_kits(KITS)
    collection.train(folder / "concepts", "bank", preset="tno-med-zero")
    return folder


@pytest.fixture
def collection(folder, tmp_path):
    return Collection(shutil.copytree(folder / "store", tmp_path / "store"))


def leaders(hits, query, count):
    return {hit.shot.rpartition("-")[0] for hit in hits if hit.query == query and hit.rank <= count}


def test_kits_rank_clips_and_negation_counts_against(collection, caplog):
    caplog.set_level(logging.INFO, "reelsift")
    hits = collection.detect_kits(KITS | {"lost": Kit("Philosophy")})
    assert leaders(hits, "quiet", 4) == {"fence-engine"}
    assert leaders(hits, "loud", 4) == {"fence-whistle"}
    assert leaders(hits, "dog", 8) == {"poodle-engine", "poodle-whistle"}
    assert all(0 < hit.score < 1 and hit.query in KITS for hit in hits)
    for told in ("AND NOT (whistle)", "No concept for: grooming", "No word of lost"):
        assert told in caplog.text


def test_runners_and_filters_change_no_score(collection, folder, tmp_path):
    hits = collection.detect_kits(KITS)
    assert Collection(tmp_path / "store", runner="local").detect_kits(KITS) == nearly(hits)
    some = collection.detect_kits(KITS, within=Filter(folder / "clips/stairs-engine-1.mkv"))
    assert [hit.score for hit in some] == [h.score for h in hits if h.shot == "stairs-engine-1"]
    assert [hit.rank for hit in some] == [1, 1, 1]


def test_a_filter_narrows_a_model_too(collection, folder):
    hits = collection.detect("bank", within=Filter(folder / "clips/stairs-engine-1.mkv"))
    assert [hit.shot for hit in hits] == ["stairs-engine-1"] * 5


def test_the_full_system_fuses_the_semantic_scores(collection, folder, tmp_path):
    rows = [
        f"{clip},{'match' * clip.name.startswith('fence')}" for clip in (folder / "clips").iterdir()
    ]
    (labels := tmp_path / "labels.csv").write_text("\n".join(["clip,event", *rows]))
    (kit := tmp_path / "other.txt").write_text("A whistle at a fence")
    with pytest.raises(InputError, match="match has examples but no kit"):
        collection.train(labels, "full", kits=kit)
    training = collection.train(labels, "full", kits=kit.rename(tmp_path / "Match.txt"))
    figures = {row["feature"]: row["AP"] for row in training.figures()}
    assert training.features[-4:] == ["MFCC", "SIFT semantic", "LBP semantic", "MFCC semantic"]
    assert min(figures["SIFT semantic"], figures["LBP semantic"]) > 0.8  # Chance is 0.33.
    hits = collection.detect("full")
    assert leaders(hits, "match", 8) == {"fence-whistle", "fence-engine"}
    (tmp_path / "Match.txt").write_text("A poodle")  # which the examples show to be undetectable
    training = collection.train(labels, "full", kits=tmp_path / "Match.txt")
    assert not any("semantic" in row["feature"] for row in training.figures())
    assert collection.detect("full") != nearly(hits)


def test_the_commands(folder, cli):
    asking = ("detect", "--store", folder / "store", "--text", "a flight", "--format", "json")
    assert "stairs.n.01" in cli("senses", "steps").stdout
    done = cli(*asking, "--sense", "Flights = stairs.n.01", "--preset", "tno-med-zero")
    assert "(stairs)  <- flight [stairs.n.01]" in done.stderr
    assert json.loads(done.stdout.splitlines()[0])["shot"].startswith("stairs")
    assert "one of --model" in cli(*asking, "--model", "bank", status=2).stderr
