"""What marking the first hits right or wrong gains"""

import numpy as np

from reelsift import Collection
from reelsift.evaluation.ranking import means, measure
from reelsift.formats.trec import read_qrels
from reelsift.workflows.queries import load_topics
from tests.benchmarks.harness import INSTANCES, row, table

MARKED = 20
WAYS = ("No marks", "Right", "Wrong", "Both")


def gains(collection, name):
    """mAP over the shots that were not marked, with the published labels as the marks."""
    truth, scores = read_qrels(INSTANCES / name / "qrels.txt"), []
    for topic, examples in load_topics(INSTANCES / name / "topics").items():
        first = collection.search(examples, top=MARKED)
        right = [hit for hit in first if hit.shot in truth[topic]]
        wrong = [hit for hit in first if hit not in right]
        seen = {hit.shot for hit in first}
        if unseen := truth[topic] - seen:
            marks = (([], []), (right, []), ([], wrong), (right, wrong))
            runs = (collection.search(examples, right=r, wrong=w) for r, w in marks)
            rests = ({topic: [h.shot for h in run if h.shot not in seen]} for run in runs)
            scores.append([means(measure(rest, {topic: unseen}))["AP"] for rest in rests])
    return np.mean(scores, axis=0).tolist()


def run(scratch):
    table("Collection", *WAYS)
    for name in ("logos", "products"):
        collection = Collection(scratch / name)
        collection.ingest(INSTANCES / name / "videos", shots=INSTANCES / name / "shots.csv")
        row(name, *gains(collection, name))
