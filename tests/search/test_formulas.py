"""Each paper's scorer, through the real jobs, against its formula written slowly."""

import math
from collections import Counter, defaultdict

import cv2
import numpy as np
import pyarrow.parquet as pq
import pytest

from reelsift import Collection, Example
from reelsift.presets import load_preset
from reelsift.store.store import Store
from reelsift.workflows.queries import describe_examples
from reelsift.workflows.vocabularies import load_tree
from tests.footage import paste, scene, write_video

PRESETS = ["tno-ins", "nii-knn", "nii-tree", "nii-tree-fusion", "nii-glocal"]


class Subject:
    """A small store in many chunks, read back with plain pyarrow."""

    def __init__(self, folder):
        wide = [scene(seed, 140, 80) for seed in range(6)]
        for name, scenes in (("a", wide[:3]), ("b", wide[3:])):
            frames = [each[:, 2 * x :][:, :96].copy() for each in scenes for x in range(20)]
            write_video(folder / f"videos/{name}.mp4", frames)
        rows = [f"{v}.mp4,{v}{n},{2 * n},{2 * n + 2}" for v in "ab" for n in range(3)]
        (folder / "shots.csv").write_text("\n".join(["video,shot_id,start_s,end_s", *rows]))
        self.collection = Collection(folder / "store", chunk_mb=0.1)
        self.collection.ingest(folder / "videos", PRESETS, shots=folder / "shots.csv")
        self.store = Store(str(folder / "store"))
        self.snapshot = self.store.latest()
        mask = paste(np.zeros((80, 100), bool), np.ones((40, 50), bool), 10, 20)
        self.examples = [Example(str(n), wide[n][:, 7:107].copy(), mask) for n in (1, 4)]

    def frames(self, channel):
        names, frames = {v.id: v.path[-5] for v in self.snapshot.usable}, []
        for part in self.snapshot.parts(channel.features_stage):
            for row in pq.read_table(self.store.locate(part.file.name)).to_pylist():
                row["descriptors"] = np.array([list(each) for each in row["descriptors"]], np.uint8)
                frames.append(row | {"shot": f"{names[row['video']]}{int(row['time'] // 2)}"})
        return sorted(frames, key=lambda row: (row["shot"], row["time"]))

    def paths(self, channel, descriptors):
        """Each descriptor's (level, node) pairs."""
        levels = load_tree(
            self.store, self.snapshot.vocabularies[channel.codebook_stage].file
        ).levels
        for vector in channel.index.codebook.embed(descriptors).astype(int):
            node, above = 0, 1
            for centres in levels:
                branching, above = len(centres) // above, len(centres)
                children = centres[node * branching :][:branching]
                node = node * branching + ((children - vector) ** 2).sum(axis=1).argmin()
                yield len(centres), node

    def check(self, preset, expected):
        hits = self.collection.search(self.examples, preset=preset)
        assert {hit.shot: hit.score for hit in hits} == pytest.approx(
            {s: v for s, v in expected.items() if v}, rel=1e-5
        )
        return [hit.shot for hit in hits]


@pytest.fixture(scope="module")
def subject(tmp_path_factory):
    return Subject(tmp_path_factory.mktemp("formulas"))


def test_tno_sums_ratio_matches_by_ring(subject):
    channel, scores, rings = load_preset("tno-ins").channels[0], Counter(), set()
    query = describe_examples(channel, subject.examples).items
    inside = np.argwhere(subject.examples[0].mask)[:, ::-1]
    for frame in subject.frames(channel):
        pairs = cv2.BFMatcher().knnMatch(
            query["descriptors"].astype("f4"), frame["descriptors"].astype("f4"), k=2
        )
        for first, second in pairs:
            distance = query["distance"][first.queryIdx]
            exact = np.linalg.norm(
                inside - query["keypoints"][first.queryIdx, :2].round(), axis=1
            ).min()
            assert distance == pytest.approx(exact / math.hypot(80, 100), rel=0.03)
            ring = sum(distance > reach for reach in (0, 0.05, 0.1, 0.2))
            if first.distance < 0.8 * second.distance and ring < 4:
                scores[frame["shot"]] += 0.1**ring
                rings.add(ring)
    assert rings == {0, 1, 2, 3}
    assert set(subject.check("tno-ins", scores)[:2]) == {"a1", "b1"}


