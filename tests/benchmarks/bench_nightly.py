"""Nightly runs"""

import json
import os
import shutil
from statistics import mean

from msgspec.structs import replace

from reelsift import Collection
from reelsift.store.filesystem import filesystem_for
from reelsift.store.records import Change
from tests.benchmarks.harness import (
    INSTANCES,
    cost,
    fastest,
    ratio_table,
    reelsift,
    row,
    table,
    versus,
)
from tests.footage import SHARED
from tests.upkeep import MOMENT, Site

CLIPS = SHARED / "data/events/clips"
NIGHTS, CLIPS_A_NIGHT, FILES, ESTIMATED = 30, 12, 100_000, 150


def run(scratch):
    clips = sorted(CLIPS.iterdir())
    warm = Collection(scratch / "warm")
    warm.ingest(clips[:4], ["instances", "tno-ins"])  # compiles
    site = Site(scratch / "nights", presets=["instances"], settle_minutes=0)
    nights(site, clips)
    ratio_table("s")
    search_after_compaction(site, scratch)
    idle_night(Site(scratch / "idle"))
    table("Dry run", "Estimate (s)", "Real (s)", "Estimate (MB)", "Real (MB)")
    for preset in ("tno-ins", "instances"):
        for name, videos in (("clips", clips[:ESTIMATED]), ("logos", [INSTANCES / "logos/videos"])):
            sources = list(map(str, videos))
            site = Site(scratch / f"{name}-{preset}", presets=[preset], sources=sources)
            dry, real = (
                json.loads(reelsift("nightly", "--config", site.config, *flags))
                for flags in (["--dry-run"], [])
            )
            seconds = dry["estimate"]["seconds"], real["steps"]["ingest"]
            sizes = dry["estimate"]["bytes"] / 1e6, site.store.latest().files.values()
            row(f"{name}, `{preset}`", *seconds, sizes[0], sum(f.size for f in sizes[1]) / 1e6)


def nights(site, clips):
    costs, relearned = [], []
    for night in range(NIGHTS):
        for clip in clips[night::NIGHTS][:CLIPS_A_NIGHT]:
            shutil.copy(clip, site.videos)
        before, files = site.store.latest().vocabularies, site.files()
        seconds = cost(site.night).seconds
        written = sum(os.path.getsize(site.store.locate(name)) for name in site.files() - files)
        if site.store.latest().vocabularies == before:
            costs.append((night * 3 // NIGHTS, seconds, written / 1e6))
        else:
            relearned.append(f"{night + 1} ({seconds:.1f} s)")
    table(f"Nights of {CLIPS_A_NIGHT} clips", "Mean (s)", "Slowest (s)", "Mean written (MB)")
    for third, name in enumerate(("first", "second", "last")):
        if own := [each[1:] for each in costs if each[0] == third]:
            seconds, written = zip(*own, strict=True)
            row(f"The {name} third of {NIGHTS}", mean(seconds), max(seconds), mean(written))
    print(f"\nLeft out, for their new vocabularies: nights {', '.join(relearned)}.")


def search_after_compaction(site, scratch):
    Collection(scratch / "at-once").ingest(site.videos)

    def seconds(store):
        return fastest(lambda: Collection(store).search_topics(INSTANCES / "logos/topics"))

    at_once = seconds(scratch / "at-once")
    versus("A search after the nights", seconds(site.store.uri), "store built at once", at_once)
    site.collection.compact()
    versus("A search after `compact`", seconds(site.store.uri), "store built at once", at_once)


def idle_night(site):
    """The store's records are copies of one real video's, since an idle night reads no chunk."""
    site.fill(1)
    site.night()
    for number in range(1, FILES):
        path = site.videos / f"{number // 500:03d}/recording-{number:06d}.mp4"
        path.parent.mkdir(exist_ok=True)
        path.touch()
        os.utime(path, (MOMENT, MOMENT))
    snapshot, source = site.store.latest(), str(site.videos)
    (real,), ((chunk,),) = snapshot.usable, snapshot.stages.values()
    videos = [
        replace(real, id=real.id ^ number, path=e.uri, size=e.size, changed_ns=e.changed_ns)
        for number, e in enumerate(filesystem_for(source).walk(source))
    ]
    ids = [video.id for video in videos]
    change = Change(videos=tuple(videos), parts=(replace(chunk, videos=dict.fromkeys(ids, 50)),))
    site.store.publish(snapshot, [change, Change(reported=tuple(ids))], "copies")
    number = site.night().snapshot

    def listing():
        return [os.stat(f"{top}/{name}") for top, _, names in os.walk(source) for name in names]

    task = f"Nothing new among {FILES:,} files"
    versus(task, fastest(site.night), "`os.walk` and `os.stat`", fastest(listing))
    assert site.store.latest().number == number
