"""One decode of a span, feeding every channel."""

import math
import os
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from reelsift.arrays import Array, Ragged
from reelsift.errors import InputError
from reelsift.features.extractor import MotionExtractor, PictureExtractor, SoundExtractor
from reelsift.formats.topics import IMAGE_SUFFIXES
from reelsift.media.examples import read_image
from reelsift.media.frames import Frame
from reelsift.media.reader import MediaError, Reader
from reelsift.media.sampling import DetectedShots, GivenShots, Sample, Showing, is_still, showings
from reelsift.media.skipping import Wants
from reelsift.media.windows import MotionWindows, SoundSeconds
from reelsift.presets import Channel
from reelsift.store.filesystem import filesystem_for
from reelsift.store.records import Video
from reelsift.workflows.children import Pulse
from reelsift.workflows.spans import Span, open_video

OVERLAP = 2.0  # Seconds read beyond a span's ends for context, besides what a channel needs.


class Described(NamedTuple):
    stage: str
    time: float
    features: Ragged


def describe_span(
    channels: dict[str, Channel], span: Span, pulse: Pulse
) -> Iterator[Described | Video]:
    """The features of a span's samples, then what it showed of its video.

    Every video gets a row in every stage, if only a blank one, which records that it was done.
    """
    is_image = os.path.splitext(span.location)[1].lower() in IMAGE_SUFFIXES - {".gif"}
    blank = dict(channels) if span.start == 0 else {}
    for result in _still(channels, span) if is_image else _moving(channels, span, pulse):
        if isinstance(result, Described):
            blank.pop(result.stage, None)
        else:
            yield from (Described(stage, 0.0, channel.blank()) for stage, channel in blank.items())
        yield result


def _still(channels: dict[str, Channel], span: Span) -> Iterator[Described | Video]:
    try:
        with filesystem_for(span.location).open(span.location) as file:
            picture = read_image(file, "not_media")[0]
    except InputError as error:
        raise MediaError(str(error)) from error
    for stage, channel in channels.items():
        if isinstance(channel.features, PictureExtractor):
            yield Described(stage, 0.0, channel.extract(picture))
    yield replace(span.video, width=picture.shape[1], height=picture.shape[0], duration=0.0)


def _moving(channels: dict[str, Channel], span: Span, pulse: Pulse) -> Iterator[Described | Video]:
    video, cuts = span.video, []
    margin = OVERLAP + max(channel.context for channel in channels.values())
    with open_video(span.location, pulse) as reader:
        listener = _Listener(channels, span)
        watchers = [
            _Watcher(stage, channel, span, reader)
            for stage, channel in channels.items()
            if not isinstance(channel.features, SoundExtractor)
        ]

        def wants(start: float, end: float) -> bool:
            return any(watcher.wants(start, end) for watcher in watchers)

        # Cuts found in only some of the frames would be misplaced.
        start = math.floor(max(span.start - margin, 0))
        frames = listener.tap(reader, start, wants if video.given_shots else None)
        for showing in showings(frames, find_cuts=not video.given_shots):
            if not video.width:
                width, height = showing.frame.size
                video = replace(video, width=width, height=height)
            if showing.is_cut and span.owns(showing.frame.time):
                cuts.append(round(showing.frame.time, 3))
            for watcher in watchers:
                yield from watcher.feed(showing)
            yield from listener.heard()
            if showing.frame.time >= span.stop + margin:
                break
        yield from listener.heard()
        damage = reader.damage or None
        yield replace(
            video,
            reason=damage,
            duration=reader.end,
            frame_rate=reader.frame_rate,
            has_audio=reader.has_sound,
            cuts=tuple(cuts),
        )


class _Watcher:
    """Samples and describes pictures, or the motion that follows them, for one channel."""

    def __init__(self, stage: str, channel: Channel, span: Span, reader: Reader) -> None:
        self._stage, self._channel, self._span, self._reader = stage, channel, span, reader
        self._last: Sample | None = None  # described
        rate, shots = channel.rate_for(reader.stated_duration), span.video.given_shots
        self._sampler = (
            GivenShots(rate, shots.starts, shots.ends)
            if shots and channel.every_shot
            else DetectedShots(rate, channel.every_shot)
        )
        if isinstance(motion := channel.features, MotionExtractor):
            self._windows = MotionWindows(motion.frames, motion.frame_rate, motion.width)

    def wants(self, start: float, end: float) -> bool:
        is_motion = isinstance(self._channel.features, MotionExtractor)
        return is_motion or self._sampler.wants(start, end)

    def feed(self, showing: Showing) -> Iterator[Described]:
        samples = self._sampler.feed(showing, self._reader.end)
        owned = [sample for sample in samples if self._span.owns(sample.frame.time)]
        if isinstance(motion := self._channel.features, MotionExtractor):
            for sample in owned:
                self._windows.open(sample.time)
            for time, greys in self._windows.feed(showing):
                yield Described(self._stage, time, motion.extract(greys))
        else:
            for sample in owned:
                if not (self._channel.skip_still and self._last and is_still(self._last, sample)):
                    self._last = sample
                    yield Described(
                        self._stage, sample.time, self._channel.extract(sample.frame.picture)
                    )


class _Listener:
    """Describes the sound that passes while frames are read."""

    def __init__(self, channels: dict[str, Channel], span: Span) -> None:
        self._span, self._waiting = span, list[Described]()
        self._channels = [
            (stage, sound, SoundSeconds(sound.sample_rate, sound.CONTEXT))
            for stage, channel in channels.items()
            if isinstance(sound := channel.features, SoundExtractor)
        ]

    def tap(self, reader: Reader, start: float, wants: Wants | None) -> Iterator[Frame]:
        rates = {sound.sample_rate for _, sound, _ in self._channels}
        for item in reader.read(start, rates, wants):
            if isinstance(item, Frame):
                yield item
                continue
            for stage, sound, seconds in self._channels:
                if item.rate == sound.sample_rate:
                    self._describe(stage, sound, seconds.feed(item))
        for stage, sound, seconds in self._channels:
            self._describe(stage, sound, seconds.finish())

    def heard(self) -> list[Described]:
        heard, self._waiting = self._waiting, []
        return heard

    def _describe(
        self, stage: str, sound: SoundExtractor, seconds: Iterator[tuple[float, Array, slice]]
    ) -> None:
        for time, signal, own in seconds:
            # A silent track says no more than a missing one.
            if self._span.owns(time) and np.any(signal[own]):
                self._waiting.append(Described(stage, time, sound.extract(signal, own)))
