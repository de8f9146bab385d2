"""From example pictures to the features that a scorer prepares its query from."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
from msgspec.structs import replace

from reelsift.arrays import Array, Ragged, concatenate, take
from reelsift.codebooks.tree import VocabularyTree
from reelsift.errors import InputError
from reelsift.features import sift
from reelsift.features.extractor import Extractor
from reelsift.formats.topics import read_topics
from reelsift.media.examples import Box, Example, ImagePath
from reelsift.presets import Channel

ZOOMS = (1, 1.5, 2, 3, 4, 6)


def one_topic(
    images: Sequence[ImagePath | Example], mask: ImagePath | None = None, box: Box | None = None
) -> dict[str, list[Example]]:
    """A topic named after its first image."""
    if not images:
        raise InputError("give at least one image of the object")
    examples = [
        each if isinstance(each, Example) else Example.load(each, mask, box) for each in images
    ]
    return {Path(examples[0].name).stem: examples}


def load_topics(folder: ImagePath) -> dict[str, list[Example]]:
    topics = read_topics(folder)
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
    wanted, extractor = channel.examples, channel.features
    # The limits below apply to object and background apart, so clutter can't crowd the object out.
    uncapped = replace(extractor, most=max(extractor.most, Extractor().most))
    finest = max(max(example.picture.shape) / extractor.longest_side, 2)
    for zoom in (zoom for zoom in ZOOMS if zoom <= finest):
        features = _extract(channel, uncapped, example, zoom)
        if np.count_nonzero(features.items["distance"] == 0) >= wanted.least_inside:
            break
    inside = features.items["distance"] == 0
    chosen = [
        np.flatnonzero(inside)[: wanted.most_inside],
        np.flatnonzero(~inside)[: wanted.most_outside],
    ]
    items = [take(features.items, np.concatenate(chosen))]
    if wanted.dense:
        dense = _extract(channel, replace(uncapped, detectors=(wanted.dense,)), example, zoom).items
        items.append(take(dense, dense["distance"] == 0))
    return Ragged.one(concatenate(items)).with_rows(**features.rows)


def _extract(channel: Channel, extractor: Extractor, example: Example, zoom: float) -> Ragged:
    features = replace(channel, features=extractor).extract(example.picture, zoom)
    distance = example.distances(features.items["keypoints"])
    return Ragged(features.rows, features.offsets, features.items | {"distance": distance})


def _mirror(view: Ragged) -> Ragged:
    width = int(view.rows["width"][0])
    keypoints, descriptors = sift.mirror(view.items["keypoints"], view.items["descriptors"], width)
    box: Array = view.rows["box"] * (-1, 1, -1, 1) + (width, 0, width, 0)
    items = view.items | {"keypoints": keypoints, "descriptors": descriptors}
    return Ragged(view.rows | {"box": box}, view.offsets, items)
