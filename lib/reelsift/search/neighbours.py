"""Each query descriptor's nearest shots in an index of compact codes.

Counting shots rather than descriptors keeps a long, still shot from taking every place. Distances
are whole *levels*, so that the k-th nearest is found by counting and shards merge exactly.

A table of neighbours has, by query descriptor, `offsets` into its matches and the `limit` that
they lie within; by match, its `level`, `frame` and `place`; and by frame, the FRAME_COLUMNS.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from reelsift.arrays import Array, Columns, offsets_of, read_only
from reelsift.kernels import inlined, kernel
from reelsift.kernels.simd import popcount
from reelsift.search.scorer import Piece

RADIUS_STEP = 2  # A stored radius counts this many of a RootSIFT vector's 512.
LEVELS = 128
LEVEL = 0.4 * 512**2 / LEVELS  # in squared distance; matches beyond the last are noise
# A match this near counts however many shots are as near. Otherwise a title card that opens every
# episode would cancel itself out.
CERTAIN = 24
MOST_SHOTS = 50  # times k. A plain edge is that near to more shots the larger a collection is.
FRAME_COLUMNS = ("key", "shot", "size", "width", "height")


class _Scratch(NamedTuple):
    levels: Array  # of one descriptor's candidates
    frames: Array
    chosen: Array  # the candidates kept
    tally: Array  # by level
    shot_best: Array  # by shot; LEVELS between uses
    frame_best: Array  # by frame, the candidate kept; -1 between uses


def find_neighbours(query: Columns, piece: Piece, k: int) -> Columns:
    assert piece.postings is not None
    starts, ends = piece.lists(query["word"])
    postings, rows = piece.postings.items, piece.frames.rows
    shots = piece.derived(_piece_shots)
    limits, offsets, chosen, levels = _scan(
        starts,
        ends,
        read_only(query["code"]).view(np.uint64),
        read_only(query["radius"]),
        read_only(postings["code"]).view(np.uint64),
        read_only(postings["radius"]),
        read_only(postings["frame"]),
        shots,
        k,
        _scratch(int((ends - starts).sum(axis=1).max(initial=0)), len(shots)),
    )
    found = {"limit": limits, "offsets": offsets, "level": levels}
    found["place"] = _as_one(postings["place"])[chosen]
    return found | _matched_frames(postings["frame"][chosen], rows)


def merge_neighbours(tables: Sequence[Columns], k: int) -> Columns:
    """The table that one shard holding all of these would have given."""
    if len(tables) == 1:
        return tables[0]
    first_frames = offsets_of(np.array([len(table["key"]) for table in tables]))
    first_matches = offsets_of(np.array([len(table["level"]) for table in tables]))
    joined = {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}
    joined["frame"] += np.repeat(first_frames[:-1].astype(np.int32), np.diff(first_matches))
    bounds = np.stack([table["offsets"] for table in tables], axis=1) + first_matches[:-1]
    shots = _number_shots(joined["shot"])
    scratch = _scratch(int(np.diff(bounds.sum(axis=1)).max(initial=0)), len(shots))
    limits, offsets, chosen = _merge(bounds, joined["level"], joined["frame"], shots, k, scratch)
    found = {name: joined[name][chosen] for name in ("level", "place")}
    found |= {"limit": limits, "offsets": offsets}
    return found | _matched_frames(joined["frame"][chosen], joined)


def _matched_frames(frames: Array, rows: Columns) -> Columns:
    """Only frames with a match travel on, so that no table grows with the collection."""
    is_matched = np.zeros(len(rows["key"]), bool)
    is_matched[frames] = True
    numbers = np.cumsum(is_matched, dtype=np.int32) - 1
    return {"frame": numbers[frames]} | {name: rows[name][is_matched] for name in FRAME_COLUMNS}


def _as_one(places: Array) -> Array:
    return places.view(np.uint32)[:, 0]


def _piece_shots(piece: Piece) -> Array:
    return _number_shots(piece.frames.rows["shot"])


def _number_shots(shots: Array) -> Array:
    """Small numbers for the shots at hand; dead frames keep -1."""
    return np.where(shots < 0, -1, np.unique(shots, return_inverse=True)[1]).astype(np.int32)


def _scratch(candidates: int, frames: int) -> _Scratch:
    levels, owners, chosen = np.zeros((3, candidates + 1), np.int32)
    return _Scratch(
        levels,
        owners,
        chosen,
        np.zeros(LEVELS + 1, np.int32),
        np.full(frames, LEVELS, np.int32),
        np.full(frames, -1, np.int32),
    )


@inlined
def _level_holding(tally: Array, wanted: int) -> int:
    """The lowest level at or below which `wanted` are tallied."""
    total = 0
    for level in range(LEVELS):
        total += tally[level]
        if total >= wanted:
            return level
    return LEVELS - 1


@inlined
def _select(count: int, shots: Array, k: int, scratch: _Scratch) -> tuple[int, int]:
    """Choose each frame's best candidate, out to the k-th shot's. Returns (limit, how many)."""
    levels, frames, chosen, tally, shot_best, frame_best = scratch
    wanted, near, reach, limit = k + k // 2, 0, -1, 0
    while limit > reach:
        # Only the nearest few candidates are sorted into shots; more, if they share too few.
        tally[:] = 0
        for at in range(count):
            tally[np.uint32(levels[at])] += 1
        reach, near = max(_level_holding(tally, wanted), CERTAIN), 0
        for at in range(count):
            chosen[np.uint32(near)] = at
            near += levels[at] <= reach
        for at in chosen[:near]:
            shot = shots[frames[at]]
            if shot >= 0:
                shot_best[shot] = min(shot_best[shot], levels[at])
        tally[:] = 0
        for at in chosen[:near]:
            tally[shot_best[shots[frames[at]]]] += 1
            shot_best[shots[frames[at]]] = LEVELS
        limit, wanted = max(_level_holding(tally, k), CERTAIN), 3 * max(wanted, near)
    kept, farthest = 0, min(limit, _level_holding(tally, MOST_SHOTS * k))
    for at in chosen[:near]:
        if levels[at] <= farthest and shots[frames[at]] >= 0:
            slot = frame_best[frames[at]]
            if slot < 0:
                frame_best[frames[at]], chosen[kept] = kept, at
                kept += 1
            elif levels[at] < levels[chosen[slot]]:
                chosen[slot] = at
    for at in chosen[:kept]:
        frame_best[frames[at]] = -1
    return limit, kept


@inlined
def _with_room(array: Array, used: int, extra: int) -> Array:
    if used + extra <= len(array):
        return array
    larger = np.empty(2 * (used + extra), array.dtype)
    for at in range(used):
        larger[at] = array[at]
    return larger


@kernel
def _scan(
    starts: Array,
    ends: Array,
    query_codes: Array,
    query_radii: Array,
    codes: Array,
    radii: Array,
    frames: Array,
    shots: Array,
    k: int,
    scratch: _Scratch,
) -> tuple[Array, Array, Array, Array]:
    limits, offsets = np.empty(len(starts), np.uint8), np.zeros(len(starts) + 1, np.int64)
    postings = np.empty(len(scratch.levels), np.int32)
    room = len(starts) * (k + k // 4)
    chosen, levels = np.empty(room, np.int32), np.empty(room, np.uint8)
    for query in range(len(starts)):
        count = 0
        for probe in range(starts.shape[1]):
            low, high = query_codes[query, 2 * probe], query_codes[query, 2 * probe + 1]
            own, start = np.float32(query_radii[query, probe]), np.uintp(starts[query, probe])
            length = ends[query, probe] - starts[query, probe]
            for step in range(length):
                at, slot = start + np.uintp(step), np.uintp(count + step)
                differing = popcount(codes[at, 0] ^ low) + popcount(codes[at, 1] ^ high)
                scratch.levels[slot] = _level(own, np.float32(radii[at, 0]), np.int32(differing))
            for step in range(length):
                at, slot = start + np.uintp(step), np.uintp(count + step)
                scratch.frames[slot], postings[slot] = frames[at], at
            count += length
        limits[query], kept = _select(count, shots, k, scratch)
        used = offsets[query]
        chosen, levels = _with_room(chosen, used, kept), _with_room(levels, used, kept)
        for step in range(kept):
            best = scratch.chosen[step]
            chosen[used + step], levels[used + step] = postings[best], scratch.levels[best]
        offsets[query + 1] = used + kept
    return limits, offsets, chosen[: offsets[-1]], levels[: offsets[-1]]


@inlined
def _level(radius: float, other: float, differing: int) -> np.int32:
    """The law of cosines, for offsets whose angle is the share of their bits that differ."""
    rest = np.float32(64 - differing) * np.float32(np.pi / 128)
    cosine = rest * (np.float32(0.9855) - np.float32(0.1426) * rest * rest)  # within 0.005
    squared = radius * radius + other * (other - np.float32(2) * radius * cosine)
    return np.int32(
        min(max(squared * np.float32(RADIUS_STEP**2 / LEVEL), np.float32(0)), np.float32(LEVELS))
    )


@kernel
def _merge(
    bounds: Array, levels: Array, frames: Array, shots: Array, k: int, scratch: _Scratch
) -> tuple[Array, Array, Array]:
    limits, offsets = np.empty(len(bounds) - 1, np.uint8), np.zeros(len(bounds), np.int64)
    matches, chosen = np.empty(len(scratch.levels), np.int64), np.empty(len(levels), np.int64)
    for query in range(len(limits)):
        count = 0
        for table in range(bounds.shape[1]):
            for at in range(bounds[query, table], bounds[query + 1, table]):
                scratch.levels[count], scratch.frames[count] = levels[at], frames[at]
                matches[count] = at
                count += 1
        limits[query], kept = _select(count, shots, k, scratch)
        for slot in range(kept):
            chosen[offsets[query] + slot] = matches[scratch.chosen[slot]]
        offsets[query + 1] = offsets[query] + kept
    return limits, offsets, chosen[: offsets[-1]]