def test_knn_halves_the_vote_with_each_rank(subject):
    channel, scores = load_preset("nii-knn").channels[0], Counter()
    frames = subject.frames(channel)
    shots = [frame["shot"] for frame in frames for _ in frame["descriptors"]]
    stored = np.vstack([frame["descriptors"] for frame in frames]).astype(float)
    norms = (stored**2).sum(axis=1)
    for descriptor in describe_examples(channel, subject.examples).items["descriptors"]:
        for rank, at in enumerate(np.argsort(norms - 2 * (stored @ descriptor), kind="stable")[:4]):
            scores[shots[at]] += 1 / 2**rank
    assert set(subject.check("nii-knn", scores)[:2]) == {"a1", "b1"}


def intersections(subject, channel, weighting):
    counts = defaultdict(Counter)
    for frame in subject.frames(channel):
        counts[frame["shot"]].update(subject.paths(channel, frame["descriptors"]))
    reach = Counter(node for histogram in counts.values() for node in histogram)

    def normalised(histogram):
        idf = {
            node: math.log(len(counts) / reach[node]) if reach[node] else 0 for node in histogram
        }
        weighted = {
            node: n * (idf[node] if weighting == "idf" else node[0])
            for node, n in histogram.items()
        }
        total = sum(weighted.values())
        return Counter({node: value / total for node, value in weighted.items()})

    descriptors = describe_examples(channel, subject.examples).items["descriptors"]
    query = normalised(Counter(subject.paths(channel, descriptors)))
    return {shot: (query & normalised(histogram)).total() for shot, histogram in counts.items()}


def test_tree_intersects_idf_weighted_histograms(subject):
    subject.check("nii-tree", intersections(subject, load_preset("nii-tree").channels[0], "idf"))


def test_fusion_averages_eight_configurations(subject):
    fused = Counter()
    for channel in load_preset("nii-tree-fusion").channels:
        for weighting in ("idf", "level"):
            scores = intersections(subject, channel, weighting)
            fused.update({shot: score / max(scores.values()) / 8 for shot, score in scores.items()})
    subject.check("nii-tree-fusion", fused)


def test_glocal_gates_normalises_and_breaks_ties_by_dice(subject):
    channels, best = load_preset("nii-glocal").channels, defaultdict(tuple)
    frames = list(zip(*(subject.frames(channel) for channel in channels), strict=True))
    for example in subject.examples:
        views, results = [describe_examples(channel, [example]) for channel in channels], []
        own = [
            set(subject.paths(c, view.items["descriptors"]))
            for c, view in zip(channels, views, strict=True)
        ]
        for frame in frames:
            theirs = [
                set(subject.paths(c, f["descriptors"]))
                for c, f in zip(channels, frame, strict=True)
            ]
            dice = [2 * len(a & b) / (len(a) + len(b)) for a, b in zip(own, theirs, strict=True)]
            colours = [
                1 - np.abs(views[0].rows[n][0] - frame[0][n]).sum() / 2 for n in ("hsv", "rgb")
            ]
            if min(dice) >= 0.1:
                results.append((sum(dice) / 2 + sum(colours) / 4, sum(dice), frame[0]["shot"]))
        for score, dice_sum, shot in results:
            best[shot] = max(best[shot], (score / max(results)[0], dice_sum))
    ranking = subject.check("nii-glocal", {shot: score for shot, (score, _) in best.items()})
    assert ranking == sorted(best, key=best.get, reverse=True)
    assert set(ranking[:2]) == {"a1", "b1"}
