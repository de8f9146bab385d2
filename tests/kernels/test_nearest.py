import os
import subprocess
import sys

import cv2
import numpy as np
import pytest

from reelsift.kernels.nearest import FAR, nearest, nearest_in_groups


def squared_distances(queries, rows):
    return ((queries[:, None].astype(int) - rows[None].astype(int)) ** 2).sum(axis=2)


@pytest.mark.parametrize("seed", range(12))
def test_equals_the_formula_with_ties_and_extreme_bytes(seed):
    rng = np.random.default_rng(seed)
    width, k = rng.choice([4, 32, 128, 384]), rng.integers(1, 6)
    values = np.array([0, 255] if seed % 2 else range(256), np.uint8)
    queries = rng.choice(values, (rng.integers(1, 150), width))
    rows = rng.choice(values, (rng.integers(k, 90), width))
    expected = squared_distances(queries, rows)
    found = nearest(queries, rows, k)
    assert (found.indices == np.argsort(expected, axis=1, kind="stable")[:, :k]).all()
    assert (found.distances == np.sort(expected, axis=1)[:, :k]).all()


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="names x86 processors")
@pytest.mark.parametrize(("cpu", "features"), [("x86-64", ""), ("haswell", "+avx2")])
def test_exact_without_8_bit_dot_products(cpu, features):
    test = f"{__file__}::{test_equals_the_formula_with_ties_and_extreme_bytes.__name__}"
    environment = os.environ | {"NUMBA_CPU_NAME": cpu, "NUMBA_CPU_FEATURES": features}
    script = (
        "import pytest, reelsift.kernels.simd as simd; assert not simd.DOT_LANES;"
        f"raise SystemExit(pytest.main(['-q', {test!r}]))"
    )
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)


def test_equals_bfmatcher():
    queries, rows = np.random.default_rng(0).integers(0, 256, (2, 300, 128), np.uint8)
    pairs = cv2.BFMatcher().knnMatch(queries.astype("f4"), rows.astype("f4"), k=2)
    found = nearest(queries, rows, 2)
    assert found.indices.tolist() == [[match.trainIdx for match in pair] for pair in pairs]
    expected = [[match.distance for match in pair] for pair in pairs]
    np.testing.assert_allclose(np.sqrt(found.distances), expected, rtol=1e-6)


@pytest.mark.parametrize("count", [0, 1])
def test_missing_neighbours_are_far(count):
    found = nearest(np.ones((3, 8), np.uint8), np.zeros((count, 8), np.uint8), 2)
    assert (found.distances[:, count:] == FAR).all()
    assert (found.indices[:, count:] == -1).all()


def test_queries_look_only_in_their_groups():
    rng = np.random.default_rng(1)
    queries, rows = (rng.integers(0, 256, (count, 16), np.uint8) for count in (200, 70))
    groups = np.argsort(rng.random((200, 10)))[:, :3].astype(np.int32)
    allowed = (np.arange(70)[None, None] // 7 == groups[..., None]).any(axis=1)
    expected = np.where(allowed, squared_distances(queries, rows), FAR)
    found = nearest_in_groups(queries, rows, groups, 7, k=4)
    assert (found.indices == np.argsort(expected, axis=1, kind="stable")[:, :4]).all()
