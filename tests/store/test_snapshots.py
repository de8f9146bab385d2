import random

import pytest

from reelsift import InputError, ReelsiftError
from reelsift.store.records import Change, File, Part, Video
from reelsift.store.store import Store


def change(versions, file):
    videos = tuple(Video(id_, path, 1, 1, width=8) for path, id_ in versions.items())
    return Change(
        videos=videos,
        parts=(Part("stage", File(file, 1, ""), dict.fromkeys(versions.values(), 1)),),
    )


@pytest.mark.parametrize("seed", range(5))
def test_each_live_video_counts_once_from_its_newest_part(tmp_path, seed):
    rng, store, model = random.Random(seed), Store(str(tmp_path)), {}
    snapshot = store.latest()
    for step in range(12):
        versions = {f"v{n}": 10 * n + rng.randrange(2) for n in rng.sample(range(6), 3)}
        assert store.publish(snapshot, [change(versions, str(step))], f"run{step}")
        model |= {path: (id_, str(step)) for path, id_ in versions.items()}
        snapshot = store.latest(snapshot)
        for each in (snapshot, Store(str(tmp_path)).latest()):
            held = [(id_, part.file.name) for part in each.parts("stage") for id_ in part.videos]
            assert sorted(held) == sorted(model.values())


def test_of_two_runs_one_publishes_and_a_retry_knows_itself(tmp_path):
    store = Store(str(tmp_path))
    empty = store.latest()
    assert store.publish(empty, [change({"a": 1}, "x")], "first")
    assert not store.publish(empty, [change({"b": 2}, "y")], "second")
    assert store.publish(empty, [change({"a": 1}, "x")], "first")
    assert list(store.latest().videos) == ["a"]


def test_a_newer_format_is_refused_by_name(tmp_path):
    store = Store(str(tmp_path))
    store.write("snapshots/00000001.json", b'{"format": 99}')
    with pytest.raises(InputError, match="format 99"):
        store.latest()


def test_a_lost_manifest_is_not_mistaken_for_the_end(tmp_path):
    store = Store(str(tmp_path))
    for number in range(3):
        store.publish(store.latest(), [change({"a": number}, "x")], str(number))
    (tmp_path / "snapshots/00000002.json").unlink()
    with pytest.raises(ReelsiftError, match=r"00000002\.json is missing"):
        store.latest()
