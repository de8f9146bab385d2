"""A store on HDFS through kills, damage, removal and clean-up. Tasks run on this machine."""

import pytest

from reelsift import ReelsiftError
from reelsift.collection.nightly import nightly
from reelsift.store import cleaning, history
from tests.upkeep import Site, sabotaged


def test_nights_on_hdfs(hdfs_folder, tmp_path, monkeypatch):
    monkeypatch.setattr(history, "CHECKPOINT_EVERY", 2)
    monkeypatch.setattr(cleaning, "SETTLE", 0)
    site, calm = Site(tmp_path / "site", hdfs_folder, keep_days=0), Site(tmp_path / "calm")
    for seed, (step, fault) in enumerate([(3, "task"), (4, "driver"), (6, "driver"), (3, "full")]):
        published = site.rows()
        site.fill(1, seed)
        assert sabotaged(site, lambda: nightly(site.config), step, fault)
        assert site.rows().items() >= published.items()
        site.night()
    calm.fill(4)
    calm.night()
    assert (site.rows(), site.ranking()) == (calm.rows(), calm.ranking())

    site.flip(name := min(site.store.latest().files))
    with pytest.raises(ReelsiftError, match=f"{name} is damaged"):
        site.ranking()
    assert [each.repaired for each in site.collection.verify(repair=True)] == [True]
    assert site.ranking() == calm.ranking()

    for each in (site, calm):
        each.collection.remove(each.videos / "v01.mp4")
        each.night()
    assert site.rows() == calm.rows()
    assert site.files() == site.store.latest().files.keys()
    assert (site.files("work"), min(site.store.history.listing()) > 1) == (set(), True)
