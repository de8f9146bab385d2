"""A stretch of any video, made into an MP4 that every browser plays."""

import io
from fractions import Fraction
from typing import Any

import av
import cv2

from reelsift.hits import timecode
from reelsift.media.frames import Frame
from reelsift.media.reader import MediaError, Reader
from reelsift.media.sampling import EARLY
from reelsift.media.sound import Sound

LONGEST_CLIP = 20  # seconds
SIDE = 960  # pixels
SHORTEST_FRAME = 0.03  # seconds; faster video loses frames
SOUND_RATE = 44_100
LONGEST_SKEW = 5  # seconds by which one track is awaited after the other has ended
_TICK = Fraction(1, 1000)


def playable(reader: Reader, start: float, end: float) -> bytes:
    """H.264 and mono AAC. Its time 0 is `start`."""
    content = io.BytesIO()
    with av.open(content, "w", "mp4") as container:
        film = _Film(container, start, end) if reader.pixels else None
        track = _Track(container, start, end) if reader.has_sound else None
        writers = [each for each in (film, track) if each]
        packets: list[Any] = []  # held back, since muxing would fix the size before it is known
        # A seek can land a frame or two late, as in AVI with B-frames.
        for item in reader.read(max(start - 1, 0), [SOUND_RATE] if track else []):
            writer: Any = film if isinstance(item, Frame) else track
            packets += writer.add(item)
            if all(each.is_done for each in writers) or item.time > end + LONGEST_SKEW:
                break
        if start >= reader.end:
            raise MediaError(f"the file has nothing to play at {timecode(start)}")
        packets += [packet for each in writers for packet in each.finish(min(end, reader.end))]
        container.mux(packets)
    return content.getvalue()


class _Film:
    def __init__(self, container: Any, start: float, end: float) -> None:
        options = {"preset": "ultrafast", "crf": "24", "maxrate": "6M", "bufsize": "6M", "g": "30"}
        self._stream = container.add_stream("libx264", 30, options)
        self._stream.cctx.time_base = _TICK
        self._start, self._end, self.is_done = start, end, False
        self._held: Frame | None = None  # on screen, and not yet written
        self._time = -1.0  # of the last frame written; negative before the first

    def add(self, frame: Frame) -> list[Any]:
        if self.is_done:
            return []
        self.is_done = frame.time > self._end - EARLY
        packets = []
        if self._held and frame.time > self._start + EARLY:
            packets = self._write(self._held, self._held.time if self._time >= 0 else self._start)
        if not self.is_done:
            self._held = frame
        return packets

    def finish(self, end: float) -> list[Any]:
        packets = []
        if self._held:
            # The last frame is repeated, so that a still shot lasts as long as it should.
            for time in (max(self._held.time, self._start), end - 1 / 30):
                packets += self._write(self._held, time)
        return [*packets, *self._stream.encode()]

    def _write(self, frame: Frame, time: float) -> list[Any]:
        if time < self._time + SHORTEST_FRAME:
            return []
        codec = self._stream.cctx
        if self._time < 0:
            zoom = min(SIDE / max(frame.size), 1)
            codec.width, codec.height = (max(2 * round(n * zoom / 2), 2) for n in frame.size)
        self._time = time
        small = cv2.resize(frame.picture, (codec.width, codec.height), None, 0, 0, cv2.INTER_AREA)
        raw = av.VideoFrame.from_ndarray(small, "rgb24")
        raw.pts, raw.time_base = round((time - self._start) / _TICK), _TICK
        return self._stream.encode(raw)


class _Track:
    def __init__(self, container: Any, start: float, end: float) -> None:
        self._stream = container.add_stream("aac", SOUND_RATE, layout="mono")
        self._start, self._written, self._length = start, 0, round((end - start) * SOUND_RATE)

    @property
    def is_done(self) -> bool:
        return self._written >= self._length

    def add(self, sound: Sound) -> list[Any]:
        early = max(round((self._start - sound.time) * SOUND_RATE), 0)
        samples = sound.samples[early:][: self._length - self._written]
        if not len(samples):
            return []
        raw = av.AudioFrame.from_ndarray(samples[None], "fltp", "mono")
        raw.sample_rate, raw.pts = SOUND_RATE, self._written
        self._written += len(samples)
        return self._stream.encode(raw)

    def finish(self, end: float) -> list[Any]:
        return self._stream.encode()
