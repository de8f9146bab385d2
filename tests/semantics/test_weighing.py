import math
import statistics

import numpy as np
import pytest

from reelsift.evaluation.detection import figures
from reelsift.formats.kits import Kit
from reelsift.semantics import weighing
from reelsift.semantics.query import Group, Query
from reelsift.store.records import Video
from reelsift.store.snapshot import Snapshot
from reelsift.workflows.kit_queries import Reading, phrases_of, rank_by_phrases

QUERY = Query((Group("x", False, {"a": 1, "b": 0.6}), Group("y", True, {"c": 0.8, "d": 1})))


@pytest.mark.parametrize("seed", range(10))
def test_scores_follow_the_papers_formula(seed):
    scores, positive = np.random.default_rng(seed).random((20, 4)), np.arange(20) < 6
    scores[positive, 0] += 0.5
    z = {
        concept: [(x - statistics.mean(column)) / statistics.pstdev(column) for x in column]
        for concept, column in zip("abcd", scores.T.tolist(), strict=True)
    }
    detectable = {c: mean for c in z if (mean := statistics.mean(z[c][:6])) > 0}

    def best(group, video):
        own = group.concepts.keys() & detectable
        return max((z[c][video] * group.concepts[c] * detectable[c] for c in own), default=0)

    wanted, unwanted = QUERY.groups
    expected = [0.5 + math.atan(best(wanted, v) - best(unwanted, v)) / math.pi for v in range(20)]
    weighed = weighing.weigh(QUERY, scores, weighing.detectability(scores, positive))
    assert weighing.event_scores(weighed, scores) == pytest.approx(expected)


def test_held_out_scores_do_not_flatter_noise():
    query = Query(tuple(Group(str(n), False, {str(n): 1}) for n in range(100)))
    scores, positive = np.random.default_rng(0).random((200, 100)), np.arange(200) < 20
    weighed, held_out = weighing.fit(query, scores, positive, np.arange(200) % 5)
    assert figures(weighing.event_scores(weighed, scores), positive)["AP"] > 0.4
    assert figures(held_out, positive)["AP"] < 0.25


def test_phrase_scores_rank_both_below_only_one_and_a_filter_changes_no_score():
    names = ["both", "cars", "neither", "silent", "street"]
    videos = {n: Video(at, n, 1, 1, width=8, duration=9.0) for at, n in enumerate(names)}
    queries = Reading({"e": Kit("street without cars")}).open_queries()
    assert phrases_of(queries) == ["cars", "street"]
    scores = np.array([[0.9, 1, 0, np.nan, 0], [1, 0, 0, np.nan, 1]])
    times = np.array([[1, 1, 1, np.nan, 1], [2, 2, 2, np.nan, 3]])
    hits, some = (
        list(rank_by_phrases(Snapshot(videos=videos), queries, scores, times, 9, admits))
        for admits in (None, lambda video: video.path == "both")
    )
    assert [hit.video for hit in hits] == ["street", "both", "neither", "cars"]
    assert (hits[0].start, hits[0].detected) == (3, True)
    assert [(hit.rank, hit.score) for hit in some] == [(1, hits[1].score)]
