from collections import Counter
from dataclasses import asdict

import click

from reelsift.cli.options import format_option, store_option
from reelsift.cli.output import write_records
lazy from reelsift.collection import Collection

VIDEO_FIELDS = ("status", "reason", "width", "height", "duration", "has_audio", "shot_starts")


@click.command()
@store_option
@click.option("--videos", "per_video", is_flag=True, help="A line for each video.")
@click.option("--snapshots", is_flag=True, help="A line for each snapshot that is kept.")
@format_option()
def status_command(store: str, per_video: bool, snapshots: bool, layout: str) -> None:
    """Say what a store holds."""
    if snapshots:
        kept = map(asdict, Collection(store).snapshots())
        write_records(kept, ("snapshot", "published", "run", "changes"), layout)
        return
    found = Collection(store).status()
    videos = [video for video in found.videos if not video.is_example]
    if per_video:
        records = (
            {"video": video.path, "shots": len(video.shot_starts)}
            | {name: getattr(video, name) for name in VIDEO_FIELDS}
            for video in videos
        )
        brief = ("video", "status", "width", "height", "duration", "has_audio", "shots", "reason")
        write_records(records, brief if layout == "table" else ("video", *VIDEO_FIELDS), layout)
        return
    outcomes = Counter(video.status for video in videos)
    summary = {
        "store": found.store,
        "snapshot": found.snapshot,
        "presets": found.presets if layout == "json" else " ".join(found.presets),
        "models": found.models if layout == "json" else " ".join(found.models),
        "videos": outcomes["ok"] + outcomes["partial"],
        "partial": outcomes["partial"],
        "refused": outcomes["refused"],
        "examples": len(found.videos) - len(videos),
        "shots": sum(len(video.shot_starts) for video in videos),
        "hours": sum(video.duration or 0 for video in videos) / 3600,
    }
    write_records([summary], list(summary), layout)
