"""Searching one snapshot with one preset, in this process or with the match job."""

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import cv2
import numpy as np
from msgspec.structs import replace
from tqdm import tqdm

from reelsift.arrays import Columns, Ragged, take
from reelsift.codebooks.tree import VocabularyTree
from reelsift.errors import InputError
from reelsift.hits import Hit
from reelsift.media.examples import Example
from reelsift.presets import Channel, Preset
from reelsift.search.scorer import Piece
from reelsift.store.records import Part, Video
from reelsift.store.snapshot import Snapshot
from reelsift.store.store import Store
from reelsift.workflows import matching
from reelsift.workflows.batches import part_batches
from reelsift.workflows.launch import Launcher
from reelsift.workflows.matching import MatchPlan, Pile
from reelsift.workflows.options import Options
from reelsift.workflows.places import Places, searched_parts
from reelsift.workflows.queries import describe_examples, encode_views
from reelsift.workflows.vocabularies import load_tree

log = logging.getLogger(__name__)

Admits = Callable[[Video], bool]

RESIDENT_BYTES = 2 << 30  # Index shards are kept between searches up to this size.


class Searcher:
    """Holds the vocabulary, the collection's figures and the index between searches."""

    def __init__(self, store: Store, snapshot: Snapshot, name: str, options: Options) -> None:
        self.snapshot, self._store, self._options = snapshot, store, options
        self.preset = Preset.parse(snapshot.presets[name], f"preset {name}")
        if not self.preset.scorer:
            raise InputError(f"{name} is a preset for `detect`; search with one such as instances")
        self.scorer, self._places = self.preset.scorer, Places(snapshot.searchable)
        self._timeline = self._places.timeline
        self._stages = [each.searched_stage(snapshot.vocabularies) for each in self.preset.channels]
        self._parts = searched_parts(snapshot, self._stages, name)
        self._trees = [self._tree(channel) for channel in self.preset.channels]
        self._figures: list[Columns] | None = None
        self._resident: dict[str, list[Piece]] = {}
        self._resident_bytes = 0

    def search_text(
        self, texts: Mapping[str, str], top: int, admits: Admits | None = None
    ) -> list[Hit]:
        raise InputError("this preset can't search by words; ingest with --preset neural")

    def search(
        self, topics: Mapping[str, Sequence[Example]], top: int, admits: Admits | None = None
    ) -> list[Hit]:
        """The best shots of each topic, among the videos that a filter `admits`."""
        scorer, cores = self.scorer, min(self._options.cores or 1 << 16, cv2.getNumberOfCPUs())
        with Launcher(self._store, self._options) as launcher, ThreadPoolExecutor(cores) as pool:
            views = list(pool.map(self.describe, topics, topics.values()))
            figures = self._census(launcher, pool)
            queries = list(pool.map(lambda each: self.prepare(each, figures), views))
            plan = MatchPlan(scorer, self._stages, queries, figures, self._timeline)
            rankings = self._match(plan, launcher, pool)
            if reranker := scorer.reranker():
                plan = replace(plan, scorer=reranker, queries=[[each] for each in rankings])
                rankings = self._match(plan, launcher, pool)
        return [
            hit
            for name, ranking in zip(topics, rankings, strict=True)
            for hit in self._hits(name, take(self._admitted(ranking, admits), slice(top)))
        ]

    def _admitted(self, ranking: Columns, admits: Admits | None) -> Columns:
        if not admits:
            return ranking
        kept = np.array(list(map(admits, self.snapshot.searchable)))
        return take(ranking, kept[self._timeline.moments(ranking["key"])[0]])

    def describe(self, name: str, examples: Sequence[Example]) -> list[Ragged]:
        """Each channel's views of a topic's examples."""
        views = [describe_examples(channel, examples) for channel in self.preset.channels]
        if not any((each.items["distance"] == 0).any() for each in views):
            raise InputError(
                f"{name}: no keypoints lie on the object in {examples[0].name}; "
                "use a sharper or larger picture, or a wider mask"
            )
        return views

    def prepare(self, views: Sequence[Ragged], figures: Sequence[Columns]) -> list[Columns]:
        channels = zip(self.preset.channels, views, self._trees, figures, strict=True)
        return [
            self.scorer.prepare(encode_views(channel, own, tree), counts)
            for channel, own, tree, counts in channels
        ]

    def _tree(self, channel: Channel) -> VocabularyTree | None:
        if not channel.index:
            return None
        vocabulary = self.snapshot.vocabularies[channel.codebook_stage]
        return load_tree(self._store, vocabulary.file, channel.index.codebook.beam)

    def _census(self, launcher: Launcher, pool: ThreadPoolExecutor) -> list[Columns]:
        if self._figures is None:
            figures: list[Columns] = [{} for _ in self._stages]
            if census := self.scorer.census():
                plans = (MatchPlan(census, [s], [[{}]], [{}], self._timeline) for s in self._stages)
                figures = [self._match(plan, launcher, pool)[0] for plan in plans]
            self._figures = figures
        return self._figures

    def _match(
        self, plan: MatchPlan, launcher: Launcher, pool: ThreadPoolExecutor
    ) -> list[Columns]:
        parts = [part for stage in set(plan.stages) for part in self._parts[stage]]
        queries = range(len(plan.queries))
        if self._options.runner:
            rankings = dict(
                launcher.run("match", plan, part_batches(parts, launcher), len(queries))
            )
            return [rankings[query] for query in queries]
        piles = [Pile(plan, query) for query in queries]
        with tqdm(parts, "match", unit="part", delay=1, disable=not self._options.progress) as bar:
            work = (
                (plan, part.stage, piece, query)
                for part in bar
                for piece in self._pieces(plan, part)
                for query in queries
            )
            for (*_, query), partial in _in_step(
                pool, matching.score_piece, work, 2 * launcher.cores
            ):
                piles[query].add(partial)
        return list(pool.map(Pile.ranking, piles))

    def _pieces(self, plan: MatchPlan, part: Part) -> Iterable[Piece]:
        if part.file.name in self._resident:
            return self._resident[part.file.name]
        pieces = matching.read_pieces(self._store, plan, part)
        # Chunks of descriptors take longer to match than to read, and may be terabytes.
        if plan.scorer.ENCODING and self._resident_bytes + part.size <= RESIDENT_BYTES:
            self._resident_bytes += part.size
            return self._resident.setdefault(part.file.name, list(pieces))
        return pieces

    def _hits(self, query: str, ranking: Columns) -> Iterator[Hit]:
        scores = ranking["score"].tolist()
        checks = ranking["verified"].tolist() if "verified" in ranking else [None] * len(scores)
        if "verified" in ranking and not any(checks):
            log.warning("%s: nothing convincing was found; no hit passed verification.", query)
        for at, (video, shot, start, end, time) in enumerate(self._places.at(ranking["key"])):
            outline = ranking["outline"][at].astype(float).round(1).tolist() if checks[at] else None
            yield Hit(
                query, at + 1, scores[at], video.path, shot, start, end, time, checks[at], outline
            )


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
