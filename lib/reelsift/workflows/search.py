"""Searching one snapshot with one preset, by pictures or by words."""

import logging
import threading
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

import cv2
import numpy as np
from msgspec.structs import replace

from reelsift.arrays import Columns, Ragged, take
from reelsift.codebooks.tree import VocabularyTree
from reelsift.errors import InputError
from reelsift.features.embedding import Embedding
from reelsift.formats.requests import Request, parse_request
from reelsift.hits import Hit
from reelsift.media.examples import Example
from reelsift.presets import Channel, Preset
from reelsift.search.scorer import Scorer
from reelsift.search.words import Words, as_query
from reelsift.store.filesystem import scheme_of
from reelsift.store.records import File
from reelsift.store.snapshot import Snapshot
from reelsift.store.store import Store
from reelsift.workflows.filters import Admits
from reelsift.workflows.launch import Launcher
from reelsift.workflows.matching import MatchPlan
from reelsift.workflows.options import Options
from reelsift.workflows.places import Places, searched_parts
from reelsift.workflows.queries import describe_examples, encode_views
from reelsift.workflows.scanner import Scanner
from reelsift.workflows.shelf import Shelf
from reelsift.workflows.vocabularies import load_tree

log = logging.getLogger(__name__)


class Searcher:
    """Holds the vocabulary, the collection's figures and the index. Threads may share one."""

    def __init__(
        self,
        store: Store,
        snapshot: Snapshot,
        name: str,
        options: Options,
        earlier: Searcher | None = None,
    ) -> None:
        """What the searcher of an `earlier` snapshot has read is not read again."""
        self.snapshot, self._store, self._options = snapshot, store, options
        self.preset = Preset.parse(snapshot.presets[name], f"preset {name}")
        if not self.preset.scorer:
            raise InputError(f"{name} is a preset for `detect`; search with one such as instances")
        self.scorer, self.places = self.preset.scorer, Places(snapshot.searchable)
        self.stages = [each.searched_stage(snapshot.vocabularies) for each in self.preset.channels]
        self.parts = searched_parts(snapshot, self.stages, name)
        self._shelf: Shelf = Shelf(self._worth_keeping(), earlier._shelf if earlier else None)
        self.scanner = Scanner(store, self.parts, self._shelf)
        self._figures: dict[int, Columns] = {}
        self._counting = threading.Lock()

    def search(
        self, topics: Mapping[str, Sequence[Example]], top: int, admits: Admits = None
    ) -> list[Hit]:
        """The best shots of each topic, among the videos that a filter `admits`."""
        channels = range(len(self.stages))
        with self._workers() as (launcher, pool):
            views = list(pool.map(self.describe, topics, topics.values()))
            figures = [self._census(channel, launcher, pool) for channel in channels]
            queries = list(pool.map(partial(self.prepare, figures=figures), views))
            plan = MatchPlan(self.scorer, self.stages, queries, figures, self.places.timeline)
            return self._hits(list(topics), self._rank(plan, launcher, pool, admits), top)

    def search_text(self, texts: Mapping[str, str], top: int, admits: Admits = None) -> list[Hit]:
        requests, scorer = list(map(parse_request, texts.values())), Words(max(top, Words().kept))
        return self._hits(list(texts), self.rank_words(requests, scorer, admits), top)

    def rank_words(
        self, requests: Sequence[Request], scorer: Words, admits: Admits
    ) -> list[Columns]:
        channel, embedding = self._embedding()
        phrases = sorted({phrase for request in requests for own in request for phrase in own})
        vectors = embedding.describe_texts(phrases)
        with self._workers() as (launcher, pool):
            figures = self._census(channel, launcher, pool)
            queries = [
                [as_query(*(vectors[list(map(phrases.index, own))] for own in request))]
                for request in requests
            ]
            stages = [self.stages[channel]]
            plan = MatchPlan(scorer, stages, queries, [figures], self.places.timeline)
            return self._rank(plan, launcher, pool, admits)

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
        return [
            self.scorer.of_channel(number).prepare(
                encode_views(channel, views[number], self._tree(channel)), figures[number]
            )
            for number, channel in enumerate(self.preset.channels)
        ]

    @contextmanager
    def _workers(self) -> Iterator[tuple[Launcher, ThreadPoolExecutor]]:
        cores = min(self._options.cores or 1 << 16, cv2.getNumberOfCPUs())
        with Launcher(self._store, self._options) as launcher, ThreadPoolExecutor(cores) as pool:
            yield launcher, pool

    def _worth_keeping(self) -> Iterator[tuple[File, int]]:
        """Each file with the memory it takes. Local postings are mapped, and so take none."""
        for channel in self.preset.channels:
            if channel.index:
                yield self.snapshot.vocabularies[channel.codebook_stage].file, 0
        for number, stage in enumerate(self.stages):
            for part in self.parts[stage] if self.scorer.of_channel(number).is_compact else ():
                yield part.file, part.size if scheme_of(self._store.uri) else part.file.size

    def _embedding(self) -> tuple[int, Embedding]:
        for number, channel in enumerate(self.preset.channels):
            if isinstance(channel.features, Embedding):
                return number, channel.features
        raise InputError("this preset can't search by words; ingest with --preset neural")

    def _tree(self, channel: Channel) -> VocabularyTree | None:
        if not channel.index:
            return None
        file = self.snapshot.vocabularies[channel.codebook_stage].file
        return self._shelf.get(
            file, partial(load_tree, self._store, file, channel.index.codebook.beam)
        )

    def _census(self, channel: int, launcher: Launcher, pool: ThreadPoolExecutor) -> Columns:
        census: Scorer | None = self.scorer.of_channel(channel).census()
        with self._counting:
            if census and channel not in self._figures:
                plan = MatchPlan(census, [self.stages[channel]], [[{}]], [{}], self.places.timeline)
                self._figures[channel] = self.scanner.run(plan, launcher, pool)[0]
        return self._figures.get(channel, {})

    def _rank(
        self, plan: MatchPlan, launcher: Launcher, pool: ThreadPoolExecutor, admits: Admits
    ) -> list[Columns]:
        videos = {v.id for v in self.snapshot.searchable if admits(v)} if admits else None
        if videos is not None and not all(
            any(videos & part.videos.keys() for part in self.parts[stage]) for stage in plan.stages
        ):
            return [{"key": np.zeros(0, np.int64), "score": np.zeros(0)} for _ in plan.queries]
        rankings = self.scanner.run(plan, launcher, pool, videos)
        if reranker := plan.scorer.reranker():
            follow_up = partial(plan.scorer.follow_up, figures=plan.figures)
            queries = list(map(follow_up, plan.queries, rankings, strict=True))
            plan = replace(plan, scorer=reranker, queries=queries)
            rankings = self.scanner.run(plan, launcher, pool, videos)
        return rankings

    def _hits(self, queries: Sequence[str], rankings: Sequence[Columns], top: int) -> list[Hit]:
        return [
            hit
            for query, ranking in zip(queries, rankings, strict=True)
            for hit in self._hits_of(query, take(ranking, slice(top)))
        ]

    def _hits_of(self, query: str, ranking: Columns) -> Iterator[Hit]:
        scores = ranking["score"].tolist()
        checks = ranking["verified"].tolist() if "verified" in ranking else [None] * len(scores)
        if "verified" in ranking and not any(checks):
            log.warning("%s: nothing convincing was found; no hit passed verification.", query)
        for at, (video, shot, start, end, time) in enumerate(self.places.at(ranking["key"])):
            outline = ranking["outline"][at].astype(float).round(1).tolist() if checks[at] else None
            yield Hit(
                query, at + 1, scores[at], video.path, shot, start, end, time, checks[at], outline
            )
