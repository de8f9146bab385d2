import json
import os
import shutil
import time

import pytest
from prometheus_client.parser import text_string_to_metric_families

from reelsift.collection.nightly import nightly
from reelsift.store.local import LocalDisk
from reelsift.workflows import ingest
from reelsift.workflows.upkeep.reporting import Outbox
from tests.upkeep import MOMENT, Site, in_a_fork, sabotaged

QUERY = '[[queries]]\ntopics = "topics"\n'


def metrics(site):
    families = text_string_to_metric_families((site.folder / "nightly/reelsift.prom").read_text())
    return {
        (sample.name.removeprefix("reelsift_nightly_"), sample.labels.get("state")): sample.value
        for family in families
        for sample in family.samples
    }


def test_a_night_follows_its_sources_and_an_idle_one_does_nothing(site, jobs):
    first, second, third, _ = site.fill(4)
    site.night()
    first.rename(site.videos / "renamed.mp4")
    site.put("v01", 7, MOMENT + 1)
    third.unlink()
    site.put("added", 8)
    (site.videos / "broken.mp4").write_text("no video")
    os.utime(site.videos / "broken.mp4", (MOMENT, MOMENT))
    summary = site.night("refused")
    counts = {"new": 2, "changed": 1, "moved": 1, "deleted": 1, "ingested": 2, "refused": 1}
    assert summary.files == {"listed": 5, "waiting": 0, **counts}
    assert site.names() == ["added", "renamed", second.stem, "v03"]
    assert site.ranking()[0][0] == "renamed_1"
    assert json.loads((site.folder / "nightly/latest.json").read_text())["files"] == summary.files
    assert metrics(site).items() >= {(("files", "new"), 2), (("videos", None), 4)}
    jobs.clear()
    assert (site.night().snapshot, jobs) == (summary.snapshot, [])
    assert list(site.night("refused", retry=True).refused) == [str(site.videos / "broken.mp4")]


@pytest.mark.parametrize("preset", ["tno-ins", "instances"])
def test_moved_files_are_not_decoded_and_rank_as_if_always_there(site, jobs, tmp_path, preset):
    fresh = Site(tmp_path / "fresh", presets=[preset])
    site.configure(presets=[preset])
    paths = [site.put(f"v{n}", seed) for n, seed in enumerate([0, 1, 0, 2, 0])]
    site.night()
    jobs.clear()
    for n, path in enumerate(paths):  # By copying, with new times, and into the opposite order.
        shutil.copy(path, fresh.videos / f"w{9 - n}.mp4")
        os.utime(path.rename(site.videos / f"w{9 - n}.mp4"), (MOMENT + 5, MOMENT + 5))
    assert (site.night().files["moved"], jobs) == (5, [])
    fresh.collection.ingest(fresh.videos, preset)
    assert site.ranking(preset) == fresh.ranking(preset)


def test_files_of_one_size_and_time_are_never_confused(site, tmp_path):
    first, second, third = site.fill(3)
    site.night()
    first.rename(site.videos / "moved.mp4")
    third.rename(second)
    site.put("stranger", 5)
    site.night()
    site.put("v00", 6)  # Its path, size and time are those that the moved video began with.
    site.night()
    for old, new in (("v01", "swap"), ("stranger", "v01"), ("swap", "stranger")):
        (site.videos / f"{old}.mp4").rename(site.videos / f"{new}.mp4")
    assert site.night().files["moved"] == 2
    fresh = Site(tmp_path / "fresh")
    fresh.collection.ingest(site.videos, "tno-ins")
    assert site.rows() == fresh.rows()


def test_a_file_that_will_not_open_is_neither_lost_nor_let_back_in(site, monkeypatch, jobs):
    stored, removed = site.fill(2)
    site.night()
    site.collection.remove(removed)

    def shut(disk, uri):
        if uri.endswith(".mp4"):
            raise PermissionError(13, "Permission denied")
        return open(uri, "rb")

    with monkeypatch.context() as patch:
        patch.setattr(LocalDisk, "open", shut)
        for path in (stored, removed):
            path.chmod(0o600)
        site.night("refused")
        jobs.clear()
        site.night()
        assert (site.names(), jobs) == (["v00"], [])
    site.night()
    assert site.names() == ["v00"]


def test_files_being_copied_wait(site, monkeypatch):
    site.put("wrong-clock", 0, time.time() + 10**6)
    site.put("fresh", 1, time.time())
    growing, run = site.put("growing", 2), ingest._run_extract_job

    def grow(*arguments):
        os.utime(growing, (MOMENT + 1, MOMENT + 1))
        return run(*arguments)

    monkeypatch.setattr(ingest, "_run_extract_job", grow)
    assert site.night().files["waiting"] == 2
    assert site.names() == ["wrong-clock"]
    site.put("fresh", 1)
    site.night()
    assert site.names() == ["fresh", "growing", "wrong-clock"]


