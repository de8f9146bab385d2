import numpy as np
import pytest

from reelsift import Collection, InputError
from reelsift.presets import load_preset
from reelsift.store.store import Store
from reelsift.store.tables import read_table
from reelsift.workflows.launch import Launcher
from reelsift.workflows.vocabularies import load_tree
from tests.footage import paste, scene, write_shots, write_video


def vocabulary(folder):
    (model,) = Store(str(folder)).latest().vocabularies.values()
    return model.file


def test_videos_append_until_the_vocabulary_is_outgrown(archive, tmp_path):
    collection = Collection(tmp_path / "store")
    collection.ingest([archive.videos / "a.mp4", archive.videos / "b.mp4"])
    first = vocabulary(tmp_path / "store")
    collection.ingest(archive.videos)
    assert vocabulary(tmp_path / "store") == first
    assert {hit.shot for hit in collection.search_topics(archive.topics, top=2)} == archive.relevant
    more = write_shots(tmp_path / "more.mp4", list(map(scene, range(50, 60))))
    collection.ingest(more)
    at_once = Collection(tmp_path / "at-once")
    at_once.ingest([archive.videos, more])
    assert (
        vocabulary(tmp_path / "store").sha256
        == vocabulary(tmp_path / "at-once").sha256
        != first.sha256
    )
    assert collection.search_topics(archive.topics) == at_once.search_topics(archive.topics)


def test_another_store_can_reuse_a_codebook(archive, tmp_path):
    borrower = Collection(tmp_path / "borrower")
    with pytest.raises(InputError, match="has no codebook"):
        borrower.ingest(archive.videos / "a.mp4", codebook_from=tmp_path / "lender")
    Collection(tmp_path / "lender").ingest(archive.videos / "b.mp4")
    borrower.ingest(archive.videos, codebook_from=tmp_path / "lender")
    assert vocabulary(tmp_path / "borrower").sha256 == vocabulary(tmp_path / "lender").sha256
    assert {hit.shot for hit in borrower.search_topics(archive.topics, top=2)} == archive.relevant


@pytest.mark.parametrize("shape", ["words = 64", "words = 64, branching = 4"])
def test_a_sample_too_large_for_one_task_is_shared_out(archive, tmp_path, monkeypatch, shape):
    errors, reducers, run = [], [], Launcher.run

    def counted(launcher, job, *arguments, **named):
        records = run(launcher, job, *arguments, **named)
        reducers.append(len(records) if job == "codebook" else 0)
        return records

    monkeypatch.setattr(Launcher, "run", counted)
    for budget in (10**6, 400):
        preset = tmp_path / "small.toml"
        preset.write_text(f"""
            scorer = {{ kind = "intersection" }}
            [[channels]]
            index.encoding = {{ kind = "node-counts" }}
            index.codebook = {{ {shape}, samples_per_task = {budget} }}
        """)
        Collection(tmp_path / str(budget)).ingest(archive.videos, str(preset))
        store = Store(str(tmp_path / str(budget)))
        tree = load_tree(store, vocabulary(store.uri), beam=16)
        chunks = store.latest().parts(load_preset(str(preset)).channels[0].features_stage)
        descriptors = np.vstack(
            [read_table(store, chunk.file).items["descriptors"] for chunk in chunks]
        )
        assert len(tree) == 64
        errors.append(tree.nearest(descriptors, 1).distances.mean())
    assert max(reducers) > 4
    assert errors[1] < 1.08 * errors[0]


def test_a_still_shot_is_described_once_but_a_small_change_is_seen(tmp_path):
    still = scene(0, 640, 480)
    frames = [still] * 5 + [paste(still, scene(1, 20, 20), 300, 200)] * 5
    Collection(tmp_path / "store").ingest(write_video(tmp_path / "v.mp4", frames, rate=1))
    store = Store(str(tmp_path / "store"))
    (chunk,) = store.latest().parts(load_preset("instances").channels[0].features_stage)
    assert read_table(store, chunk.file).rows["time"].tolist() == [0, 5]
