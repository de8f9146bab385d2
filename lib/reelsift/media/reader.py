"""The one reader of users' picture and sound."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any, BinaryIO, Self

import av

from reelsift.media.clock import Clock, Packet
from reelsift.media.frames import Converter, Frame
from reelsift.media.skipping import Skipper, Wants
from reelsift.media.sound import Mixer, Sound

# FFmpeg would also open playlists, and follow them to other files or hosts.
CONTAINERS = (
    "aac,ac3,aiff,amr,asf,av1,avi,caf,dhav,dts,dv,eac3,flac,flv,gif,gxf,h263,h264,hevc,ivf,m4v,"
    "matroska,mjpeg,mov,mp3,mpeg,mpegts,mpegvideo,mxf,nut,obu,ogg,rm,vc1,w64,wav,wtv,yuv4mpegpipe"
)
INDEXED = {"avi", "matroska", "mov", "mxf"}  # These state a true length and seek by time.
BROADCAST = {"mpeg", "mpegts", "ogg"}  # These may be joined end to end, clocks and all.
MOST_PIXELS = 8192 * 8192
LONGEST = 1000 * 3600  # seconds


class MediaError(Exception):
    """A file that can't be used. The text is `cause: explanation`."""


class Reader:
    """One pass over a file. `end` and `damage` describe what has been read so far."""

    def __init__(self, file: BinaryIO, pulse: Callable[[], None] = lambda: None) -> None:
        """`pulse` is called for every packet, as a sign of life."""
        self._container, self._pulse = _open(file), pulse
        streams = self._container.streams
        films = [s for s in streams.video if not s.disposition & s.disposition.attached_pic]
        self._picture = max(films, key=_pixels, default=None)
        self._sound = next(iter(streams.audio), None)
        self._kind = self._container.format.name.partition(",")[0]
        self._origin = (self._container.start_time or 0) / av.time_base
        self._clock = Clock(self._origin, self._kind in BROADCAST)
        self._shown_until = 0.0
        self.damage = ""
        if not (self._picture or self._sound):
            raise MediaError("not_media: the file has neither picture nor sound")
        if self._picture and not self._picture.cctx:
            raise MediaError("unknown_codec: no decoder reads this picture; convert it to H.264")
        if self.pixels > MOST_PIXELS:
            raise MediaError(f"too_large: frames of {self.pixels:,} pixels (limit {MOST_PIXELS:,})")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self._container.close()
        if isinstance(error, av.FFmpegError):  # from converting a frame that decoded to nonsense
            raise MediaError(f"undecodable: {error.strerror}") from error

    @property
    def has_sound(self) -> bool:
        return self._sound is not None

    @property
    def pixels(self) -> int:
        """Pixels in a frame; 0 if there is no picture."""
        return _pixels(self._picture) if self._picture else 0

    @property
    def frame_rate(self) -> float:
        """Frames a second, as the file states it; 0 if it doesn't."""
        return float((self._picture and self._picture.guessed_rate) or 0)

    @property
    def stated_duration(self) -> float:
        """What the file claims, in seconds, or 0. Good for planning only."""
        return (self._container.duration or 0) / av.time_base

    @property
    def seeks(self) -> bool:
        """Whether a late start is reached without reading all that comes before it."""
        return self._kind in INDEXED

    @property
    def end(self) -> float:
        return max(self._clock.end, self._shown_until)

    def read(
        self, start: float = 0.0, sound_rates: Iterable[int] = (), wants: Wants | None = None
    ) -> Iterator[Frame | Sound]:
        """Frames in order, from the key frame before `start`, and sound at each rate given.

        With `wants`, some of the other frames are not decoded.
        """
        mixers = [Mixer(rate, start) for rate in sound_rates]
        converter = Converter(float((self._picture and self._picture.sample_aspect_ratio) or 1))
        # Sound alone is decoded even if unwanted, since nothing else would show it to be whole.
        wanted = [self._picture, self._sound if mixers or not self._picture else None]
        decoders = {s.index: s.cctx for s in wanted if s and s.cctx}
        for decoder in decoders.values():
            decoder.thread_count = 1  # Tasks fill the cores.
        time, has_begun = 0.0, False
        packets = self._packets(start)
        if wants and self._picture and self.seeks and self._kind != "avi":  # AVI lacks true times.
            packets = self._skipping(packets, Skipper(wants))
        for raw in self._decode(packets, decoders, start):
            has_begun = True
            if isinstance(raw, av.VideoFrame):
                time = max(time, self._time_of(raw))
                yield Frame(time, raw, converter)
            else:
                for mixer in mixers:
                    yield from mixer.mix(raw)
        if not has_begun and not start:
            raise MediaError("undecodable: no picture or sound in the file decodes")
        if self.seeks and self.end < self.stated_duration - max(self._origin, 0) - 1:
            self.damage = f"truncated: ends at {self.end:.1f} s of {self.stated_duration:.1f} s"

    def frames(self, start: float = 0.0) -> Iterator[Frame]:
        return (item for item in self.read(start) if isinstance(item, Frame))

    def _skipping(self, packets: Iterator[Packet], skipper: Skipper) -> Iterator[Packet]:
        assert self._picture
        for packet in packets:
            if packet.stream_index == self._picture.index:
                decoder = self._picture.cctx
                decoder.skip_frame = "NONREF" if skipper.may_skip(packet) else "DEFAULT"
            yield packet

    def _time_of(self, raw: Any) -> float:
        assert self._picture
        tick, stamp = float(self._picture.time_base or 0), raw.best_effort_timestamp
        time = self._shown_until if stamp is None else stamp * tick
        if time > LONGEST:
            raise MediaError(f"too_long: a frame at {time / 3600:.0f} h (limit {LONGEST // 3600})")
        self._shown_until = time + (raw.duration * tick or 0.04)
        return time

    def _decode(
        self, packets: Iterator[Packet], decoders: dict[int, Any], start: float
    ) -> Iterator[Any]:
        for packet in packets:
            if decoder := decoders.get(packet.stream_index):
                try:
                    for raw in decoder.decode(packet):
                        if raw.is_corrupt:
                            self._note_damage(start)
                        yield raw
                except av.FFmpegError:
                    self._note_damage(start)
        for decoder in decoders.values():
            try:
                yield from decoder.decode(None)
            except av.FFmpegError:
                self._note_damage(start)

    def _note_damage(self, start: float) -> None:
        # Recordings and seeks often begin with a few frames that lack their references.
        if not self.damage and (self._shown_until or self.end > start + 2):
            self.damage = f"damaged: data that does not decode near {self.end:.1f} s"

    def _packets(self, start: float) -> Iterator[Packet]:
        """Packets from the last key frame before `start`."""
        if start and self.seeks:
            with suppress(av.FFmpegError):  # With its index lost, the file is read from the top.
                self._container.seek(round((self._origin + start) * av.time_base))
        waiting: list[Packet] = []
        for packet in self._demux(start):
            if not start or self._clock.end > start or not self._clock.end:
                yield from waiting
                waiting.clear()
                yield packet
                continue
            if packet.is_keyframe and packet.stream is (self._picture or self._sound):
                waiting.clear()
            waiting.append(packet)
        yield from waiting

    def _demux(self, start: float) -> Iterator[Packet]:
        streams = [s for s in (self._picture, *self._container.streams.audio) if s]
        position = 0
        try:
            # PyAV raises IndexError at the end of a file in which new streams began on the way.
            with suppress(IndexError):
                for packet in self._container.demux(streams):
                    self._pulse()
                    if packet.size:
                        position = max(position, (packet.pos or 0) + packet.size)
                        self._clock.place(packet)
                        yield packet
        except av.FFmpegError:
            self._note_damage(start)
        size = self._container.size
        if self._kind in BROADCAST and position < 0.95 * size - 2**16 and not self.damage:
            self.damage = f"damaged: its streams stop {position / size:.0%} of the way in"


def _pixels(stream: Any) -> int:
    return stream.cctx.width * stream.cctx.height if stream.cctx else 0


def _open(file: BinaryIO) -> Any:
    # Without made-up timestamps, the decoder's own estimate is right for B-frames in AVI.
    options = {"format_whitelist": CONTAINERS, "fflags": "-genpts"}
    try:
        return av.open(file, "r", container_options=options)
    except av.FFmpegError as error:
        file.seek(0)
        raise MediaError(_diagnose(file.read(64))) from error
    except OSError as error:
        if file.seek(0, 2):
            raise
        raise MediaError(_diagnose(b"")) from error


def _diagnose(head: bytes) -> str:
    if not head:
        return "empty: the file has no bytes"
    if head.startswith((b"#EXTM3U", b"ffconcat")):
        return "playlist: playlists are not followed; ingest the files that it names"
    if head[4:8] == b"ftyp":
        return "missing_index: the MP4 index is absent or broken, as when a copy is cut short"
    return "not_media: the content is no known kind of video or sound"
