"""Concepts"""

import shutil

from reelsift import Collection
from tests.benchmarks.bench_events import mean_ap
from tests.benchmarks.harness import row, table
from tests.footage import SHARED

CONCEPTS = SHARED / "data/concepts"


def run(scratch):
    """Trained on all but every fourth file of each concept, and tested on those."""
    truth = {}
    for folder in sorted(path for path in CONCEPTS.iterdir() if path.is_dir()):
        for number, file in enumerate(sorted(folder.iterdir())):
            if number % 4 == 3:
                truth[str(file)] = folder.name
            else:
                (link := scratch / "examples" / folder.name / file.name).parent.mkdir(
                    parents=True, exist_ok=True
                )
                link.symlink_to(file)
    sounds = {path: label for path, label in truth.items() if path.endswith(".ogg")}
    images = {path: label for path, label in truth.items() if path not in sounds}
    table("Preset", "mAP of 52 picture concepts", "mAP of 10 sound concepts")
    for preset in ("events", "tno-med", "nii-sin"):
        if preset == "nii-sin":  # It has no sound feature.
            for label in set(sounds.values()):
                shutil.rmtree(scratch / "examples" / label)
        collection = Collection(scratch / f"concepts-{preset}")
        collection.ingest(list(truth), preset)
        collection.train(scratch / "examples", "bank", preset=preset)
        hits = collection.detect("bank")
        row(
            f"`{preset}`",
            mean_ap(hits, images),
            "" if preset == "nii-sin" else mean_ap(hits, sounds),
        )
        shutil.rmtree(scratch / f"concepts-{preset}")
