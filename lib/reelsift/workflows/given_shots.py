"""The user's shots for the videos at hand."""

import os
from collections.abc import Mapping, Sequence

from reelsift.formats.shots import Shot, read_shot_table
from reelsift.store.filesystem import Entry


def load_shots(path: str | os.PathLike[str], videos: Sequence[Entry]) -> Mapping[str, list[Shot]]:
    """Shots in seconds, by a name that `match_videos` can find among `videos`."""
    return read_shot_table(path)
