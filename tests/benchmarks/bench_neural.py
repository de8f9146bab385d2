"""`neural`"""

import cv2
import faiss
import numpy as np
import torch
import transformers

from reelsift import Collection, Detection
from reelsift.arrays import Ragged
from reelsift.features.embedding import as_bytes
from reelsift.features.model_files import model_folder
from reelsift.formats.kits import Kit, read_kits
from reelsift.formats.requests import Request, kit_request
from reelsift.presets import Preset, load_preset
from reelsift.search.similarity import Similarity
from reelsift.search.vectors import unit
from reelsift.search.words import Words
from reelsift.store.records import Change, Part, Video
from reelsift.store.tables import write_table
from reelsift.workflows.draft import Draft
from tests.benchmarks import bench_events as events
from tests.benchmarks.harness import (
    COLLECTIONS,
    CORES,
    INSTANCES,
    as_run,
    cost,
    fastest,
    mean_ap,
    ratio_table,
    reelsift,
    row,
    table,
    versus,
)

CHANNEL = load_preset("neural").channels[1]
KITS = events.EVENTS / "kits"
NEGATIONS = (  # the kit, then the source classes that show it without and with what it rules out
    ("Riding without a horse", "v_Biking", "v_riding"),
    ("Riding without a bicycle", "v_riding", "v_Biking"),
    ("Water sport without a surfboard", "v_Diving", "v_Surfing"),
    ("A ball game without a racket", "v_Basketball", "v_tennis"),
    ("A person with an animal, but not a dog", "v_riding", "v_WalkingWithDog"),
)


class Plain:
    """transformers in float32, on one frame a second, a clip's frames in one batch."""

    def __init__(self):
        folder = model_folder(CHANNEL.features.model)
        self.processor = transformers.AutoProcessor.from_pretrained(folder)
        self.model = transformers.AutoModel.from_pretrained(folder).requires_grad_(False)
        torch.set_num_threads(CORES)

    def clip(self, path):
        capture, frames = cv2.VideoCapture(path), []
        while capture.grab():
            if capture.get(cv2.CAP_PROP_POS_MSEC) >= 1000 * len(frames) - 1:
                frames.append(cv2.cvtColor(capture.retrieve()[1], cv2.COLOR_BGR2RGB))
        pixels = self.processor(images=frames, return_tensors="pt")
        return unit(self.model.vision_model(**pixels).pooler_output.numpy())

    def words(self, texts):
        tokens = self.processor(
            text=[text.lower() for text in texts],
            padding="max_length",
            max_length=64,
            return_tensors="pt",
        )
        return unit(self.model.text_model(**tokens).pooler_output.numpy()).mean(axis=0)

    def detect(self, vectors):
        """The mean of a clip's frames against the words that we use."""
        for name, kit in read_kits(KITS).items():
            words = self.words(kit_request(kit).wanted)
            for clip, own in vectors.items():
                yield Detection(name, 0, unit(own.mean(axis=0)) @ words, clip, "", 0, 0, 0, False)


def instances(scratch):
    scores = []
    for name in COLLECTIONS:
        folder, collection = INSTANCES / name, Collection(scratch / name)
        collection.ingest(folder / "videos", "neural", shots=folder / "shots.csv")
        scores.append(mean_ap(as_run(collection.search_topics(folder / "topics")), name))
    table("mAP", *COLLECTIONS, "Mean")
    row("`neural`", *scores, np.mean(scores))


def clips(scratch):
    test, store, vectors = events.labels("test.csv"), scratch / "events", {}
    ours = cost(lambda: reelsift("ingest", *test, "--store", store, "--preset", "neural")).seconds
    plain, collection = Plain(), Collection(store)
    theirs = cost(lambda: vectors.update((clip, plain.clip(clip)) for clip in test)).seconds
    table("The test clips", "mAP from kits", "Seconds to embed", "Ratio")
    ratio = f"{theirs / ours:.1f}x"
    row("`neural`, SIFT included", events.mean_ap(collection.detect_kits(KITS), test), ours, ratio)
    chain = collection.detect_kits(KITS, concepts="neural")
    row("TNO's chain on the open bank", events.mean_ap(chain, test), "", "")
    row("Plain float32 loop", events.mean_ap(plain.detect(vectors), test), theirs, "")
    negation(collection)
    table("From examples", "mAP")
    row("`neural`", events.tested(collection, events.EVENTS / "train.csv", "neural", test))
    return np.concatenate(list(vectors.values())), plain


def negation(collection):
    lines = [line.split(",") for line in (events.EVENTS / "sources.csv").read_text().split()]
    origins = {str(events.EVENTS / line[0]): line[2] for line in lines}
    table("Kit", "Pairs of clips in the right order")
    for text, *classes in NEGATIONS:
        hits = collection.detect_kits({"kit": Kit(text)})
        only, both = ([h.rank for h in hits if origins[h.video].startswith(c)] for c in classes)
        row(text, np.less.outer(only, both).mean())


def a_million_shots(scratch, real):
    """Synthetic: each is a real frame's vector, moved by a random blend of other frames'."""
    rng, flat, collection = (
        np.random.default_rng(0),
        faiss.IndexFlatIP(768),
        Collection(scratch / "million"),
    )
    offsets, times = (real - real.mean(axis=0))[:512], np.arange(125_000.0)
    preset = Preset((CHANNEL,), Similarity())
    draft, videos, parts = Draft(collection._launcher(), {"neural": preset}), [], []
    for number in range(8):
        blends = rng.standard_normal((len(times), 512), np.float32) / 512**0.5
        vectors = unit(rng.choice(real, len(times)) + blends @ offsets)
        flat.add(vectors)
        rows = {"video": np.full(len(times), number), "time": times}
        frames = Ragged(rows, np.arange(len(times) + 1), {"descriptors": as_bytes(vectors)})
        file = write_table(draft.store, draft.folder, [frames])
        parts.append(Part(CHANNEL.features_stage, file, {number: len(times)}))
        shape = {"width": 1, "height": 1, "duration": len(times), "cuts": tuple(times[1:].tolist())}
        videos.append(Video(number, f"/synthetic/{number}.mp4", 1, 1, **shape))
    draft.apply(Change(videos=tuple(videos), parts=tuple(parts)))
    draft.publish(lambda: None)
    return collection, flat


def text_query(collection, flat, plain):
    texts, searcher = [kit.name for kit in read_kits(KITS).values()], collection._searcher("neural")
    exact = [flat.search(plain.words([text])[None], 100)[1][0] for text in texts]
    requests = [Request([text], []) for text in texts]
    shortlists = searcher.rank_words(requests, Words(100, reconsiders=False), None)
    recall = np.mean(
        [np.isin(a, b["group"]).mean() for a, b in zip(exact, shortlists, strict=True)]
    )
    ours = fastest(lambda: [collection.search_text(text, top=100) for text in texts])
    theirs = fastest(lambda: [flat.search(plain.words([text])[None], 100) for text in texts])
    our_words = fastest(lambda: [CHANNEL.features.describe_texts([text]) for text in texts])
    their_words = fastest(lambda: [plain.words([text]) for text in texts])
    ratio_table("ms")
    each = 1000 / len(texts)
    versus(
        f"Words over a million shots, recall@100 {recall:.3f}",
        ours * each,
        "flat faiss",
        theirs * each,
    )
    versus("Less embedding the words", (ours - our_words) * each, "", (theirs - their_words) * each)


def run(scratch):
    instances(scratch)
    real, plain = clips(scratch)
    text_query(*a_million_shots(scratch, real), plain)
