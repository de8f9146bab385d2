"""TRECVID's shot references: collection.xml, MPEG-7, the master shot table and msb."""

import re
from collections.abc import Iterator
from itertools import count, takewhile
from xml.etree.ElementTree import Element

from reelsift.errors import InputError
from reelsift.formats.markup import read_xml, text_of
from reelsift.formats.shots import Shot, gather
from reelsift.formats.spreadsheet import Opened, TextPath, first_lines, read_bytes, read_lines

TABLE_RATE = 25  # frames a second, where the master shot table states none
NUMBER = r"(\d{1,12})"
UNITS = r"([1-9]\d{0,11})"  # in a second; the field before counts these, and is never decimals
TIME_POINT = re.compile(rf"(?i)\bT{NUMBER}:(\d\d?):(\d\d?)(?::{NUMBER}(?:F{UNITS})?)?")
DURATION = re.compile(
    rf"(?i)P(?:0+D)?T(?:{NUMBER}H)?(?:{NUMBER}M)?(?:{NUMBER}S)?(?:{NUMBER}N{UNITS}F|\d+F)?"
)
FRAME = re.compile(rf"{NUMBER}(?:\.0*)?")
FRAME_ROW = re.compile(r"^\W*\d+(\W+\d|\W*$)")  # how one starts, unlike a title
FIELD = re.compile(r'[^\s,;|"]+')


def read_collection(path: TextPath) -> dict[str, tuple[str, str]]:
    """Each id's file name and use."""
    videos: dict[str, tuple[str, str]] = {}
    for video in read_xml(path).iter("videofile"):
        number, name, use = (text_of(video, tag) for tag in ("id", "filename", "use"))
        if not (number and name) or number in videos:
            raise InputError(f"{path}: VideoFile {len(videos) + 1} needs a filename and its own id")
        videos[number] = name, use.lower()
    if not videos:
        raise InputError(f"{path}: the XML lists no VideoFile")
    return videos


def read_mpeg7(path: TextPath, prefix: str) -> tuple[str, list[Shot]]:
    """The video's file name, if stated, and its shots without their subshots."""
    # Some of NIST's files for 2010 have lost this bracket.
    root = read_xml(Opened(path, re.sub(rb"(?<!<)/Description>", rb"<\g<0>", read_bytes(path))))
    if len(videos := list(root.iter("video"))) != 1:
        raise InputError(f"{path}: found {len(videos)} MPEG-7 Video elements; expected one")

    def row(number: int, segment: Element) -> tuple[str, str, Shot]:
        place = f"{path}, VideoSegment {number}"
        start = _seconds(TIME_POINT, text_of(segment, "mediatime/mediatimepoint"), place)
        length = _seconds(DURATION, text_of(segment, "mediatime/mediaduration"), place)
        return place, prefix, Shot(start, start + length, segment.get("id") or f"{prefix}_{number}")

    segments = videos[0].iterfind("temporaldecomposition/videosegment")
    shots = gather(path, map(row, count(1), segments))[prefix]
    return text_of(videos[0], "medialocator/mediauri"), shots


def _seconds(pattern: re.Pattern[str], text: str, place: str) -> float:
    match = pattern.fullmatch(text)
    if not match or (match[4] and not match[5]):
        example = "T00:00:16:12F25" if pattern is TIME_POINT else "PT13S15N25F"
        raise InputError(f"{place}: {text!r} is no MPEG-7 time such as {example}")
    return _total(match)


def _total(time: re.Match[str], more_units: int = 0) -> float:
    hours, minutes, seconds, units, rate = map(int, time.groups("0"))
    return 3600 * hours + 60 * minutes + seconds + (units + more_units) / (rate or TABLE_RATE)


def is_master_table(path: TextPath) -> bool:
    return any(map(TIME_POINT.search, first_lines(path)))


def read_master_table(path: TextPath) -> dict[str, list[Shot]]:
    """Shots by their video's id. The table gives the time of each one's last frame."""

    def rows() -> Iterator[tuple[str, str, Shot]]:
        for place, fields in _rows(path, TIME_POINT):
            times = [time for field in fields[2:] if (time := TIME_POINT.fullmatch(field))]
            if len(fields) != 4 or len(times) != 2:
                raise InputError(f"{place}: expected `videoId shotId start end`, as T00:00:16:12")
            if any(not time[5] and int(time[4] or 0) >= TABLE_RATE for time in times):
                raise InputError(f"{place}: the rate is not {TABLE_RATE}; state it, as in :29F30")
            yield place, fields[0], Shot(_total(times[0]), _total(times[1], 1), fields[1])

    return gather(path, rows())


def is_frame_list(path: TextPath) -> bool:
    """In frames, unlike seconds, the second shot starts at one more than the first one's end."""
    rows = (FIELD.findall(line) for line in first_lines(path))
    pairs = [row for row in rows if len(row) == 2 and re.fullmatch(NUMBER, "".join(row))]
    return len(pairs) > 1 and int(pairs[0][0]) == int(pairs[1][0]) - int(pairs[0][1]) - 1 == 0


def read_frame_list(path: TextPath, prefix: str) -> list[Shot]:
    """An msb, sb or ssb file's shots, in frames from 0, with exclusive ends."""

    def rows() -> Iterator[tuple[str, str, Shot]]:
        for number, (place, fields) in enumerate(_rows(path, FRAME_ROW), 1):
            frames = [int(frame[1]) for frame in map(FRAME.fullmatch, fields) if frame]
            if not len(fields) == len(frames) == 2:
                raise InputError(f"{place}: expected a shot's first and last frame, such as `0 33`")
            yield place, prefix, Shot(frames[0], frames[1] + 1, f"{prefix}_{number}")

    shots = gather(path, rows())[prefix]
    # A broken first row, taken for a title, would renumber every shot.
    titles = "".join(takewhile(lambda line: not FRAME_ROW.search(line), first_lines(path)))
    if FIELD.findall(titles)[-1:] == [str(shots[0].start - 1)]:
        raise InputError(f"{path}: the first shot's row has no first frame; correct it")
    return shots


def _rows(path: TextPath, first: re.Pattern[str]) -> Iterator[tuple[str, list[str]]]:
    """From the line in which `first` is found. NIST's titles above that are not UTF-8."""
    has_begun = False
    for number, line in enumerate(read_lines(path, "replace"), 1):
        has_begun = has_begun or bool(first.search(line))
        if has_begun and (fields := FIELD.findall(line)) and not line.startswith("#"):
            yield f"{path}, line {number}", fields
