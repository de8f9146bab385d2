"""Cutting a long ingestion into rounds, each of which is published."""

import time
from collections import deque
from collections.abc import Iterator, Sequence

from reelsift.workflows.spans import Span

FIRST_PACE = 600_000  # bytes of video for a core in a second; later rounds go by the clock
LEAST_BYTES = 1 << 18  # what any file counts for
MOST_GROWTH = 8


def rounds(spans: Sequence[Span], cores: int, seconds: float) -> Iterator[tuple[list[Span], bool]]:
    """Each round's spans, and whether it is the last. There is always one."""
    waiting, budget = deque(spans), cores * FIRST_PACE * seconds
    left = sum(map(_weight, spans))
    while len(waiting) > 1 and left > 1.5 * budget:
        chosen = [waiting.popleft()]
        weight = _weight(chosen[0])
        while weight < budget and len(waiting) > 1:
            chosen.append(waiting.popleft())
            weight += _weight(chosen[-1])
        started = time.monotonic()
        yield chosen, False
        left -= weight
        budget = weight * min(seconds / (time.monotonic() - started), MOST_GROWTH)
    yield list(waiting), True


def _weight(span: Span) -> int:
    return max(span.video.size, LEAST_BYTES)
