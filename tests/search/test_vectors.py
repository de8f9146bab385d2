"""The scorers of embeddings against slow formulas, on made-up vectors."""

import numpy as np
import pytest

from reelsift.arrays import Ragged, offsets_of
from reelsift.search import words
from reelsift.search.scorer import Piece
from reelsift.search.similarity import Similarity
from reelsift.search.vectors import Sample, unit

FRAMES, SIZE = 300, 32


def made_up(seed):
    """Frames two seconds apart, some dead and some without a picture."""
    rng = np.random.default_rng(seed)
    shots = np.where(rng.random(FRAMES) < 0.1, -1, np.sort(rng.integers(0, 60, FRAMES)))
    keys = np.where(shots < 0, -1, 2000 * np.arange(FRAMES))
    counts = rng.random(FRAMES) < 0.9
    vectors = rng.integers(0, 256, (counts.sum(), SIZE), np.uint8)
    rows = {"key": keys, "shot": shots, "clip": shots // 5}
    return rng, Ragged(rows, offsets_of(counts), {"descriptors": vectors})


def run(scorer, query, frames, homes, figures):
    pieces = [Piece(frames.take(homes == home), None, figures) for home in np.unique(homes)]
    partial = scorer.combine(query, [scorer.score(query, piece) for piece in pieces])
    return scorer.rank([query], [partial])


def live(frames):
    frames = frames.take((frames.counts > 0) & (frames.rows["shot"] >= 0))
    return frames.rows, frames.items["descriptors"].astype(float)


@pytest.mark.parametrize("seed", range(4))
def test_similarity_is_the_best_centred_cosine_however_frames_are_split(seed):
    rng, frames = made_up(seed)
    homes, (rows, vectors) = rng.integers(0, seed + 1, FRAMES), live(frames)
    figures = run(Sample(), {}, frames, homes, {})
    np.testing.assert_allclose(figures["centre"], vectors.mean(axis=0), atol=0.5)
    scorer, views = Similarity(shots=7), rng.integers(0, 256, (3, SIZE), np.uint8)
    query = scorer.prepare(Ragged.one({"descriptors": views}), figures)
    found = run(scorer, query, frames, homes, figures)

    centre = figures["centre"].astype(float)
    cosines = (unit(vectors - centre) @ unit(views - centre).T).mean(axis=1)
    best = {shot: cosines[rows["shot"] == shot].max() for shot in rows["shot"]}
    assert found["shot"].tolist() == sorted(best, key=best.get, reverse=True)[:7]
    np.testing.assert_allclose(found["score"], sorted(best.values())[:-8:-1], atol=1e-3)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("by", ["shot", "clip"])
def test_words_shortlist_by_the_formula_and_no_split_changes_the_ranking(seed, by):
    rng, frames = made_up(seed)
    (rows, vectors), together = live(frames), np.zeros(FRAMES)
    figures, (wanted, unwanted) = (
        run(Sample(), {}, frames, together, {}),
        unit(rng.normal(size=(2, 1, SIZE))),
    )
    scorer, query, rankings = words.Words(9, by), words.as_query(wanted, unwanted), []
    for homes in (together, rng.integers(0, 5, FRAMES)):
        shortlist = run(scorer, query, frames, homes, figures)
        (again,) = scorer.follow_up([query], shortlist, [figures])
        rankings.append(run(scorer.reranker(), again, frames, homes, figures))
    for name in ("key", "score"):
        np.testing.assert_allclose(rankings[0][name], rankings[1][name], rtol=1e-12)

    offsets, apart = (
        vectors - figures["centre"],
        unwanted[0] - (unwanted[0] @ wanted[0]) * wanted[0],
    )
    scores = offsets @ wanted[0] - words.PENALTY * np.maximum(offsets @ apart, 0)
    best = {group: scores[rows[by] == group].max() for group in rows[by]}
    assert shortlist["group"].tolist() == sorted(best, key=best.get, reverse=True)[:9]
