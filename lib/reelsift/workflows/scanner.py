"""Passes of a scorer over a snapshot's parts, in this process or with the match job."""

from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any

from tqdm import tqdm

from reelsift.arrays import Columns, Ragged
from reelsift.search.scorer import Piece
from reelsift.store.records import Part
from reelsift.store.store import Store
from reelsift.workflows import matching
from reelsift.workflows.batches import part_batches
from reelsift.workflows.launch import Launcher
from reelsift.workflows.matching import MatchPlan, Pile
from reelsift.workflows.shelf import Shelf


class Scanner:
    """Parts on the `shelf` are read once; the others stream past at every pass."""

    def __init__(self, store: Store, parts: Mapping[str, Sequence[Part]], shelf: Shelf) -> None:
        self.parts, self._store, self._shelf = parts, store, shelf
        self._placed: dict[tuple[str, bool], Piece] = {}

    def run(
        self,
        plan: MatchPlan,
        launcher: Launcher,
        pool: ThreadPoolExecutor,
        videos: Collection[int] | None = None,
    ) -> list[Columns]:
        """Each query's ranking, of all videos or only of those given."""
        parts = [part for stage in plan.stages for part in self.parts[stage]]
        if videos is not None:
            parts = [own for part in parts if (own := part.only(videos)).videos]
        queries = range(len(plan.queries))
        if launcher.options.runner:
            tasks = part_batches(parts, launcher)
            rankings = dict(launcher.run("match", plan, tasks, len(queries)))
            return [rankings[query] for query in queries]
        piles, is_narrowed = [Pile(plan, query) for query in queries], videos is not None
        read = partial(self.pieces, plan, is_narrowed=is_narrowed)
        is_silent = not launcher.options.progress
        with tqdm(
            zip(parts, pool.map(read, parts), strict=True),
            "match",
            len(parts),
            unit="part",
            delay=1,
            disable=is_silent,
        ) as bar:
            work = (
                (plan, part.stage, piece, query)
                for part, pieces in bar
                for piece in pieces
                for query in queries
            )
            for (*_, query), found in _in_step(
                pool, matching.score_piece, work, 2 * launcher.cores
            ):
                piles[query].add(found)
        return list(pool.map(Pile.ranking, piles))

    def pieces(self, plan: MatchPlan, part: Part, is_narrowed: bool = False) -> Iterable[Piece]:
        if not self._shelf.has_room(part.file):
            return matching.read_pieces(self._store, plan, part)
        # A piece carries the figures of the census, except during the census.
        name = part.file.name, bool(plan.figures[plan.stages.index(part.stage)])
        if is_narrowed or name not in self._placed:
            read: Callable[[], tuple[Ragged, Ragged | None]]
            read = partial(matching.read_whole, self._store, plan, part)
            piece = matching.as_piece(plan, part, *self._shelf.get(part.file, read))
            return [piece if is_narrowed else self._placed.setdefault(name, piece)]
        return [self._placed[name]]


def _in_step(
    pool: ThreadPoolExecutor,
    function: Callable[..., Any],
    calls: Iterable[tuple[Any, ...]],
    ahead: int,
) -> Iterator[tuple[tuple[Any, ...], Any]]:
    """As `pool.map`, but `calls` is consumed only a little ahead of the results."""
    running: deque[tuple[tuple[Any, ...], Future[Any]]] = deque()
    for call in calls:
        running.append((call, pool.submit(function, *call)))
        if len(running) > ahead:
            call, future = running.popleft()
            yield call, future.result()
    for call, future in running:
        yield call, future.result()
