"""Sharing work out evenly among tasks."""

import heapq
import math
from collections.abc import Sequence

from reelsift.store.records import Part
from reelsift.workflows.launch import Launcher


def deal[Item](weighted: Sequence[tuple[Item, float]], count: int) -> list[list[Item]]:
    """Up to `count` piles of nearly equal weight, the heaviest first."""
    piles: list[tuple[float, int, list[Item]]] = [(0.0, number, []) for number in range(count)]
    for item, weight in sorted(weighted, key=lambda pair: -pair[1]):
        load, number, pile = piles[0]
        pile.append(item)
        heapq.heapreplace(piles, (load + weight, number, pile))
    return [pile for _, _, pile in sorted(piles, reverse=True) if pile]


def pack[Item](weighted: Sequence[tuple[Item, float]], capacity: float) -> list[list[Item]]:
    """Runs of items, in order and of about equal weight, that average no more than `capacity`."""
    total = sum(weight for _, weight in weighted)
    count, before = math.ceil(total / capacity), 0.0
    runs: dict[int, list[Item]] = {}
    for item, weight in weighted:
        runs.setdefault(int((before + weight / 2) * count / (total + 1)), []).append(item)
        before += weight
    return list(runs.values())


def part_batches(parts: Sequence[Part], launcher: Launcher) -> list[list[Part]]:
    """Tasks for a job that reads stored parts: about a chunk's worth each."""
    sizes = [part.size for part in parts]
    count = launcher.task_count(sum(sizes) / launcher.options.chunk_bytes, sum(sizes) / 2**24)
    return deal(list(zip(parts, sizes, strict=True)), max(count, min(launcher.cores, len(parts))))
