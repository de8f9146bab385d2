from collections import Counter

import click

from reelsift.cli.options import format_option, open_collection, store_option
from reelsift.cli.output import write_records

VIDEO_FIELDS = ("status", "reason", "width", "height", "duration", "has_audio", "shot_starts")


@click.command()
@store_option
@click.option("--videos", "per_video", is_flag=True, help="A line for each video.")
@format_option()
def status(store: str, per_video: bool, layout: str) -> None:
    """Say what a store holds."""
    found = open_collection(store).status()
    if per_video:
        records = (
            {"video": video.path, "shots": len(video.shot_starts)}
            | {name: getattr(video, name) for name in VIDEO_FIELDS}
            for video in found.videos
        )
        brief = ("video", "status", "width", "height", "duration", "has_audio", "shots", "reason")
        write_records(records, brief if layout == "table" else ("video", *VIDEO_FIELDS), layout)
        return
    outcomes = Counter(video.status for video in found.videos)
    summary = {
        "store": found.store,
        "snapshot": found.snapshot,
        "presets": found.presets if layout == "json" else " ".join(found.presets),
        "videos": outcomes["ok"] + outcomes["partial"],
        "partial": outcomes["partial"],
        "refused": outcomes["refused"],
        "shots": sum(len(video.shot_starts) for video in found.videos),
        "hours": sum(video.duration or 0 for video in found.videos) / 3600,
    }
    write_records([summary], list(summary), layout)
