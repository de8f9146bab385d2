import math
import os
import random
import time
from pathlib import Path

import pytest

from reelsift import Collection, InputError, ReelsiftError
from reelsift.store import history, leases
from reelsift.store.records import File, Part
from reelsift.store.store import Store
from reelsift.workflows import ingest, matching
from reelsift.workflows.upkeep import estimating
from reelsift.workflows.upkeep.compaction import tiered
from tests.footage import write_shots
from tests.upkeep import MOMENT, Site, picture, sabotaged

BOTH = ["tno-ins", "instances"]


def age(site, folder, seconds):
    for name in site.files(folder):
        os.utime(site.store.locate(name), (time.time() - seconds,) * 2)


def test_a_removed_video_leaves_results_then_the_disk_and_stays_out(site):
    site.configure(presets=BOTH)
    doomed, *_ = site.fill(6)
    site.night()
    ids = [site.store.latest().videos[str(doomed)].id]
    site.put("v00", 9, MOMENT + 1)
    site.night()  # The rows of its first version lie dead among the others'.
    ids += [video.id for video in site.collection.remove(doomed)]

    def is_on_disk(id_):
        return any(id_.to_bytes(8, "little") in site.store.read(name) for name in site.files())

    assert all("v00_1" not in dict(h[:2] for h in site.ranking(preset)) for preset in BOTH)
    site.collection.clean()
    assert all(map(is_on_disk, ids))
    site.collection.clean(keep_days=0)
    assert not any(map(is_on_disk, ids))
    site.night()
    moved = doomed.rename(site.videos / "elsewhere.mp4")
    site.night()
    site.collection.ingest(site.videos)
    assert site.names() == ["v01", "v02", "v03", "v04", "v05"]
    site.collection.ingest(moved)
    assert "elsewhere" in site.names()
    with pytest.raises(InputError, match="no video at or below"):
        site.collection.remove(site.videos / "v0")


def test_compaction_changes_no_answer(site, jobs):
    site.collection.ingest(site.fill(6), BOTH)
    for path in site.fill(3, 6):
        site.collection.ingest(path)
    site.collection.ingest(site.put("v01", 0, MOMENT + 1))
    before = site.rows(), [site.ranking(preset) for preset in BOTH]
    jobs.clear()
    done = site.collection.compact()
    assert (done.parts_before > 12, done.parts_after) == (True, 3)
    assert (site.rows(), [site.ranking(preset) for preset in BOTH]) == before
    assert site.collection.compact().bytes_written == 0
    assert jobs == ["encode", "merge"]


def test_chunks_merge_on_mrjobs_own_runner_too(site):
    for path in site.fill(2):
        site.collection.ingest(path, "tno-ins")
    rows = site.rows()
    assert Collection(site.store.uri, runner="local", cores=1).compact().parts_after == 1
    assert site.rows() == rows


def test_tiers_rewrite_each_byte_a_few_times_in_years():
    rng, full, parts, added, written = random.Random(0), 1 << 27, [], 0, 0
    for night in range(2000):
        size = rng.randrange(1 << 20)
        added += size
        parts.append(Part("stage", File(f"{night}", size, ""), {night: 1}))
        if chosen := tiered(parts, full):
            written += (size := sum(part.size for part in chosen))
            parts = [part for part in parts if part not in chosen]
            parts.append(Part("stage", File(f"merged{night}", size, ""), {night: 1}))
        assert len(parts) < 2 * added / full + 12
    assert written < added * math.log2(full >> 19)


@pytest.mark.parametrize("rival", ["compact", "remove", "change"])
def test_a_compaction_that_is_overtaken_doubles_and_revives_nothing(
    site, monkeypatch, tmp_path, rival
):
    for path in site.fill(3):
        site.collection.ingest(path, "tno-ins")
    publish = Store.publish

    def overtaken(*arguments):
        monkeypatch.setattr(Store, "publish", publish)
        if rival == "compact":
            site.collection.compact()
        elif rival == "remove":
            site.collection.remove(path)
            path.unlink()
        else:
            site.collection.ingest(site.put(path.stem, 5, MOMENT + 1), "tno-ins")
        return publish(*arguments)

    monkeypatch.setattr(Store, "publish", overtaken)
    site.collection.compact()
    fresh = Site(tmp_path / "fresh")
    fresh.collection.ingest(site.videos, "tno-ins")
    assert site.rows() == fresh.rows()


def test_a_long_ingestion_keeps_what_it_published_and_ends_the_same(
    site, monkeypatch, jobs, tmp_path
):
    site.fill(5)
    run = ingest._run_extract_job
    with monkeypatch.context() as patch:
        patch.setattr(
            ingest, "_run_extract_job", lambda *a: run(*a) if jobs.count("extract") < 3 else 1 / 0
        )
        with pytest.raises(ZeroDivisionError):
            site.collection.ingest(site.videos, BOTH, publish_minutes=0)
    assert site.names() == ["v00", "v01", "v02"]
    assert site.ranking("instances")[0][0] == "v00_1"
    assert len(site.collection.ingest(site.videos, BOTH, publish_minutes=0).videos) == 2
    learnings = jobs.count("codebook")
    at_once = Site(tmp_path / "at-once")
    at_once.collection.ingest(site.videos, BOTH)
    assert learnings <= 2 * (jobs.count("codebook") - learnings)
    assert [site.ranking(preset) for preset in BOTH] == [at_once.ranking(p) for p in BOTH]
    assert site.store.latest().stages.keys() == at_once.store.latest().stages.keys()


