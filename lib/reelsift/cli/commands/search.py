import logging
from typing import TYPE_CHECKING

import click

from reelsift.cli.options import report_option, with_collection
from reelsift.cli.results import Results, with_results
from reelsift.errors import InputError
from reelsift.hits import Hit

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
@with_results
@report_option
def search_command(
    collection: "Collection",
    images: tuple[str, ...],
    mask: str | None,
    box: str | None,
    folder: str | None,
    preset: str | None,
    results: Results,
    report: str | None,
) -> None:
    """Find the shots that show an object."""
    if bool(images) == bool(folder) or (folder and (mask or box)):
        raise InputError("give either images, with a --mask or --box if you wish, or --topics")
    from reelsift.workflows.queries import load_topics, one_topic

    topics = load_topics(folder) if folder else one_topic(images, mask, _box(box) if box else None)
    hits = collection.search_topics(topics, preset=preset, top=results.top)
    results.write(collection, hits, Hit)
    if report:
        collection.report(report, hits, topics, preset=preset)
        log.info("Report: %s", report)
