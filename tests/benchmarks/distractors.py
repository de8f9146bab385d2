"""Any number of distinct synthetic frames, made from the descriptors of real ones."""

from itertools import product

import numpy as np

from reelsift import Collection
from reelsift.arrays import Ragged
from reelsift.presets import load_preset
from reelsift.store.records import Change, Part, Video
from reelsift.store.store import Store
from reelsift.store.tables import TableWriter, read_row_groups
from reelsift.workflows.draft import Draft
from reelsift.workflows.launch import Launcher
from reelsift.workflows.options import Options
from tests.benchmarks.harness import INSTANCES
from tests.footage import SHARED

STAGE = load_preset("instances").channels[0].features_stage
CHUNK = 128 << 20
SHOT = 4  # frames, which come from different pictures


def real_frames(scratch):
    """Of the event clips, products and buildings."""
    sources = [INSTANCES / name / "videos" for name in ("products", "buildings")]
    Collection(scratch / "pool").ingest([*sources, SHARED / "data/events/clips"])
    store = Store(str(scratch / "pool"))
    parts = store.latest().parts(STAGE)
    frames = Ragged.join([group for part in parts for group in read_row_groups(store, part.file)])
    return frames.take(np.lexsort([frames.rows["time"], frames.counts]))


def symmetries():
    """The 16 orders of a descriptor's values that turn, mirror or invert its patch."""
    for turns, mirrors, inverts in product(range(4), (False, True), (False, True)):
        order = np.roll(
            np.rot90(np.arange(128).reshape(4, 4, 8), turns), 4 * inverts - 2 * turns, 2
        )
        yield (order[::-1, :, -np.arange(8)] if mirrors else order).ravel()


def synthetic_videos(pool, descriptors):
    """Each frame is a real one under a symmetry, with every value scaled by up to a third."""
    rng, orders, made = np.random.default_rng(0), list(symmetries()), 0
    gains = rng.integers(85, 171, (1 << 21, 128), np.uint8)
    while True:
        for order in orders:
            for rows in np.array_split(rng.permutation(len(pool)), len(pool) // 600):
                frames = pool.take(rows)
                values = frames.items["descriptors"].take(order, axis=1).astype(np.uint16)
                values *= gains[rng.integers(1 << 20) :][: len(values)]
                frames.items["descriptors"] = np.minimum(values >> 7, 255).astype(np.uint8)
                yield frames
                if (made := made + len(values)) >= descriptors:
                    return


def add_distractors(uri, pool, descriptors):
    """Store their descriptors, as extraction would. The next ingestion indexes them."""
    launcher = Launcher(Store(str(uri)), Options(None, (), None, False, CHUNK))
    draft, videos, parts, writer = Draft(launcher, {}), [], [], None
    for number, frames in enumerate(synthetic_videos(pool, descriptors)):
        if not writer:
            writer, held = TableWriter(draft.store, draft.folder), {}
        times = np.arange(len(frames), dtype=float)
        cuts = tuple(times[SHOT::SHOT].tolist())
        shape = {"width": 768, "height": 576, "duration": float(len(frames)), "cuts": cuts}
        videos.append(Video(number, f"/synthetic/{number:05}.mp4", 1, 1, **shape))
        frames = frames.with_rows(video=np.full(len(frames), number), time=times)
        for rows in np.array_split(np.arange(len(frames)), 6):
            writer.append(frames.take(rows))
        held[number] = int(frames.offsets[-1])
        if writer.nbytes > CHUNK - frames.nbytes:
            parts.append(Part(STAGE, writer.finish(), held))
            writer = None
    parts += [Part(STAGE, writer.finish(), held)] if writer else []
    draft.apply(Change(videos=tuple(videos), parts=tuple(parts)))
    draft.publish(lambda: None)