def test_a_source_that_vanishes_deletes_nothing(site):
    site.put("kept", 0)
    for seed in range(1, 8):
        site.put(f"mount/{seed}", seed)
    ended = site.night().last_success
    names = site.names()
    away = site.videos.rename(site.folder / "away")
    assert "no such file" in site.night("failed").problems[0]
    site.videos.mkdir()
    assert "lost 8 of its 8" in site.night("failed").problems[0]
    (away / "kept.mp4").rename(site.videos / "kept.mp4")
    assert "lost 7 of its 8" in site.night("failed").problems[0]
    assert site.names() == names
    found = metrics(site)
    assert (found["success", None], found["last_success_timestamp_seconds", None]) == (0, ended)
    site.night(allow_deletions=True)
    assert site.names() == ["kept"]


def test_what_the_config_does_not_cover_stays(site):
    site.fill(1)
    odd = site.put("odd", 1).rename(site.videos / "odd.bin")
    outside = site.put("outside", 2).rename(site.folder / "videos2.mp4")
    site.collection.ingest([odd, outside], "tno-ins")
    outside.unlink()
    site.night()
    assert site.names() == ["odd", "v00", "videos2"]


def test_each_videos_hits_are_written_once_wherever_a_run_dies(site):
    site.configure(QUERY)
    site.put("first", 0)
    site.night()
    names = ["first"]
    for step in range(9, 99):  # From the end of the extract job on.
        names.append(site.put(f"copy{step}", 0).stem)
        was_reached = sabotaged(site, lambda: nightly(site.config), step, "driver")
        site.night()
        assert sorted(hit["shot"] for hit in site.hits()) == sorted(f"{n}_1" for n in names)
        site.collection.compact()
        if not was_reached:
            break
    assert 12 < step < 98


def test_a_broken_query_stops_nothing_else_and_its_hits_come_later(site):
    site.configure('[[queries]]\ntopics = "typo"\n')
    site.fill(1)
    assert "typo" in site.night("failed").problems[0]
    assert site.names() == ["v00"]
    site.configure(QUERY)
    assert site.night().hits == len(site.hits()) == 1


def test_saved_models_rank_only_what_is_new(site):
    preset = site.folder / "tiny.toml"
    preset.write_text("""
        [[channels]]
        index = { codebook = { words = 8 }, encoding = { kind = "bag-of-words" } }
        [detector]
    """)
    for seed in range(20):
        site.put(f"{'yes' if seed % 2 else 'no'}/{seed}", seed)
    examples = site.videos.rename(site.folder / "examples")
    site.collection.train(examples, "model", preset=str(preset))
    site.videos.mkdir()
    site.configure(presets=[])
    for seed in (30, 31):
        site.fill(1, seed)
        site.night()
    assert sorted(hit["shot"] for hit in site.hits() if hit["query"] == "yes") == ["v30", "v31"]
    assert len(site.store.latest().usable) == 22


def test_a_second_run_steps_aside(site):
    site.fill(1)
    with Outbox(str(site.folder / "nightly")).turn():
        in_a_fork(lambda: site.night("skipped"))
    assert site.names() == []


def test_a_night_repairs_the_damage_that_it_meets(site):
    site.configure(QUERY)
    site.fill(1)
    site.collection.ingest(site.videos, "tno-ins")
    ranking, (chunk,) = site.ranking(), site.files()
    site.flip(chunk)
    assert site.night().repaired == [chunk]
    assert (site.ranking(), len(site.hits())) == (ranking, 1)


def test_the_commands(site, cli):
    site.fill(2)
    dry = json.loads(cli("nightly", "--config", site.config, "--dry-run").stdout)
    assert not os.path.exists(site.store.uri)
    real = json.loads(cli("nightly", "--config", site.config).stdout)
    assert dry["estimate"]["bytes"] == pytest.approx(real["bytes"]["stored"], rel=0.1)
    store = "--store", site.store.uri
    assert cli("remove", site.videos / "v01.mp4", *store).stdout.endswith("v01.mp4\n")
    assert "removed: 1" in cli("status", "--snapshots", *store).stdout
    cli("rollback", 2, *store)
    cli("compact", *store)
    site.flip(min(site.store.latest().files))
    assert "v01.mp4" in cli("verify", *store, status=1).stdout
