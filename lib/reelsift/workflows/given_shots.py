"""The user's shots for the videos at hand."""

import logging
import os
from collections.abc import Iterator, Mapping, Sequence

from reelsift.errors import InputError
from reelsift.formats.shot_references import Kind, Reference, read_references
from reelsift.formats.shots import Shot, match_videos
from reelsift.media.reader import LONGEST, MediaError
from reelsift.store.filesystem import Entry
from reelsift.workflows.children import Lost, Pulse, guarded
from reelsift.workflows.spans import open_video

log = logging.getLogger(__name__)


def load_shots(path: str | os.PathLike[str], videos: Sequence[Entry]) -> Mapping[str, list[Shot]]:
    """Shots in seconds, by the path of each of `videos` that has any."""
    chosen = _choose(read_references(path), [video.uri for video in videos], path)
    _check_names(chosen)
    if samples := [video for video, reference in chosen.items() if reference.is_sample]:
        log.warning("%s is the collection's sample video, which runs must leave out.", samples[0])
    table = {video: own.shots for video, own in chosen.items() if not own.in_frames}
    framed = [video for video, reference in chosen.items() if reference.in_frames]
    for video, clock in guarded(_frame_clock, framed, min(os.cpu_count() or 1, 16)):
        if not isinstance(clock, Lost):
            first, rate = clock
            table[video] = [
                Shot(first + start / rate, first + end / rate, name)
                for start, end, name in chosen[video].shots
            ]
    for video, shots in table.items():
        if shots[-1].end > LONGEST:
            raise InputError(
                f"{chosen[video].file}: shot {shots[-1].name} ends after {LONGEST // 3600} hours; "
                "check the unit of its times"
            )
    return table


def _choose(
    references: Sequence[Reference], videos: Sequence[str], path: str | os.PathLike[str]
) -> dict[str, Reference]:
    """The best reference of each video that has one."""
    chosen: dict[str, Reference] = {}
    for kind in sorted({reference.kind for reference in references}, reverse=True):
        chosen |= _match([each for each in references if each.kind is kind], videos)
    if chosen:
        return chosen
    first = references[0]
    is_anonymous = (first.in_frames or first.kind is Kind.SCENES) and first.video == first.id
    if is_anonymous and len(videos) == 1 and first.file == os.fspath(path):
        log.info("Taking %s for the shots of %s.", path, videos[0])
        return {videos[0]: first}
    advice = {
        Kind.TABLE: "check its video column",
        Kind.SCENES: "call each list <video's name>-Scenes.csv",
    }.get(first.kind, "put collection.xml with it, to give each id's file name")
    raise InputError(f"{path} names none of these videos (its first is {first.video!r}); {advice}")


def _match(references: Sequence[Reference], videos: Sequence[str]) -> dict[str, Reference]:
    """By file name; or by id, if the videos were renamed to that."""
    for names in ([each.video for each in references], [each.id for each in references]):
        named: dict[str, Reference] = {}
        for name, reference in zip(names, references, strict=True):
            if (other := named.setdefault(name, reference)) is not reference:
                raise InputError(f"{other.file} and {reference.file} both cut {name}; remove one")
        if matched := match_videos(named, videos):
            return {video: named[name] for video, name in matched.items()}
    return {}


def _check_names(chosen: Mapping[str, Reference]) -> None:
    owners: dict[str, Reference] = {}
    for reference in chosen.values():
        for shot in reference.shots:
            if (other := owners.setdefault(shot.name, reference)) is not reference:
                raise InputError(
                    f"{other.file} and {reference.file} both have a shot {shot.name}; rename one"
                )


def _frame_clock(video: str, pulse: Pulse) -> Iterator[tuple[float, float]]:
    """The first frame's time, and the rate. An unreadable file is left for its task to report."""
    try:
        with open_video(video, pulse) as reader:
            if reader.frame_rate and (frame := next(reader.frames(), None)):
                yield frame.time, reader.frame_rate
    except MediaError, OSError:
        return
