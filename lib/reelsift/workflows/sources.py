"""Finding the user's videos, and what is new among them."""

import logging
import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from reelsift.errors import InputError
from reelsift.formats.shots import Shot, match_videos
from reelsift.formats.topics import IMAGE_SUFFIXES
from reelsift.settings import fingerprint
from reelsift.store.filesystem import Entry, canonical, filesystem_for
from reelsift.store.records import Shots, Video

log = logging.getLogger(__name__)

MEDIA_SUFFIX = re.compile(
    r"\.(h?26[45]|3g[2p]|asf|avi|dav|divx|dv|f[4l]v|gif|gxf|hevc|ivf|m[124]v|m2ts?|mjpe?g|mkv|mo[dv]"
    r"|mp[4eg]|mpeg|mts|mxf|nut|og[mv]|qt|rm|rmvb|tod|ts|vob|webm|w[mt]v|y4m"
    r"|aac|ac3|aiff?|amr|caf|flac|m[4k]a|mp[23]|og[ag]|opus|wav|wma)"
)


def is_media_or_image(name: str) -> bool:
    suffix = os.path.splitext(name)[1].lower()
    return suffix in IMAGE_SUFFIXES or bool(MEDIA_SUFFIX.fullmatch(suffix))


def list_media(sources: Sequence[str | os.PathLike[str]]) -> list[Entry]:
    """The files named, and those below the folders named whose extensions are video or sound."""
    found: dict[str, Entry] = {}
    passed_over: Counter[str] = Counter()
    for source in map(canonical, sources):
        filesystem = filesystem_for(source)
        if not (root := filesystem.stat(source)):
            raise InputError(f"{source}: no such file or folder; check the path")
        for entry in filesystem.walk(source) if root.is_folder else [root]:
            suffix = os.path.splitext(entry.uri)[1].lower()
            if entry is root or MEDIA_SUFFIX.fullmatch(suffix):
                found[entry.uri] = entry
            else:
                passed_over[suffix or "no extension"] += 1
    if not found:
        named = ", ".join(map(str, sources))
        raise InputError(f"no video or sound files are in {named}; check the path, or name a file")
    if passed_over:
        kinds = ", ".join(suffix for suffix, _ in passed_over.most_common(6))
        log.info("Passed over %d other files (%s).", passed_over.total(), kinds)
    return list(found.values())


def identify(entry: Entry, shots: Shots | None) -> Video:
    """The record of a file that has not been read yet."""
    path = os.fsencode(entry.uri).decode(errors="backslashreplace")
    facts = path, entry.size, entry.modified_ms, shots
    video_id = int(fingerprint(*facts), 16) >> 1
    if path != entry.uri:
        reason = "bad_name: the name is not UTF-8; rename the file"
        return Video(video_id, *facts, status="refused", reason=reason)
    return Video(video_id, *facts)


def new_videos(
    entries: Sequence[Entry],
    table: Mapping[str, list[Shot]],
    known: Mapping[str, Video],
    retry: bool,
    as_examples: bool,
) -> list[Video]:
    """The files that are unknown, changed, given other shots, or due another try."""
    names = match_videos(table, (entry.uri for entry in entries))
    if table and not names:
        raise InputError(
            f"the shot table names none of these videos (its first is {next(iter(table))!r}); "
            "check its video column"
        )
    if table and (missed := [entry.uri for entry in entries if entry.uri not in names]):
        log.warning("%d videos are not in the shot table, such as %s.", len(missed), missed[0])
    videos = []
    for entry in entries:
        old = known.get(entry.uri)
        shots = old.given_shots if old else None
        if entry.uri in names:
            starts, ends, shot_names = zip(*table[names[entry.uri]], strict=True)
            shots = Shots(shot_names, starts, ends)
        video = identify(entry, shots)
        old = known.get(video.path)
        video = replace(video, is_example=as_examples and (not old or old.is_example))
        is_changed = not old or (old.id, old.is_example) != (video.id, video.is_example)
        if is_changed or (old and (old.retry or (retry and old.status != "ok"))):
            videos.append(video)
    return videos
