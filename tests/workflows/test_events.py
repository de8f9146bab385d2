import json
import shutil

import pytest

from reelsift import Collection, InputError
from reelsift.workflows.launch import Launcher
from tests.events import clip, nearly, sound, stripes, write_clip
from tests.footage import scene, write_image, write_shots

LABELS = ["across", "down", "whistle"]


def leaders(collection, model, count=3):
    """For each label, the best unseen clips."""
    hits = [hit for hit in collection.detect(model) if "/train/" not in hit.video]
    return {label: [hit for hit in hits if hit.query == label][:count] for label in LABELS}


def trained(store, events, preset="events", **options):
    collection = Collection(store, **options)
    training = collection.train(events.labels, "moves", preset=preset)
    collection.ingest(events.unseen, preset)
    return collection, training


@pytest.fixture(scope="module")
def store(events, tmp_path_factory):
    folder = tmp_path_factory.mktemp("store")
    trained(folder, events)
    return folder


@pytest.fixture
def collection(store, tmp_path):
    return Collection(shutil.copytree(store, tmp_path / "store"))


def test_motion_and_sound_are_learned_and_silent_clips_take_part(collection):
    for label, hits in leaders(collection, "moves").items():
        assert sorted(hit.shot for hit in hits) == [f"test/{label}{n}.mkv" for n in range(3)]
        assert all(0 < hit.score < 1 for hit in hits)
        assert hits[0].detected


def test_a_hit_points_to_its_evidence(collection, tmp_path):
    frames = clip(900, (0, 0), 8) + clip(900, (1, 0), 4) + clip(900, (0, 0), 4)
    collection.ingest(write_clip(tmp_path / "long.mkv", frames), "events")
    (hit,) = (h for h in collection.detect("moves") if (h.query, h.shot) == ("across", "long"))
    assert (hit.start, hit.end) == (8, 12)


@pytest.mark.parametrize("options", [{"runner": "inline", "chunk_mb": 0.1}, {"runner": "local"}])
def test_runner_and_chunk_size_change_nothing(events, collection, tmp_path, options):
    if options["runner"] == "local":  # Only the two jobs that no other test runs there.
        other = Collection(shutil.copytree(tmp_path / "store", tmp_path / "other"), **options)
        other.train(events.labels, "moves")
    else:
        other, _ = trained(tmp_path / "other", events, **options)
    assert other.detect("moves") == nearly(collection.detect("moves"))


def test_a_model_keeps_its_vocabulary_as_the_store_grows(collection, tmp_path):
    before = leaders(collection, "moves")
    collection.ingest(
        write_clip(tmp_path / "long.mkv", clip(7, (0, 0), 100), sound(7, 300, 100)), "events"
    )
    after = leaders(collection, "moves")
    assert after["whistle"] == nearly(before["whistle"])


def test_a_model_of_another_codebook_is_refused(events, collection, tmp_path):
    with pytest.raises(InputError, match="moves was trained on another codebook"):
        collection.detect("moves", preset="tno-med")
    Collection(tmp_path / "lender").ingest(events.unseen, "events")
    collection.ingest(events.unseen, "events", codebook_from=tmp_path / "lender")
    with pytest.raises(InputError, match="moves was trained on another codebook"):
        collection.detect("moves")


@pytest.mark.parametrize(
    ("row", "message"),
    [("across0.mkv,rare", "rare has 1 usable"), ("gone.mkv,down", "gone.mkv has a label")],
)
def test_bad_labels_are_refused_before_any_job(events, tmp_path, monkeypatch, row, message):
    monkeypatch.setattr(Launcher, "run", None)
    table = events.labels.with_name(f"{tmp_path.name}.csv")
    table.write_text(f"{events.labels.read_text()}\n{row}")
    with pytest.raises(InputError, match=message):
        Collection(tmp_path).train(table, "bad")
    assert list(tmp_path.iterdir()) == []


@pytest.fixture(scope="module")
def concepts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("concepts")
    for seed in range(12):
        write_image(folder / f"bars/{seed}.png", stripes(seed, 1))
        write_image(folder / f"bands/{seed}.jpg", stripes(seed + 20, 0))
        write_image(folder / f"clutter/{seed}.png", scene(seed + 40, 128, 96))
        write_clip(folder / f"high/{seed}.flac", samples=sound(seed, 2500))
        write_clip(folder / f"low/{seed}.flac", samples=sound(seed, 300))
    return folder


def test_nii_sin_ranks_shots_and_leaves_its_examples_out(concepts, tmp_path):
    pictures = shutil.copytree(
        concepts, tmp_path / "pictures", ignore=shutil.ignore_patterns("high", "low")
    )
    collection = Collection(tmp_path / "store")
    collection.train(pictures, "looks", preset="nii-sin")
    with pytest.raises(InputError, match="has no videos"):
        collection.detect("looks")
    shots = [scene(90, 128, 96), stripes(91, 0), stripes(92, 1)]
    collection.ingest(write_shots(tmp_path / "v.mp4", shots, seconds=3), "nii-sin")
    hits = collection.detect("looks")
    assert len(hits) == 9
    assert {h.query: h.shot for h in hits if h.rank == 1} == {
        "clutter": "v_1",
        "bands": "v_2",
        "bars": "v_3",
    }


def test_the_full_tno_system_with_a_concept_bank(events, concepts, tmp_path):
    collection, training = trained(tmp_path / "store", events, "tno-med")
    assert {row["feature"] for row in training.figures()} == {*training.features, "fused"}
    bank = collection.train(concepts, "bank", preset="tno-med")
    by_label = {
        label: {r["feature"] for r in bank.figures() if r["label"] == label}
        for label in ("high", "bars")
    }
    assert by_label == {
        "high": {"MFCC", "fused"},
        "bars": {"SIFT", "Opponent-SIFT", "LBP", "fused"},
    }
    training = collection.train(events.labels, "moves", preset="tno-med", concepts="bank")
    figures = {(row["label"], row["feature"]): row["AP"] for row in training.figures()}
    assert figures["whistle", "MFCC concepts"] > 0.9
    for label, hits in leaders(collection, "moves", 1).items():
        assert label in hits[0].shot

    (concepts / "bars/0.png").rename(tmp_path / "away.png")
    with pytest.raises(InputError, match="bars has 11 usable examples and needs 12"):
        collection.train(concepts, "bank", preset="tno-med")
    (tmp_path / "away.png").rename(concepts / "bars/0.png")


def test_the_commands_from_training_to_evaluation(events, cli, tmp_path):
    store = ("--store", tmp_path / "store")
    table = cli(
        "train", *store, "--labels", events.labels, "--model", "m", "--report", tmp_path / "t.html"
    )
    assert "pMiss@TER" in table.stdout
    assert "<svg" in (tmp_path / "t.html").read_text()
    cli("ingest", events.unseen, *store)
    run = cli(
        "detect", *store, "--model", "m", "--format", "json", "--report", tmp_path / "d.html"
    ).stdout
    assert (tmp_path / "d.html").read_text().count("<img") == len(run.splitlines()) == 3 * 44
    (tmp_path / "run.json").write_text(run)
    overall = cli(
        "eval", tmp_path / "run.json", events.truth, "--format", "json"
    ).stdout.splitlines()[-1]
    assert json.loads(overall)["AP"] > 0.9
    assert "run `reelsift train`" in cli("detect", *store, "--model", "x", status=2).stderr
