"""From example pictures to the features that a scorer prepares its query from."""

from collections.abc import Iterator, Sequence, Sized
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
from msgspec.structs import replace

from reelsift.arrays import Array, Ragged, concatenate, take
from reelsift.codebooks.tree import VocabularyTree
from reelsift.errors import InputError
from reelsift.features import sift
from reelsift.features.embedding import Embedding
from reelsift.features.local import LocalFeatures
from reelsift.formats.topics import read_topics
from reelsift.media.borders import Window, content_box
from reelsift.media.examples import Example, ImagePath
from reelsift.presets import Channel

MOST_EXAMPLES = 100  # of one object
MOST_CHARACTERS = 2000
MOST_MARKS = 1000


def check_examples(name: str, examples: Sized) -> None:
    if not examples:
        raise InputError(f"{name}: give at least one image of the object")
    if len(examples) > MOST_EXAMPLES:
        raise InputError(
            f"{name}: {len(examples):,} examples of one object; choose up to {MOST_EXAMPLES}"
        )


def checked_text(text: str) -> str:
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"the text has {len(text):,} characters; use up to {MOST_CHARACTERS:,}")
    if not text.strip():
        raise InputError("the text is empty; describe what to find")
    return " ".join(text.split())


def load_topics(folder: ImagePath) -> dict[str, list[Example]]:
    topics = read_topics(folder)
    for name, files in topics.items():
        check_examples(name, files)
    with ThreadPoolExecutor(cv2.getNumberOfCPUs()) as pool:
        loading = {
            name: pool.map(lambda pair: Example.load(*pair), files)
            for name, files in topics.items()
        }
        return {name: list(examples) for name, examples in loading.items()}


def describe_examples(channel: Channel, examples: Sequence[Example]) -> Ragged:
    """A row for each view: an `example`, or its mirror image, with the object's `box`.

    Keypoints also have their `distance` from the mask.
    """
    if isinstance(embedding := channel.features, Embedding):
        return Ragged.join([embedding.describe_object(each.picture, each.box) for each in examples])
    views = []
    for number, example in enumerate(examples):
        view = _describe(channel, example).with_rows(example=np.array([number]))
        views.append(view.with_rows(box=np.array([example.box])))
        if channel.examples.mirrored:
            views.append(_mirror(views[-1]))
    return Ragged.join(views)


def encode_views(channel: Channel, views: Ragged, tree: VocabularyTree | None) -> Ragged:
    if not channel.index or tree is None:
        return views
    vectors = channel.index.codebook.embed(views.items["descriptors"])
    return channel.index.encoding.encode_query(views, vectors, tree)


def _describe(channel: Channel, example: Example) -> Ragged:
    wanted = channel.examples
    assert isinstance(channel.features, LocalFeatures)
    # The limits below apply to object and background apart, so clutter can't crowd the object out.
    extractor = replace(channel.features, most=max(channel.features.most, LocalFeatures().most))
    for look in _closer_looks(example, extractor.longest_side):
        features = _extract(extractor, example, *look)
        inside = features.items["distance"] == 0
        if np.count_nonzero(inside) >= wanted.least_inside:
            break
    chosen = (
        np.flatnonzero(inside)[: wanted.most_inside],
        np.flatnonzero(~inside)[: wanted.most_outside],
    )
    items = [take(features.items, np.concatenate(chosen))]
    if wanted.dense:
        dense = _extract(replace(extractor, detectors=(wanted.dense,)), example, *look).items
        on_object = np.flatnonzero(dense["distance"] == 0)
        items.append(take(dense, on_object[:: len(on_object) // (wanted.most_dense + 1) + 1]))
    return Ragged.one(concatenate(items)).with_rows(**features.rows)


def _closer_looks(example: Example, longest_side: int) -> Iterator[tuple[Window, float]]:
    """Windows and zooms: the whole picture, then the object's surroundings, then those enlarged."""
    rows, columns = whole = content_box(example.picture)
    yield whole, 1
    left, top, right, bottom = example.box
    margin = max(right - left, bottom - top) // 2 + 16
    rows = slice(max(top - margin, rows.start), min(bottom + margin, rows.stop))
    columns = slice(max(left - margin, columns.start), min(right + margin, columns.stop))
    if example.mask[rows, columns].any():
        if max(example.mask[whole].shape) > longest_side and (rows, columns) != whole:
            yield (rows, columns), 1
        yield (rows, columns), 2


def _extract(extractor: LocalFeatures, example: Example, window: Window, zoom: float) -> Ragged:
    features = extractor.extract(example.picture, window, zoom)
    distance = example.distances(features.items["keypoints"])
    return features.with_items(features.items | {"distance": distance})


def _mirror(view: Ragged) -> Ragged:
    width = int(view.rows["width"][0])
    keypoints, descriptors = sift.mirror(view.items["keypoints"], view.items["descriptors"], width)
    box: Array = view.rows["box"] * (-1, 1, -1, 1) + (width, 0, width, 0)
    items = view.items | {"keypoints": keypoints, "descriptors": descriptors}
    return view.with_rows(box=box).with_items(items)
