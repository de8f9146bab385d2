"""Do the matches between an example and a frame agree on how one maps to the other?

A *place* is a keypoint in units that each fit a byte: x and y in 255ths of the picture's longer
side, size in 16ths of an octave, and angle in 256ths of a turn.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from reelsift.arrays import Array, Ragged
from reelsift.kernels import inlined, kernel
from reelsift.kernels.simd import add_lanes, load, maximum, minimum, splat, store, where

SIDE = 255
LANES = 16
MOST_MATCHES = 112  # of one frame and view; the strongest are checked

# Two matches agree if their rotations, their scales and the offset between them do, this nearly.
TURN_SLACK, SIZE_SLACK = 20.0, 11.5  # 28 degrees, and a factor of 1.65
OFFSET_SLACK, NEARBY = 0.35, 3.3  # a share of the offset, and a distance

SEEDS = 5  # matches from which an affine map is grown
INLIER_DISTANCE = 2.7
MOST_STRETCH = 3.0

# Rows of a table of matches.
_X, _Y, _FRAME_X, _FRAME_Y, _GROWTH, _TURN, _VOTE, _INSIDE, _SUPPORT, _FITS = range(10)


def places_of(features: Ragged) -> Array:
    """(n, 4) float32."""
    scale = SIDE / np.maximum(features.rows["width"], features.rows["height"])
    places = features.items["keypoints"].copy()
    places[:, :3] *= np.repeat(scale, features.counts)[:, None]
    places[:, 2] = 16 * np.log2(places[:, 2]) + 64
    places[:, 3] = places[:, 3] * (256 / 360) % 256
    return places


def pack_places(places: Array) -> Array:
    whole = np.rint(places)
    whole[:, 3] %= 256
    return whole.clip(0, 255).astype(np.uint8)


class Matches(NamedTuple):
    """Matches in runs, one run for each pair of a frame and a view of an example."""

    descriptor: Array  # the query's
    place: Array  # (n, 4) uint8, in the frame
    vote: Array
    query_places: Array  # by descriptor
    inside: Array  # by descriptor: whether it lies on the object


@inlined
def _tabulate(matches: Matches, start: int, end: int, table: Array) -> int:
    """Copy a run's strongest matches into `table`, work out their support, and count them."""
    floor = np.float32(0)
    while end - start > MOST_MATCHES:
        stronger, higher = 0, np.float32(1.2 * floor + 0.5)
        for at in range(start, end):
            stronger += matches.vote[at] > higher
        if stronger < MOST_MATCHES:
            break
        floor = higher
    count = 0
    table[_VOTE] = 0
    for at in range(start, end):
        if matches.vote[at] > floor and count < MOST_MATCHES:
            query = matches.descriptor[at]
            table[_X, count], table[_Y, count] = (
                matches.query_places[query, 0],
                matches.query_places[query, 1],
            )
            table[_FRAME_X, count], table[_FRAME_Y, count] = (
                matches.place[at, 0],
                matches.place[at, 1],
            )
            table[_GROWTH, count] = matches.place[at, 2] - matches.query_places[query, 2]
            turn = matches.place[at, 3] - matches.query_places[query, 3]
            table[_TURN, count] = turn + 256 * (turn < 0)
            table[_VOTE, count], table[_INSIDE, count] = matches.vote[at], matches.inside[query]
            count += 1
    for match in range(count):
        table[_SUPPORT, match] = _agreement(table, count, match)
    return count


@inlined
def _offsets(table: Array, row: int, match: int, first: int) -> Any:
    return load(table, row * MOST_MATCHES + first, LANES) - table[row, match]


_STEPS = np.arange(256 * 4 + 1) * (2 * math.pi / 256 / 4)
_COS, _SIN = np.cos(_STEPS).astype(np.float32), np.sin(_STEPS).astype(np.float32)


@inlined
def _agreement(table: Array, count: int, match: int) -> float:
    """The votes of the matches that fit the similarity which `match` implies; also row _FITS."""
    zoom, step = np.exp2(table[_GROWTH, match] * np.float32(1 / 16)), int(table[_TURN, match] * 4)
    cos, sin = zoom * _COS[step], zoom * _SIN[step]
    total = splat(np.float32(0), LANES)
    for first in range(0, count, LANES):
        x, y = _offsets(table, _X, match, first), _offsets(table, _Y, match, first)
        u, v = _offsets(table, _FRAME_X, match, first), _offsets(table, _FRAME_Y, match, first)
        growth, turn = _offsets(table, _GROWTH, match, first), _offsets(table, _TURN, match, first)
        miss_x, miss_y, span = cos * x - sin * y - u, sin * x + cos * y - v, u * u + v * v
        turn = maximum(turn, 0 - turn)
        votes = load(table, _VOTE * MOST_MATCHES + first, LANES)
        votes = where(minimum(turn, 256 - turn) < TURN_SLACK, votes, 0)
        votes = where(growth * growth < SIZE_SLACK**2, votes, 0)
        votes = where(
            miss_x * miss_x + miss_y * miss_y < OFFSET_SLACK**2 * span + NEARBY**2, votes, 0
        )
        votes = where(span > 1.5, votes, 0)  # One point found twice is no evidence.
        store(table, _FITS * MOST_MATCHES + first, votes)
        total += votes
    return add_lanes(total)


