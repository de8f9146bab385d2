"""Extended inferred AP (Yilmaz, Kanoulas and Aslam, 2008), as NIST's sample_eval computes it."""

from collections import Counter
from collections.abc import Mapping, Sequence

Pool = Mapping[str, tuple[str, float]]  # a document's stratum, and its grade or -1 if unjudged

LIMIT = 1000  # results a topic in the search tasks; semantic indexing allows 2000
SMOOTHING = 1e-5


def inferred_average_precision(ranking: Sequence[str], pool: Pool, limit: int = LIMIT) -> float:
    """A judged document stands for all of its stratum; one outside the pool is not relevant."""
    sizes = Counter(stratum for stratum, _ in pool.values())
    samples = Counter(stratum for stratum, grade in pool.values() if grade >= 0)
    weights = {stratum: sizes[stratum] / samples[stratum] for stratum in samples}
    all_relevant = sum(weights[stratum] for stratum, grade in pool.values() if grade > 0)

    pooled, judged, relevant = (Counter[str]() for _ in range(3))  # above this rank, by stratum
    total = 0.0
    for rank, document in enumerate(ranking[:limit], 1):
        if document in pool:
            stratum, grade = pool[document]
            if grade > 0:
                above = sum(
                    count * (relevant[each] + SMOOTHING) / (judged[each] + 3 * SMOOTHING)
                    for each, count in pooled.items()
                )
                total += weights[stratum] * (1 + above) / rank
            pooled[stratum] += 1
            judged[stratum] += grade >= 0
            relevant[stratum] += grade > 0
    return total / min(all_relevant, limit) if all_relevant else 0.0
