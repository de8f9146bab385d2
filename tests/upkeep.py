"""A tiny archive with a nightly config, ways to look into its store, and ways to hurt a run."""

import json
import multiprocessing
import os
import signal
import tempfile
from collections import Counter
from contextlib import suppress
from functools import cache
from pathlib import Path

from reelsift import Collection
from reelsift.collection.nightly import nightly
from reelsift.store.filesystem import filesystem_for
from reelsift.store.store import Store
from reelsift.store.tables import read_row_groups
from reelsift.workflows.children import Child
from tests.footage import scene, write_image, write_shots

SIZE = 8000  # of every clip
MOMENT = 1_600_000_000  # when every clip was written


def picture(seed):
    return scene(seed, 96, 80)


@cache
def clip(seed):
    """Two seconds of one picture. All have the same size, so only content tells them apart."""
    with tempfile.TemporaryDirectory() as folder:
        content = write_shots(Path(folder, "clip.mp4"), [picture(seed)], 2, 2).read_bytes()
    padding = SIZE - len(content)
    return content + padding.to_bytes(4, "big") + b"free" + bytes(padding - 8)


class Site:
    def __init__(self, folder, store=None, **settings):
        self.folder, self.videos = folder, folder / "videos"
        self.videos.mkdir(parents=True)
        self.store, self.config = Store(str(store or folder / "store")), folder / "nightly.toml"
        self.query = write_image(folder / "topics/first/1.png", picture(0))
        self.configure(**settings)

    def configure(self, tail="", **settings):
        usual = {"store": self.store.uri, "sources": ["videos"], "presets": ["tno-ins"], "cores": 2}
        lines = (f"{key} = {json.dumps(value)}\n" for key, value in (usual | settings).items())
        self.config.write_text("".join(lines) + tail)

    @property
    def collection(self):
        return Collection(self.store.uri, cores=2)

    def put(self, name, seed, when=MOMENT):
        path = self.videos / f"{name}.mp4"
        path.parent.mkdir(exist_ok=True)
        if not path.exists() or (path.read_bytes(), path.stat().st_mtime) != (clip(seed), when):
            path.write_bytes(clip(seed))
            os.utime(path, (when, when))
        return path

    def fill(self, count, first=0):
        return [self.put(f"v{seed:02d}", seed) for seed in range(first, first + count)]

    def night(self, status="ok", **options):
        summary = nightly(self.config, **options)
        assert summary.status == status, summary
        return summary

    def names(self):
        return sorted(Path(video.path).stem for video in self.store.latest().searchable)

    def ranking(self, preset="tno-ins"):
        hits = self.collection.search(self.query, preset=preset)
        return [(hit.shot, hit.time, hit.score) for hit in hits]

    def rows(self):
        """By video, each frame that a search would meet, as often as it would."""
        snapshot, rows = self.store.latest(), {}
        for stage, parts in snapshot.stages.items():
            for part in parts:
                for group in read_row_groups(self.store, part.file, videos=part.videos):
                    columns = group.rows["video"], group.rows["time"], group.counts
                    for video, time, count in zip(*columns, strict=True):
                        name = Path(snapshot.by_id[video].path).stem
                        rows.setdefault(name, Counter())[stage, time, count] += 1
        return rows

    def files(self, folder="data"):
        entries = self.store.filesystem.walk(self.store.locate(folder), hidden=True)
        return {entry.uri.removeprefix(self.store.locate("")) for entry in entries}

    def hits(self):
        files = sorted((self.folder / "nightly/hits").glob("*.jsonl"))
        return [json.loads(line) for file in files for line in file.read_text().splitlines()]

    def flip(self, name, at=0.5):
        content, uri = bytearray(self.store.read(name)), self.store.locate(name)
        content[int(at * len(content))] ^= 1
        self.store.filesystem.delete(uri)
        self.store.write(name, bytes(content))


def sabotaged(site, work, step, fault):
    """Run `work` in a fork, with a `fault` at one of its, or its tasks', writes and deletes.

    Returns whether that step was reached. The faults are "driver", "task" and "full".
    """
    steps, kind = multiprocessing.RawValue("i"), type(filesystem_for(site.store.uri))

    def run():
        os.setpgid(0, 0)

        def faulty(action, fills):
            def attempt(filesystem, uri, *arguments):
                steps.value += 1
                if steps.value >= step and fault == "full" and fills and site.store.uri in uri:
                    raise OSError(28, "No space left on device")
                if steps.value == step and fault != "full":
                    os.kill(-os.getpgid(0) if fault == "driver" else os.getpid(), signal.SIGKILL)
                return action(filesystem, uri, *arguments)

            return attempt

        kind.create, kind.delete = faulty(kind.create, True), faulty(kind.delete, False)
        work()

    in_a_fork(run)
    return steps.value >= step


def in_a_fork(work):
    child = Child(lambda _: work())
    with suppress(EOFError):
        child.receive()
    child.wait()
