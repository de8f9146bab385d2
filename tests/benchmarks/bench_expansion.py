"""Topics with one relevant shot"""

import numpy as np

from reelsift import Collection
from reelsift.formats.trec import read_qrels
from reelsift.search.scorer import Piece
from reelsift.workflows.queries import load_topics
from tests.benchmarks.harness import COLLECTIONS, INSTANCES, loaded_index, row, table

DRAWS = 6


def reciprocal_ranks(name, scratch):
    """Before and after diffusion, with all relevant shots but a random one taken out."""
    folder, collection, rng = INSTANCES / name, Collection(scratch / name), np.random.default_rng(0)
    collection.ingest(folder / "videos", shots=folder / "shots.csv")
    searcher, pieces = loaded_index(collection)
    shots = [shot for video in searcher.snapshot.searchable for shot in video.given_shots.names]
    truth = read_qrels(folder / "qrels.txt")

    def rank(scorer, query, left):
        return scorer.rank([query], [scorer.combine(query, [scorer.score(query, p) for p in left])])

    for topic, examples in load_topics(folder / "topics").items():
        (query,) = searcher.prepare(searcher.describe(topic, examples), [{}])
        relevant = np.flatnonzero(np.isin(shots, list(truth[topic])))
        for kept in rng.choice(relevant, DRAWS, replace=False):
            left = []
            for piece in pieces:
                shot = piece.frames.rows["shot"]
                is_gone = np.isin(shot, relevant) & (shot != kept)
                left.append(
                    Piece(piece.frames.with_rows(shot=np.where(is_gone, -1, shot)), piece.postings)
                )
            direct = rank(searcher.scorer, query, left)
            diffused = rank(searcher.scorer.reranker(), direct, left)
            yield [
                sum(1 / (1 + np.flatnonzero(each["shot"] == kept))) for each in (direct, diffused)
            ]


def run(scratch):
    table("Collection", "Mean reciprocal rank before diffusion", "After")
    for name in COLLECTIONS:
        row(name, *np.mean(list(reciprocal_ranks(name, scratch)), axis=0))
