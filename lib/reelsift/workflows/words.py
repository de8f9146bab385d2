"""Ranking clips by the words of event kits, with embeddings."""

from collections.abc import Mapping, Sequence

import numpy as np

from reelsift.arrays import Array
from reelsift.formats.kits import Kit
from reelsift.formats.requests import Request, kit_request
from reelsift.hits import Detection
from reelsift.search.words import Words
from reelsift.workflows.detect import detections
from reelsift.workflows.filters import Admits
from reelsift.workflows.search import Searcher


def detect_by_words(
    searcher: Searcher, kits: Mapping[str, Kit], top: int, admits: Admits = None
) -> list[Detection]:
    scorer = Words(max(top, Words().kept), "clip")
    rankings = searcher.rank_words(list(map(kit_request, kits.values())), scorer, admits)
    found = []
    for name, ranking in zip(kits, rankings, strict=True):
        ranking["detected"] = ranking["score"] > 0.5
        found += list(detections(name, ranking, searcher.places, are_shots=False))[:top]
    return found


def phrase_scores(searcher: Searcher, phrases: Sequence[str]) -> tuple[Array, Array]:
    """(phrases, searchable videos): the score and time of the best frame; NaN if there is none."""
    videos, requests = searcher.snapshot.searchable, [Request([each], []) for each in phrases]
    scorer = Words(len(videos), "clip", reconsiders=False)
    scores, times = (
        np.full((len(phrases), len(videos)), np.nan),
        np.zeros((len(phrases), len(videos))),
    )
    for row, ranking in enumerate(searcher.rank_words(requests, scorer, None)):
        columns, moments = searcher.places.timeline.moments(ranking["key"])
        scores[row, columns], times[row, columns] = ranking["score"], moments
    return scores, times
