"""Measures of ranked lists, as trec_eval defines them."""

from collections.abc import Mapping, Sequence, Set
from statistics import fmean

CUTOFFS = (5, 10, 20, 100)


def average_precision(ranking: Sequence[str], relevant: Set[str]) -> float:
    """Not interpolated; a relevant document that was not retrieved counts as 0."""
    ranks = [rank for rank, document in enumerate(ranking, 1) if document in relevant]
    return sum(found / rank for found, rank in enumerate(ranks, 1)) / max(len(relevant), 1)


def precision_at(cutoff: int, ranking: Sequence[str], relevant: Set[str]) -> float:
    return sum(document in relevant for document in ranking[:cutoff]) / cutoff


def measure(
    run: Mapping[str, Sequence[str]],
    truth: Mapping[str, Set[str]],
    cutoffs: Sequence[int] = CUTOFFS,
) -> dict[str, dict[str, float]]:
    """AP and P@k for each judged topic of the run."""
    return {
        topic: {"AP": average_precision(run[topic], truth[topic])}
        | {f"P@{k}": precision_at(k, run[topic], truth[topic]) for k in cutoffs}
        for topic in sorted(run.keys() & truth.keys())
    }


def means(measures: Mapping[str, Mapping[str, float]]) -> dict[str, float]:
    topics = list(measures.values())
    return {name: fmean(topic[name] for topic in topics) for name in topics[0]}