@kernel
def consistency(matches: Matches, starts: Array, ends: Array) -> Array:
    """For each run, the sum over its matches of sqrt(own vote x the votes that agree with it)."""
    scores, table = np.zeros(len(starts)), np.zeros((_FITS + 1, MOST_MATCHES), np.float32)
    for run in range(len(starts)):
        for match in range(_tabulate(matches, starts[run], ends[run], table)):
            scores[run] += math.sqrt(table[_VOTE, match] * table[_SUPPORT, match])
    return scores


@kernel
def verify(matches: Matches, starts: Array, ends: Array) -> tuple[Array, Array]:
    """For each run, the best affine map (2, 3) of the object to the frame, and its inliers."""
    inliers, maps = np.zeros(len(starts), np.int32), np.zeros((len(starts), 2, 3))
    table, trial = np.zeros((_FITS + 1, MOST_MATCHES), np.float32), np.zeros((2, 3))
    members = np.empty(MOST_MATCHES, np.bool_)
    for run in range(len(starts)):
        count = _tabulate(matches, starts[run], ends[run], table)
        for _ in range(min(SEEDS, count)):
            seed = 0
            for match in range(count):
                table[_SUPPORT, match] *= table[_INSIDE, match]
                seed = match if table[_SUPPORT, match] > table[_SUPPORT, seed] else seed
            if not table[_SUPPORT, seed]:
                break
            _agreement(table, count, seed)
            table[_SUPPORT, seed], table[_FITS, seed] = 0, 1
            if _grow(table, count, members, trial) and _is_plausible(trial, table[_GROWTH, seed]):
                found = _distinct(table, count, members)
                if found > inliers[run]:
                    inliers[run] = found
                    for row, column in np.ndindex(2, 3):
                        maps[run, row, column] = trial[row, column]
    return maps, inliers


@inlined
def _grow(table: Array, count: int, members: Array, affine: Array) -> bool:
    """Fit `affine` to the matches on the object that agree with a seed, ever more strictly."""
    for match in range(count):
        members[match] = table[_FITS, match] * table[_INSIDE, match] > 0
    for slack in (4, 2, 1, 1):
        if not _least_squares(table, count, members, affine):
            return False
        for match in range(count):
            miss = 0.0
            for axis in range(2):
                mapped = affine[axis, 0] * table[_X, match] + affine[axis, 1] * table[_Y, match]
                miss += (mapped + affine[axis, 2] - table[_FRAME_X + axis, match]) ** 2
            is_near = miss < (slack * INLIER_DISTANCE) ** 2
            members[match] = is_near and table[_FITS, match] * table[_INSIDE, match] > 0
    return True


@inlined
def _least_squares(table: Array, count: int, members: Array, affine: Array) -> bool:
    n = x = y = xx = xy = yy = 0.0
    affine[:] = 0
    for match in range(count):
        if members[match]:
            a, b = float(table[_X, match]), float(table[_Y, match])
            n, x, y, xx, xy, yy = n + 1, x + a, y + b, xx + a * a, xy + a * b, yy + b * b
            for axis in range(2):
                target = table[_FRAME_X + axis, match]
                affine[axis, 0] += a * target
                affine[axis, 1] += b * target
                affine[axis, 2] += target
    xx, xy, yy = xx - x * x / n, xy - x * y / n, yy - y * y / n
    determinant = xx * yy - xy * xy
    if n < 4 or determinant < 1e-6:
        return False
    for axis in range(2):
        mean = affine[axis, 2] / n
        with_x, with_y = affine[axis, 0] - x * mean, affine[axis, 1] - y * mean
        affine[axis, 0] = (yy * with_x - xy * with_y) / determinant
        affine[axis, 1] = (xx * with_y - xy * with_x) / determinant
        affine[axis, 2] = mean - (affine[axis, 0] * x + affine[axis, 1] * y) / n
    return True


@inlined
def _is_plausible(affine: Array, growth: float) -> bool:
    """It neither folds nor flattens the object, and scales it about as the keypoints' sizes say."""
    area = affine[0, 0] * affine[1, 1] - affine[0, 1] * affine[1, 0]
    squares = affine[0, 0] ** 2 + affine[0, 1] ** 2 + affine[1, 0] ** 2 + affine[1, 1] ** 2
    is_even = squares < (MOST_STRETCH + 1 / MOST_STRETCH) * area
    return is_even and 0.25 < area / 2 ** (growth / 8) < 4


@inlined
def _distinct(table: Array, count: int, members: Array) -> int:
    """The members that lie on no earlier one, in either picture."""
    found = 0
    for match in range(count):
        is_new = members[match]
        for other in range(match if is_new else 0):
            if members[other]:
                for row, least in ((_X, 1.0), (_FRAME_X, 4.0)):
                    across = table[row, match] - table[row, other]
                    down = table[row + 1, match] - table[row + 1, other]
                    is_new &= across * across + down * down > least
        found += is_new
    return found
