"""Adding real footage to an indexed store"""

import shutil

from tests.benchmarks import peers
from tests.benchmarks.harness import COLLECTIONS, INSTANCES, cost, reelsift, row, table
from tests.benchmarks.real_footage import FILM, STREET, h264, looped


def videos(scratch):
    yield "Street, 768x576 as it is, 5 min", looped(STREET, 300, scratch / "street.avi")
    for size, minutes in (("720x576", 5), ("1920x1080", 2)):
        for name, source in (("Street", STREET), ("Film", FILM)):
            short = h264(source, size, scratch / f"{name}-{size}.mp4")
            long = looped(short, 60 * minutes, short.with_suffix(".mkv"))
            yield f"{name}, {size} H.264, {minutes} min", long


def run(scratch):
    indexed, store = scratch / "indexed", scratch / "store"
    reelsift("ingest", *(INSTANCES / name / "videos" for name in COLLECTIONS), "--store", indexed)
    table("Video", "`ingest` (CPU s)", "Decode-and-SIFT loop (CPU s)", "Share")
    for name, video in videos(scratch):
        shutil.copytree(indexed, store)
        ours = cost(lambda v=video: reelsift("ingest", v, "--store", store)).cpu_seconds
        theirs = cost(lambda v=video: peers.on_all_cores(peers.decode_and_sift, [v])).cpu_seconds
        row(name, ours, theirs, ours / theirs)
        shutil.rmtree(store)