def test_a_roll_back_reaches_as_far_as_clean_up_has_kept(site):
    site.collection.ingest(site.fill(2), "tno-ins")
    rows = site.rows()
    site.collection.remove(site.videos)
    site.collection.clean()
    assert (site.collection.rollback(1), site.rows()) == (3, rows)
    site.collection.remove(site.videos / "v00.mp4")
    site.collection.compact()
    age(site, "snapshots", 8 * 86_400)
    site.collection.clean()
    kept = [each.snapshot for each in site.collection.snapshots()]
    assert kept[0] == 5
    with pytest.raises(InputError, match="not one of those kept"):
        site.collection.rollback(4)
    site.collection.rollback(5)
    assert site.rows() == {"v01": rows["v01"]}


def test_clean_up_spares_a_running_search(site, monkeypatch):
    for path in site.fill(3):
        site.collection.ingest(path, "tno-ins")
    ranking, read = site.ranking(), matching.read_pieces

    def interrupted(*arguments):
        monkeypatch.setattr(matching, "read_pieces", read)
        while not site.files("work"):
            time.sleep(0.01)
        site.collection.remove(site.videos)
        site.collection.clean(keep_days=0)
        return read(*arguments)

    monkeypatch.setattr(leases, "DELAY", 0.01)
    monkeypatch.setattr(matching, "read_pieces", interrupted)
    assert site.ranking() == ranking
    site.collection.clean(keep_days=0)
    assert site.files() == set()


@pytest.mark.parametrize("silence", [0, 2 * leases.EXPIRY])
def test_clean_up_spares_a_running_ingestion_or_stops_it_publishing(site, monkeypatch, silence):
    site.collection.ingest(site.fill(1), "tno-ins")
    update = ingest.update_indexes

    def interrupted(*arguments):
        age(site, "work", silence)
        site.collection.clean(keep_days=0)
        update(*arguments)

    monkeypatch.setattr(ingest, "update_indexes", interrupted)
    if silence:
        with pytest.raises(ReelsiftError, match="silent for so long"):
            site.collection.ingest(site.fill(2), "tno-ins")
    else:
        site.collection.ingest(site.fill(2), "tno-ins")
    assert len(site.rows()) == (1 if silence else 2)


def test_clean_up_takes_a_dead_runs_leavings_and_nothing_foreign(site):
    site.collection.ingest(site.fill(1), "tno-ins")
    for name in ("data/mine/notes.txt", "work/notes.txt"):
        site.store.write(name, b"the user's")
    before = site.files("")
    assert sabotaged(site, lambda: site.collection.ingest(site.fill(3), "tno-ins"), 5, "driver")
    site.store.write(f"data/{leases.new_run()}/1/.{'0' * 32}", b"half a chunk")
    site.store.write(f"snapshots/.{'0' * 32}", b"half a manifest")
    age(site, "snapshots", 2 * leases.EXPIRY)
    assert site.collection.clean(dry_run=True).files == len(site.files("") - before) > 3
    site.collection.clean()
    assert site.files("") == before


def test_every_kind_of_damage_is_named_and_repaired(site, monkeypatch):
    monkeypatch.setattr(history, "CHECKPOINT_EVERY", 1)
    site.collection.ingest(site.fill(2), BOTH)
    rankings = [site.ranking(preset) for preset in BOTH]
    for number in range(len(site.store.latest().files)):
        name = list(site.store.latest().files)[number]
        site.flip(name) if number % 2 else os.remove(site.store.locate(name))
        (damage,) = site.collection.verify(repair=True)
        assert (damage.file, damage.repaired) == (name, True)
        assert bool(damage.videos) == (damage.kind == "part")
    site.flip(max(site.files("checkpoints")))
    assert [(d.kind, d.repaired) for d in site.collection.verify(repair=True)] == [
        ("checkpoint", True)
    ]
    assert site.collection.verify() == []
    assert [site.ranking(preset) for preset in BOTH] == rankings


def test_a_chunk_whose_video_is_away_is_made_again_when_it_returns(site, jobs):
    (video,) = site.fill(1)
    site.collection.ingest(video, "tno-ins")
    rows, (chunk,) = site.rows(), site.files()
    site.flip(chunk)
    video.unlink()
    (damage,) = site.collection.verify(repair=True)
    assert (damage.videos, damage.repaired, jobs) == ((str(video),), False, ["extract"])
    site.fill(1)
    site.night()
    assert site.rows() == rows


def test_an_estimate_scales_excerpts_up(site, monkeypatch):
    for name in "abc":
        write_shots(site.videos / f"{name}.mp4", list(map(picture, range(10))), 8, 1)
    monkeypatch.setattr(estimating, "ENOUGH", -math.inf)
    collection = Collection(site.store.uri, cores=2)
    estimate = collection.ingest(site.videos, "tno-ins", dry_run=True).estimate
    collection.ingest(site.videos, "tno-ins")
    stored = sum(path.stat().st_size for path in Path(site.store.uri).rglob("*.parquet"))
    assert estimate.bytes == pytest.approx(stored, rel=0.3)
