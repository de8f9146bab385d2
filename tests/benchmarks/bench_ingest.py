"""Ingestion"""

import uuid

from tests.benchmarks import peers
from tests.benchmarks.harness import (
    CORES,
    cost,
    on_cores,
    peak_megabytes,
    ratio_table,
    reelsift,
    row,
    table,
    versus,
)
from tests.benchmarks.real_footage import looped
from tests.footage import SHARED, scene, write_video

CLIPS = SHARED / "data/events/clips"


def an_hour_of_video(scratch):
    """Synthetic: 12 panning shots of 768x576 at 5 frames a second, over and over."""
    scenes = [scene(seed, 800, 576) for seed in range(12)]
    frames = [each[:, x : x + 768].copy() for each in scenes for x in range(25)]
    minute = write_video(scratch / "minute.mp4", frames, rate=5)
    return looped(minute, 3600, scratch / "hour.mp4")


def run(scratch):
    def arguments(source, preset):
        return "ingest", source, "--store", scratch / uuid.uuid4().hex, "--preset", preset

    def seconds(preset):
        return cost(lambda: reelsift(*arguments(CLIPS, preset))).seconds

    reelsift("demo", scratch / "demo")  # compiles
    plain = cost(lambda: peers.on_all_cores(peers.decode_and_sift, CLIPS.iterdir())).seconds
    ratio_table("s")
    for preset in ("tno-ins", "instances"):
        ours = seconds(preset)
        versus(f"595 clips, `{preset}`", ours, "OpenCV decode and SIFT", plain)
        with on_cores(1):
            versus(f"The same, on {CORES} cores", ours, "ourselves on one", seconds(preset))
    hour = an_hour_of_video(scratch)
    table("One hour of 768x576", "Peak of a task with its decoder (MB)")
    for preset in ("tno-ins", "instances"):
        row(f"`{preset}`", peak_megabytes(*arguments(hour, preset)))
