"""Improving a ranking with hits that the user has marked right or wrong.

Only ranks are compared, since scores mean nothing outside their own query.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from reelsift.hits import Hit, Mark

DEPTH = 1000  # hits of each ranking that are compared
DAMPING = 20  # Reciprocal ranks start this far down, so that the first few don't decide alone.

Shot = tuple[str, str]


def refined(
    sought: Sequence[Sequence[Hit]],
    shunned: Sequence[Sequence[Hit]],
    right: Sequence[Mark],
    wrong: Sequence[Mark],
) -> list[Hit]:
    """One ranking from those `sought`. A shot sinks as far as a `shunned` one ranks it higher.

    Shots marked right come first and score 1, and those marked wrong go.
    """
    is_right, is_wrong = _holds_any(right), _holds_any(wrong)
    hits: dict[Shot, Hit] = {}
    merit: dict[Shot, float] = defaultdict(float)
    blame: dict[Shot, float] = defaultdict(float)
    for ranking in sought:
        for rank, hit in enumerate(hit for hit in ranking if not is_wrong(hit)):
            hits.setdefault(_shot(hit), hit)
            merit[_shot(hit)] += _worth(rank) / len(sought)
    for ranking in shunned:
        for rank, hit in enumerate(ranking):
            blame[_shot(hit)] = max(blame[_shot(hit)], _worth(rank))
    scores = {
        shot: 1.0 if is_right(hit) else merit[shot] ** 2 / max(merit[shot], blame[shot])
        for shot, hit in hits.items()
    }
    order = sorted(hits, key=lambda shot: -scores[shot])
    return [replace(hits[s], rank=rank, score=scores[s]) for rank, s in enumerate(order, 1)]


def _worth(rank: int) -> float:
    return DAMPING / (DAMPING + rank + 1)


def _shot(hit: Hit) -> Shot:
    return hit.video, hit.shot


def _holds_any(marks: Iterable[Mark]) -> Callable[[Hit], bool]:
    times = defaultdict(list)
    for mark in marks:
        times[mark.video].append(mark.time)
    # A shot's first frame may be stamped a rounding error before the shot's start.
    return lambda hit: any(
        time == hit.time or hit.start <= time + 0.001 < hit.end for time in times.get(hit.video, ())
    )
