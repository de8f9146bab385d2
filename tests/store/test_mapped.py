from pathlib import Path

import numpy as np
import pytest

from reelsift import ReelsiftError
from reelsift.arrays import Ragged
from reelsift.store.mapped import map_table, write_mappable
from reelsift.store.store import Store


@pytest.mark.parametrize("count", [0, 5])
def test_a_mapped_table_is_what_was_written_and_a_flipped_byte_is_reported(tmp_path, count):
    rng, store = np.random.default_rng(0), Store(str(tmp_path))
    items = {"code": rng.integers(0, 256, (count, 16), np.uint8), "frame": np.arange(count)}
    table = Ragged({"word": np.array([7], np.int32)}, np.array([0, count], np.int32), items)
    file = write_mappable(store, "data", table)
    np.testing.assert_equal(vars(map_table(store, file)), vars(table))
    if count:  # A copy would give the same values.
        mapped = map_table(store, file)
        assert str(tmp_path / file.name) in Path("/proc/self/maps").read_text()
        del mapped

    content = bytearray((tmp_path / file.name).read_bytes())
    content[len(content) // 2] ^= 1
    (tmp_path / file.name).write_bytes(content)
    with pytest.raises(ReelsiftError, match="is damaged"):
        map_table(store, file)
