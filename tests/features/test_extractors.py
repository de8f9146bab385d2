"""What holds for every extractor, and the colour variants of SIFT."""

from typing import get_args

import cv2
import msgspec
import numpy as np
import pytest

from reelsift.arrays import Ragged
from reelsift.features.choices import AnyExtractor
from reelsift.features.detectors import Grid, HarrisLaplace
from reelsift.features.embedding import Embedding
from reelsift.features.extractor import MotionExtractor, PictureExtractor
from reelsift.features.local import LocalFeatures
from tests.footage import photograph

WHOLE = np.s_[0:, 0:]
SIZES = [(1, 1), (1, 90), (90, 1), (3, 5), (13, 300), (300, 13), (33, 47)]
OPPONENT = LocalFeatures((HarrisLaplace(),), "opponent-sift", doubled=False)
EXTRACTORS = [
    *(kind() for kind in get_args(AnyExtractor) if kind is not Embedding),
    OPPONENT,
    LocalFeatures((Grid(),), "rgb-sift"),
]


def awkward_rows(extractor, fill):
    if isinstance(extractor, PictureExtractor):
        return [extractor.extract(fill(*size, 3), WHOLE) for size in SIZES]
    if isinstance(extractor, MotionExtractor):
        return [extractor.extract(fill(n, *size)) for size in SIZES for n in (1, 2, 3, 8)]
    return [extractor.extract(fill(n) / np.float32(255), slice(0, n)) for n in (0, 1, 7, 161, 900)]


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("levels", [1, 256])
@pytest.mark.parametrize("extractor", EXTRACTORS, ids=lambda each: type(each).__name__)
def test_tiny_and_blank_inputs_give_rows_like_any_other(extractor, levels):
    random = np.random.default_rng(0)
    rows = awkward_rows(extractor, lambda *shape: random.integers(0, levels, shape, np.uint8))
    usual = extractor.describe_noise()
    joined = Ragged.join([usual, *rows])
    keypoints, descriptors = joined.items["keypoints"], joined.items["descriptors"]
    assert usual.counts > 0
    assert len(joined) == len(rows) + 1
    assert (descriptors.dtype, descriptors.shape[1] % 4) == (np.uint8, 0)
    assert (keypoints.dtype, keypoints.shape) == (np.float32, (len(descriptors), 4))
    sizes = np.column_stack([joined.rows["width"], joined.rows["height"]])[joined.owners]
    assert ((keypoints[:, :2] >= -0.5) & (keypoints[:, :2] < sizes)).all()


@pytest.mark.parametrize("extractor", EXTRACTORS, ids=lambda each: type(each).__name__)
def test_a_preset_can_name_it(extractor):
    assert msgspec.json.decode(msgspec.json.encode(extractor), type=AnyExtractor) == extractor


@pytest.mark.parametrize(
    ("descriptor", "mixes"),
    [
        ("opponent-sift", [(1, -1, 0), (1, 1, -2), (0.299, 0.587, 0.114)]),
        ("rgb-sift", np.eye(3)),
    ],
)
def test_each_third_is_opencvs_sift_of_one_channel(descriptor, mixes):
    picture = photograph("flower.jpg")[150:270, 230:390]
    found = LocalFeatures((Grid(20, (2.0,)),), descriptor, doubled=False).extract(picture, WHOLE)
    points = [cv2.KeyPoint(*map(float, each), octave=1 << 8) for each in found.items["keypoints"]]
    for ours, mix in zip(np.hsplit(found.items["descriptors"], 3), mixes, strict=True):
        channel = cv2.normalize(picture @ np.array(mix, float), None, 0, 255, cv2.NORM_MINMAX)
        theirs = cv2.SIFT_create().compute(channel.round().astype(np.uint8), points)[1]
        assert np.median(np.linalg.norm(ours - theirs, axis=1)) < 0.05 * 512
