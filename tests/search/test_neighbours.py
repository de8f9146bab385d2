import numpy as np
import pytest
from numba import njit

from reelsift.arrays import Ragged, offsets_of
from reelsift.codebooks import kmeans
from reelsift.codebooks.codebook import Codebook
from reelsift.codebooks.tree import VocabularyTree
from reelsift.encoding.codes import Codes
from reelsift.presets import Channel
from reelsift.search import neighbours
from reelsift.search.scorer import Piece
from tests.footage import photograph, scene


@njit
def level_of(radius, other, differing):
    return neighbours._level(np.float32(radius), np.float32(other), np.int32(differing))


@pytest.fixture(scope="module")
def vectors():
    descriptors = (
        Channel().extract(np.vstack([photograph(), scene(0, 640, 480)])).items["descriptors"]
    )
    return Codebook(1, space="root").embed(descriptors[np.argsort(kmeans.lots(descriptors))])


def as_frames(vectors, shots):
    count = len(shots)
    rows = {"key": np.arange(count), "shot": shots} | dict.fromkeys(
        ("width", "height"), np.full(count, 99)
    )
    offsets = offsets_of(np.full(count, len(vectors) // count))
    return Ragged(rows, offsets, {"keypoints": np.ones((len(vectors), 4), np.float32)})


@pytest.mark.parametrize("seed", range(4))
def test_any_sharding_finds_the_nearest_shots_by_the_slow_formula(vectors, seed):
    rng, stored, asked, k = np.random.default_rng(seed), vectors[:3000], vectors[2990:3050], 5
    root = np.zeros((1, 128), np.uint8)
    tree = VocabularyTree(kmeans.grow(stored, np.zeros(3000, np.int32), root, [40], 3))
    shots = np.where(rng.random(100) < 0.1, -1, np.sort(rng.integers(0, 25, 100)))
    frames = Codes().encode(as_frames(stored, shots), stored, tree)
    query = Codes().encode_query(as_frames(asked, np.zeros(1)), asked, tree).items
    homes = rng.integers(0, seed + 1, 100)
    pieces = [Piece(*Codes().build(frames.take(homes == home), tree)) for home in range(seed + 1)]
    found = neighbours.merge_neighbours(
        [neighbours.find_neighbours(query, p, k) for p in pieces], k
    )

    errors = []
    for at, (words, codes, radii) in enumerate(
        zip(query["word"], query["code"], query["radius"], strict=True)
    ):
        best = {}
        for word, code, radius in zip(
            words, codes.reshape(-1, 16), radii.astype(float), strict=True
        ):
            for posting in np.flatnonzero(frames.items["word"] == word):
                differing = np.unpackbits(code ^ frames.items["code"][posting]).sum()
                level = level_of(radius, frames.items["radius"][posting, 0], differing)
                if shots[frame := posting // 30] >= 0 and level < neighbours.LEVELS:
                    best[frame] = min(best.get(frame, level), level)
                    errors.append(
                        level
                        - ((asked[at].astype(int) - stored[posting]) ** 2).sum() / neighbours.LEVEL
                    )
        by_shot = sorted(
            min(v for f, v in best.items() if shots[f] == s) for s in set(shots[list(best)])
        )
        limit = (
            max(by_shot[k - 1], neighbours.CERTAIN) if len(by_shot) >= k else neighbours.LEVELS - 1
        )
        own = slice(*found["offsets"][at : at + 2])
        assert found["limit"][at] == limit
        matches = zip(found["key"][found["frame"][own]], found["level"][own], strict=True)
        assert sorted(matches) == sorted((f, level) for f, level in best.items() if level <= limit)
    assert np.abs(errors).mean() < 0.1 * neighbours.LEVELS


def test_very_many_near_shots_are_cut_off_but_keep_their_votes():
    count, shots = 3 * neighbours.MOST_SHOTS, np.arange(3 * neighbours.MOST_SHOTS)
    found = {"limit": np.zeros(1, np.uint8), "offsets": np.array([0, count])}
    found |= {"level": np.uint8(shots % 6), "frame": np.int32(shots), "place": np.uint32(shots)}
    found |= dict.fromkeys(neighbours.FRAME_COLUMNS, shots)
    later = found | {"shot": shots + count, "key": shots + count}
    merged = neighbours.merge_neighbours([found, later], 1)
    assert merged["level"].tolist() == [0] * neighbours.MOST_SHOTS
    assert merged["limit"].tolist() == [neighbours.CERTAIN]
