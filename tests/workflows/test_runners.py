import pytest

from reelsift import Collection, ReelsiftError

PRESETS = ["tno-ins", "instances", "nii-tree", "nii-glocal"]


def rankings(archive, store, presets, **options):
    collection = Collection(store, **options)
    collection.ingest(archive.videos, presets)
    return {preset: collection.search_topics(archive.topics, preset=preset) for preset in presets}


@pytest.fixture(scope="module")
def expected(archive, tmp_path_factory):
    store = tmp_path_factory.mktemp("store")
    found = rankings(archive, store, PRESETS, runner="inline")
    for preset in PRESETS[:2]:
        assert {hit.shot for hit in found[preset][:2]} == archive.relevant
    return found


@pytest.mark.parametrize(
    ("options", "presets"),
    [
        ({"runner": "local"}, PRESETS[:2]),
        ({"runner": "inline", "chunk_mb": 0.03}, PRESETS),
        ({"chunk_mb": 0.05, "cores": 3, "progress": True}, PRESETS),
    ],
)
def test_runner_and_chunk_size_change_nothing(archive, tmp_path, expected, options, presets):
    assert rankings(archive, tmp_path, presets, **options) == {p: expected[p] for p in presets}
    assert list((tmp_path / "work").iterdir()) == []


@pytest.mark.parametrize("runner", [None, "inline", "local"])
def test_a_tasks_real_trouble_reaches_the_caller(archive, tmp_path, runner):
    Collection(tmp_path).ingest(archive.videos, "tno-ins")
    chunk = next(tmp_path.rglob("*.parquet"))
    chunk.write_bytes(chunk.read_bytes()[:-9])
    with pytest.raises(ReelsiftError, match=f"{chunk.name} is damaged"):
        Collection(tmp_path, runner=runner).search_topics(archive.topics)


def test_a_worker_without_reelsift_is_explained(tmp_path):
    conf = tmp_path / "mrjob.conf"
    conf.write_text("runners: {local: {python_bin: /usr/bin/env python3 -S}}")
    with pytest.raises(ReelsiftError, match="No module named"):
        Collection(tmp_path / "store", runner="local", conf=conf).doctor()


def test_doctor_passes_here(archive, tmp_path):
    (checkup,) = Collection(tmp_path, runner="local").doctor(archive.videos)
    assert checkup.problems == []
