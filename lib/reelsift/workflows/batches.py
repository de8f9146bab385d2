"""Sharing work out evenly among tasks."""

import heapq
from collections.abc import Sequence
from typing import TypeVar

from reelsift.store.records import Part
from reelsift.workflows.launch import Launcher

Item = TypeVar("Item")


def deal(weighted: Sequence[tuple[Item, float]], count: int) -> list[list[Item]]:
    """Up to `count` piles of nearly equal weight, the heaviest first."""
    piles: list[tuple[float, int, list[Item]]] = [(0.0, number, []) for number in range(count)]
    for item, weight in sorted(weighted, key=lambda pair: -pair[1]):
        load, number, pile = piles[0]
        pile.append(item)
        heapq.heapreplace(piles, (load + weight, number, pile))
    return [pile for _, _, pile in sorted(piles, reverse=True) if pile]


def part_batches(parts: Sequence[Part], launcher: Launcher) -> list[list[Part]]:
    """Tasks for a job that reads stored parts: about a chunk's worth each."""
    sizes = [part.size for part in parts]
    count = launcher.task_count(sum(sizes) / launcher.options.chunk_bytes, sum(sizes) / 2**24)
    return deal(list(zip(parts, sizes, strict=True)), max(count, min(launcher.cores, len(parts))))
