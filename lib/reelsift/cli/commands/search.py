import logging
from collections.abc import Sequence
from pathlib import PurePath

import click

from reelsift.cli.filters import with_filter
from reelsift.cli.options import report_option, with_collection
from reelsift.cli.results import Results, with_results
from reelsift.errors import InputError
from reelsift.hits import Hit, Moment, seconds_of
lazy from reelsift.collection import Collection
lazy from reelsift.collection.searching import topic_name
lazy from reelsift.media.examples import Example
lazy from reelsift.workflows.filters import Filter
lazy from reelsift.workflows.queries import load_topics
lazy from reelsift.workflows.sources import MEDIA_SUFFIX

log = logging.getLogger(__name__)


def _box(text: str) -> tuple[int, int, int, int]:
    try:
        left, top, right, bottom = (round(float(side)) for side in text.split(","))
    except ValueError, OverflowError:
        raise InputError(f"--box {text}: give left,top,right,bottom in pixels") from None
    return left, top, right, bottom


def _moments(videos: Sequence[str], times: Sequence[str]) -> list[Moment]:
    if len(videos) != 1:
        raise InputError("with --at, name one video; repeat --at for more of its frames")
    moments = []
    for text in times:
        if (time := seconds_of(text)) is None:
            raise InputError(f"--at {text}: write the time as 83.5 or 1:23.5")
        moments.append(Moment(videos[0], time))
    return moments


@click.command()
@click.argument("images", nargs=-1, metavar="[IMAGE... | VIDEO]")
@with_collection
@click.option("--at", "times", multiple=True, metavar="TIME", help="Use VIDEO's frame at 1:23.5.")
@click.option("--mask", metavar="FILE", help="White on the object.")
@click.option("--box", metavar="L,T,R,B", help="The object's bounds, in pixels.")
@click.option("--topics", "source", metavar="PATH", help="Folders of images, or INS topic XML.")
@click.option("--text", help="Words that describe the shot. Needs the neural preset.")
@click.option("--preset", metavar="NAME", help="Default: instances, or the store's only one.")
@with_filter
@with_results
@report_option
def search_command(
    collection: Collection,
    images: tuple[str, ...],
    times: tuple[str, ...],
    mask: str | None,
    box: str | None,
    source: str | None,
    text: str | None,
    preset: str | None,
    within: Filter,
    results: Results,
    report: str | None,
) -> None:
    """Find the shots that show an object, or that words describe."""
    if bool(images) + bool(source) + (text is not None) != 1:
        raise InputError("give either images, a video with --at, --topics or --text")
    if not images and (mask or box or times):
        raise InputError("--mask, --box and --at go with images or a video")
    for name in () if times else images:
        suffix = PurePath(name).suffix.lower()
        if suffix != ".gif" and MEDIA_SUFFIX.fullmatch(suffix):
            raise InputError(f"{name} is a video; choose its frame with --at, as in --at 1:23.5")

    topics: dict[str, list[Example]] = {}
    if text is not None:
        hits = collection.search_text(text, preset=preset, top=results.top, within=within)
    else:
        if source:
            topics = load_topics(source)
        else:
            pictures = _moments(images, times) if times else images
            examples = collection.examples(pictures, mask=mask, box=_box(box) if box else None)
            topics = {topic_name(examples): examples}
        hits = collection.search_topics(topics, preset=preset, top=results.top, within=within)
    results.write(collection, hits, Hit, topics)
    if report:
        collection.report(report, hits, topics, preset=preset)
        log.info("Report: %s", report)
