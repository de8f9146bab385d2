import numpy as np
import pytest
from scipy.spatial.distance import cdist, cosine

from reelsift.arrays import Ragged
from reelsift.codebooks.tree import VocabularyTree
from reelsift.encoding.bag_of_words import BagOfWords
from reelsift.encoding.vlad import Vlad

TILINGS = (1, 1), (2, 2), (3, 1)
CENTRES = np.random.default_rng(9).integers(0, 256, (6, 8), np.uint8)
TREE = VocabularyTree([CENTRES])
POOLINGS = [BagOfWords(), BagOfWords(tilings=TILINGS, weighting="soft"), Vlad(tilings=TILINGS)]


def frame(count, width=60, height=90):
    random = np.random.default_rng(count)
    keypoints = np.float32(random.random((count, 4)) * (width, height, 1, 1) - 0.5)
    descriptors = random.integers(0, 256, (count, 8), np.uint8)
    items = {"keypoints": keypoints, "descriptors": descriptors}
    return Ragged.one(items, width=np.int32(width), height=np.int32(height))


def sums(pooling, frames, tree=TREE):
    return pooling.sums(frames, frames.items["descriptors"], tree)


def points(features):
    """Each point's vector, its words from the nearest on, its place, and its tiles."""
    for vector, (x, y, *_) in zip(
        *map(features.items.get, ("descriptors", "keypoints")), strict=True
    ):
        x, y = (x + 0.5) / 60, (y + 0.5) / 90
        tiles = [0, 1 + 2 * (y >= 0.5) + (x >= 0.5), 5 + int(3 * y)]
        yield vector.astype(float), cdist([vector], CENTRES)[0].argsort(), (x, y), tiles


@pytest.mark.parametrize("weighting", ["hard", "soft"])
def test_bag_of_words_follows_the_formula(weighting):
    expected = np.zeros((8, 6))
    for vector, words, _, tiles in points(frame(200)):
        for rank, word in enumerate(words[: 4 if weighting == "soft" else 1]):
            similarity = 1 - cosine(vector, CENTRES[word].astype(float))
            expected[tiles, word] += similarity / 2**rank if weighting == "soft" else 1
    pooling = BagOfWords(tilings=TILINGS, weighting=weighting)
    found = sums(pooling, frame(200))
    assert found[0] == pytest.approx(expected.ravel(), rel=1e-5)
    assert pooling.normalise(found, 6)[0] == pytest.approx(expected.ravel() / expected.sum(), 1e-5)


def test_vlad_follows_the_formula():
    expected = np.zeros((8, 6, 11))
    for vector, words, (x, y), tiles in points(frame(200)):
        residual = vector - CENTRES[words[0]]
        moments = y - 0.5, (y - 0.5) ** 2 - 1 / 12, (x - 0.5) ** 2 - 1 / 12
        expected[tiles, words[0]] += [*residual / np.linalg.norm(residual), *moments]
    pooling = Vlad(tilings=TILINGS, layout=0.36)
    found = sums(pooling, frame(200))
    assert found[0] == pytest.approx(expected.ravel(), abs=1e-4)
    roots = np.sign(expected) * np.abs(expected) ** 0.5
    roots[..., :8] *= 0.8 / np.linalg.norm(roots[..., :8])
    roots[..., 8:] *= 0.6 / np.linalg.norm(roots[..., 8:])
    assert pooling.normalise(found, 6)[0] == pytest.approx(roots.ravel(), abs=1e-4)


@pytest.mark.parametrize("pooling", POOLINGS)
def test_a_row_depends_on_its_own_frame_alone(pooling):
    frames = [frame(50), frame(0), frame(70, 200, 30), frame(1, 1, 1)]
    together = sums(pooling, Ragged.join(frames))
    assert np.array_equal(together, np.vstack([sums(pooling, each) for each in frames]))
    normalised = pooling.normalise(together, 6)
    assert normalised.dtype == together.dtype == np.float32
    assert normalised.any(axis=1).tolist() == [True, False, True, True]


@pytest.mark.parametrize("pooling", POOLINGS)
def test_takes_no_frames_and_a_single_word(pooling):
    one, tree = frame(1), VocabularyTree([frame(1).items["descriptors"]])
    found, none = sums(pooling, one, tree), sums(pooling, one.take(np.arange(0)), tree)
    assert np.isfinite(pooling.normalise(found, 1)).all()
    assert pooling.normalise(none, 1).shape == (0, found.shape[1])


def test_a_rooted_bag_gives_the_hellinger_kernel():
    rooted = BagOfWords(rooted=True).normalise(np.array([[1, 3], [2, 2]], np.float32), 2)
    assert rooted[0] @ rooted[1] == pytest.approx(np.sqrt(1 / 8) + np.sqrt(3 / 8))
