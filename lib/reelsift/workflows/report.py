"""One self-contained HTML page of a search's hits."""

import base64
import os
from collections.abc import Mapping, Sequence
from importlib import resources
from pathlib import Path
from typing import NamedTuple

import cv2
import jinja2
import numpy as np

from reelsift.arrays import Array, Ragged
from reelsift.features.rows import zoomed
from reelsift.hits import Detection, Hit, timecode
from reelsift.kernels.nearest import nearest
from reelsift.media.examples import Example
from reelsift.presets import Channel
from reelsift.search.ratio_test import RatioTest
from reelsift.store.records import Video
from reelsift.workflows.children import Lost, Pulse
from reelsift.workflows.queries import describe_examples
from reelsift.workflows.stills import Still, as_jpeg, decode_each

MOST_PICTURES = 100  # for each query; later hits are listed without one
SIDE = 400  # pixels
OBJECT, BACKGROUND, OUTLINE = (60, 255, 90), (80, 170, 255), (255, 220, 0)


class Figure(NamedTuple):
    jpeg: str  # in base 64; empty if there is none
    caption: str


def write_report(
    path: str | os.PathLike[str],
    hits: Sequence[Hit | Detection],
    videos: Mapping[str, Video],
    topics: Mapping[str, Sequence[Example]],
    channel: Channel | None,
) -> None:
    views = {name: describe_examples(channel, own) for name, own in topics.items() if channel}
    nearest(*np.zeros((2, 1, 128), np.uint8))  # Children inherit the kernel.

    def draw(hit: Hit | Detection, pulse: Pulse) -> Figure:
        picture = Still(hit.video, hit.time, videos.get(hit.video)).picture(pulse)
        if channel and isinstance(hit, Hit):
            return _draw_hit(hit, picture, channel, views[hit.query])
        return Figure(_jpeg(_shrink(picture)[0]), "")

    shown = [hit for hit in hits if hit.rank <= MOST_PICTURES]
    figures = {
        (hit.query, hit.rank): (
            Figure("", f"No picture: {figure.reason}") if isinstance(figure, Lost) else figure
        )
        for hit, figure in zip(shown, decode_each(draw, shown), strict=True)
    }
    template = resources.files(__package__).joinpath("report.html").read_text(encoding="utf-8")
    page = jinja2.Template(template, autoescape=True).render(
        topics={hit.query: [] for hit in hits}
        | {name: list(map(_draw_example, own)) for name, own in topics.items()},
        has_points=bool(channel),
        hits=hits,
        figures=figures,
        timecode=timecode,
    )
    Path(path).write_text(page, encoding="utf-8", errors="backslashreplace")


def _draw_hit(hit: Hit, picture: Array, channel: Channel, views: Ragged) -> Figure:
    """Marks the points that pass the ratio test, whichever scorer ranked the hit."""
    frame = channel.extract(picture).items
    found = nearest(views.items["descriptors"], frame["descriptors"], 2)
    passed = found.distances[:, 0] < RatioTest().ratio ** 2 * found.distances[:, 1]
    passed &= found.indices[:, 1] >= 0
    on_object = views.items["distance"] == 0
    canvas, zoom = _shrink(picture)
    for colour, chosen in ((BACKGROUND, passed & ~on_object), (OBJECT, passed & on_object)):
        points = np.unique(found.indices[chosen, 0])
        for centre in np.rint(frame["keypoints"][points, :2] * zoom).astype(int).tolist():
            cv2.circle(canvas, centre, 3, (0, 0, 0), cv2.FILLED, cv2.LINE_AA)
            cv2.circle(canvas, centre, 2, colour, cv2.FILLED, cv2.LINE_AA)
    if hit.outline:
        corners = np.rint(np.array(hit.outline) * zoom).astype(np.int32)
        cv2.polylines(canvas, [corners], True, OUTLINE, 2, cv2.LINE_AA)
    return Figure(_jpeg(canvas), f"{len(points)} points match the object")


def _draw_example(example: Example) -> Figure:
    canvas, _ = _shrink(example.picture)
    outside = _shrink(example.mask.astype(np.float32))[0] < 0.5
    canvas[outside] //= 3
    return Figure(_jpeg(canvas), os.path.basename(example.name))


def _shrink(picture: Array) -> tuple[Array, float]:
    zoom = SIDE / max(picture.shape[:2])
    return zoomed(picture, zoom), zoom


def _jpeg(picture: Array) -> str:
    return base64.b64encode(as_jpeg(picture)).decode()
