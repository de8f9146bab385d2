"""Finding the user's videos."""

import logging
import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

from reelsift.errors import InputError
from reelsift.formats.topics import IMAGE_SUFFIXES
from reelsift.store.filesystem import Entry, canonical, filesystem_for
from reelsift.store.records import Video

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
    found = {entry.uri: entry for source in sources for entry in media_in(canonical(source))}
    if not found:
        named = ", ".join(map(str, sources))
        raise InputError(f"no video or sound files are in {named}; check the path, or name a file")
    return list(found.values())


def media_in(source: str) -> list[Entry]:
    filesystem = filesystem_for(source)
    if not (root := filesystem.stat(source)):
        raise InputError(f"{source}: no such file or folder; check the path")
    if not root.is_folder:
        return [root]
    found, passed_over = [], Counter[str]()
    for entry in filesystem.walk(source):
        if _is_media(entry.uri.rpartition(".")[2]):
            found.append(entry)
        else:
            passed_over[os.path.splitext(entry.uri)[1].lower() or "no extension"] += 1
    if found and passed_over:
        kinds = ", ".join(suffix for suffix, _ in passed_over.most_common(6))
        log.info("Passed over %d other files (%s).", passed_over.total(), kinds)
    return found


def videos_under(source: str, videos: Iterable[Video]) -> list[Video]:
    """The `videos` that are the file `source`, or are below that folder."""
    folder = source.removesuffix("/") + "/"
    return [video for video in videos if video.path.startswith(folder) or video.path == source]


@lru_cache
def _is_media(extension: str) -> bool:
    return bool(MEDIA_SUFFIX.fullmatch(f".{extension.lower()}"))
