import random
from contextlib import suppress

import pytest

from reelsift import InputError, ReelsiftError
from reelsift.store import cleaning, history
from reelsift.store.records import Change, File, Part, Video
from reelsift.store.snapshot import Snapshot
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


@pytest.fixture
def old_store(tmp_path, monkeypatch):
    """With 50 snapshots, pruned; and the fifth of them."""
    monkeypatch.setattr(cleaning, "SETTLE", 0)
    monkeypatch.setattr(history, "CHECKPOINT_EVERY", 8)
    store = Store(str(tmp_path))
    snapshots = [store.latest()]
    for n in range(50):
        snapshots.append(store.publish(snapshots[-1], [change({f"v{n % 9}": n}, f"{n}")], f"{n}"))
    cleaning.clean(store, snapshots[-1], 0)
    assert (list(store.history.listing()), store.latest()) == (list(range(40, 51)), snapshots[-1])
    return store, snapshots[5]


def test_the_newest_snapshot_costs_a_checkpoint_and_a_few_manifests(old_store, monkeypatch):
    store, early = old_store
    expected, names, read = store.latest(), [], store.filesystem.read
    monkeypatch.setattr(store.filesystem, "read", lambda uri: names.append(uri) or read(uri))
    assert store.latest(early) == expected
    assert [name[-7:] for name in names] == ["48.json", "49.json", "50.json"]


def test_a_slow_writer_cannot_publish_a_pruned_number(old_store):
    store, early = old_store
    for parent in (early, Snapshot()):
        assert not store.publish(parent, [change({"late": 99}, "late")], "late")
    assert min(store.history.listing()) == 40


def test_a_damaged_checkpoint_has_a_spare(old_store, tmp_path, caplog):
    store, _ = old_store
    expected = store.latest()
    (tmp_path / "checkpoints/00000048.json").write_text("{")
    assert store.latest() == expected
    assert "00000048.json is damaged" in caplog.text


def test_no_flipped_bit_in_a_manifest_changes_the_snapshot(tmp_path):
    store = Store(str(tmp_path))
    expected = store.publish(store.latest(), [change({"a": 1}, "x")], "run")
    content = (path := tmp_path / "snapshots/00000001.json").read_bytes()
    for at in range(len(content)):
        path.write_bytes(content[:at] + bytes([content[at] ^ 2]) + content[at + 1 :])
        with suppress(history.Unreadable):
            assert store.latest() == expected
