from contextlib import suppress

import numpy as np
import pyarrow.parquet as pq
import pytest

from reelsift import ReelsiftError
from reelsift.arrays import Ragged, offsets_of
from reelsift.store.store import Store
from reelsift.store.tables import read_row_groups, read_table, write_table


def frames(rng, videos):
    counts = rng.integers(0, 5, len(videos)) * rng.integers(0, 2)
    items = {
        "descriptors": rng.integers(0, 256, (counts.sum(), 128), np.uint8),
        "keypoints": rng.random((counts.sum(), 4), np.float32),
        "frame": rng.integers(0, 9, counts.sum(), np.int32),
    }
    return Ragged(
        {"video": np.array(videos), "time": rng.random(len(videos))}, offsets_of(counts), items
    )


def assert_same(found, expected):
    np.testing.assert_equal(vars(found), vars(expected))


@pytest.mark.parametrize("seed", range(8))
def test_tables_come_back_whole_or_narrowed(tmp_path, seed):
    rng, store = np.random.default_rng(seed), Store(str(tmp_path))
    groups = [frames(rng, videos) for videos in ([1, 1, 2], [3, 3], [2, 4])]
    file, whole = write_table(store, "data", groups), Ragged.join(groups)
    assert_same(read_table(store, file), whole)
    narrowed = list(read_row_groups(store, file, videos={2}))
    assert len(narrowed) == 2
    assert_same(Ragged.join(narrowed), whole.take(whole.rows["video"] == 2))
    plain = pq.read_table(tmp_path / file.name).to_pylist()
    assert (
        b"".join(d for row in plain for d in row["descriptors"])
        == whole.items["descriptors"].tobytes()
    )


def test_a_flipped_byte_is_reported(tmp_path):
    store = Store(str(tmp_path))
    file = write_table(
        store, "data", [Ragged.one({"descriptors": np.ones((999, 128), np.uint8)}, video=1)]
    )
    content = bytearray((tmp_path / file.name).read_bytes())
    content[len(content) // 2] ^= 1
    (tmp_path / file.name).write_bytes(content)
    with pytest.raises(ReelsiftError, match=f"{file.name} is damaged"):
        read_table(store, file)


@pytest.mark.parametrize("bits", [1, 2, 16, 255])
def test_no_flipped_byte_anywhere_changes_what_is_read(tmp_path, bits):
    store, rng = Store(str(tmp_path)), np.random.default_rng(0)
    items = {"descriptors": rng.integers(0, 256, (5, 8), np.uint8)}
    table = Ragged({"video": np.array([1, 1, 2])}, offsets_of([2, 0, 3]), items)
    file = write_table(store, "data", [table])
    content = (path := tmp_path / file.name).read_bytes()
    for at in range(len(content)):
        path.write_bytes(content[:at] + bytes([content[at] ^ bits]) + content[at + 1 :])
        with suppress(ReelsiftError):
            assert_same(Ragged.join(list(read_row_groups(store, file, videos={1, 2}))), table)
