"""Ways to compare stores that hold the same videos at different paths, and to ask YARN."""

import posixpath
import socket
from collections import Counter
from dataclasses import replace
from pathlib import Path

import requests

from reelsift import Collection
from reelsift.presets import load_preset
from reelsift.store.store import Store
from reelsift.store.tables import read_row_groups

CHECKOUT = Path(__file__).parents[2]
CLUSTER = CHECKOUT / "deploy/hadoop/cluster"
PRESETS = ["tno-ins", "instances"]


def ranking(store, topics, preset="tno-ins", runner="inline", **options):
    collection = Collection(store, runner=runner, cores=2, **options)
    hits = collection.search_topics(topics, preset=preset)
    return [replace(hit, video=posixpath.basename(hit.video)) for hit in hits]


def chunks(store):
    """The parts that a tno-ins search reads."""
    [channel] = load_preset("tno-ins").channels
    return Store(store).latest().parts(channel.features_stage)


def frames(store):
    """How often a search meets each frame. A ranking alone might hide a doubled one."""
    names = {video.id: posixpath.basename(video.path) for video in Store(store).latest().usable}
    return Counter(
        (names[video], time, count)
        for chunk in chunks(store)
        for group in read_row_groups(Store(store), chunk.file, videos=chunk.videos)
        for video, time, count in zip(
            group.rows["video"], group.rows["time"], group.counts, strict=True
        )
    )


def files(folder):
    """The names of the files below a folder."""
    return {posixpath.basename(entry.uri) for entry in Store(folder).filesystem.walk(folder)}


def applications():
    """YARN's record of every job so far, oldest first."""
    found = requests.get("http://localhost:8088/ws/v1/cluster/apps").json()["apps"] or {}
    return sorted(found.get("app", []), key=lambda application: application["id"])


def datanode_is_down():
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", 9864)) != 0
