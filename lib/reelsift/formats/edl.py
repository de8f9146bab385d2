"""Hits as a CMX 3600 edit decision list: one cut after another."""

from collections.abc import Container, Iterator, Sequence
from posixpath import basename

from reelsift.formats.spreadsheet import one_line
from reelsift.hits import Detection, Hit


def edl_lines(
    hits: Sequence[Hit | Detection], title: str, rate: float, with_sound: Container[str]
) -> Iterator[str]:
    """Timecodes are non-drop, and count from each file's first frame. An out point is exclusive."""
    yield from (f"TITLE: {one_line(title)}", "FCM: NON-DROP FRAME")
    at = 0
    for number, hit in enumerate(hits, 1):
        first = round(hit.start * rate)
        length = max(round(hit.end * rate) - first, 1)
        times = (_timecode(frame, rate) for frame in (first, first + length, at, at + length))
        tracks = "AA/V" if hit.video in with_sound else "V"
        at += length
        yield ""
        yield f"{number:03d}  AX       {tracks:<5} C        {' '.join(times)}"
        yield f"* FROM CLIP NAME: {one_line(basename(hit.video))}"
        yield f"* SOURCE FILE: {one_line(hit.video)}"
        yield one_line(f"* COMMENT: {hit.query}, rank {hit.rank}, shot {hit.shot}")


def _timecode(frame: int, rate: float) -> str:
    seconds, frames = divmod(frame, round(rate))
    return f"{seconds // 3600:02d}:{seconds // 60 % 60:02d}:{seconds % 60:02d}:{frames:02d}"
