import logging
from pathlib import Path
from typing import TYPE_CHECKING

import click

from reelsift.cli.options import format_option, with_collection
from reelsift.cli.output import write_hits
from reelsift.errors import InputError

if TYPE_CHECKING:
    from reelsift.collection import Collection

log = logging.getLogger(__name__)


def _box(text: str) -> tuple[int, int, int, int]:
    try:
        left, top, right, bottom = (round(float(side)) for side in text.split(","))
    except (ValueError, OverflowError):
        raise InputError(f"--box {text}: give left,top,right,bottom in pixels") from None
    return left, top, right, bottom


@click.command()
@click.argument("images", nargs=-1, metavar="[IMAGE...]")
@with_collection
@click.option("--mask", metavar="FILE", help="White on the object.")
@click.option("--box", metavar="L,T,R,B", help="The object's bounds, in pixels.")
@click.option("--topics", "folder", metavar="FOLDER", help="A folder of images for each topic.")
@click.option("--preset", metavar="NAME", help="Default: instances, or the store's only one.")
@click.option("--top", type=int, help="Shots for each query. Default: 20 in a table, else 1000.")
@format_option("trec")
@click.option("--report", metavar="FILE.html", help="Also write a page of pictures.")
def search(
    collection: "Collection",
    images: tuple[str, ...],
    mask: str | None,
    box: str | None,
    folder: str | None,
    preset: str | None,
    top: int | None,
    layout: str,
    report: str | None,
) -> None:
    """Find the shots that show an object."""
    if bool(images) == bool(folder) or (folder and (mask or box)):
        raise InputError("give either images, with a --mask or --box if you wish, or --topics")
    if report and (Path(report).is_dir() or not Path(report).parent.is_dir()):
        raise InputError(f"--report {report}: name a file in a folder that exists")
    from reelsift.workflows.queries import load_topics, one_topic

    topics = load_topics(folder) if folder else one_topic(images, mask, _box(box) if box else None)
    if top is None:
        top = 20 if layout == "table" else 1000
    hits = collection.search_topics(topics, preset=preset, top=top)
    write_hits(hits, layout)
    if report:
        collection.report(report, hits, topics, preset=preset)
        log.info("Report: %s", report)
