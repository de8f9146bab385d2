"""The doctor job's checks of a worker, and the driver's verdict on them."""

import platform
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from io import BytesIO

import av
import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reelsift.kernels.nearest import nearest
from reelsift.kernels.simd import DOT_LANES
from reelsift.store.filesystem import filesystem_for, scheme_of
from reelsift.store.store import Store
from reelsift.workflows.launch import Launcher
from reelsift.workflows.sources import list_media

PACKAGES = ("reelsift", "av", "numba", "numpy", "pyarrow")
CODECS = ("h264", "hevc", "mpeg2video", "mpeg4", "vp9", "av1", "aac", "mp3")


class DoctorPlan(Struct, frozen=True):
    videos: list[str]  # one from each source that tasks will read in place


class Checkup(Struct, frozen=True):
    host: str
    versions: dict[str, str]
    has_byte_dot_product: bool  # Matching is several times slower without it.
    problems: list[str]


def examine(launcher: Launcher, sources: Sequence[str]) -> list[Checkup]:
    """A checkup of each host that a task reached."""
    videos = [list_media([source])[0].uri for source in sources]
    if launcher.stages_local_files:
        videos = [video for video in videos if scheme_of(video)]
    launcher.locations.update(videos)
    expected, checkups = _versions()["reelsift"], []
    for _, checkup in launcher.run("doctor", DoctorPlan(videos), range(launcher.cores)):
        if (found := checkup.versions["reelsift"]) != expected:
            problem = f"it has reelsift {found}, and the driver {expected}"
            checkup = replace(checkup, problems=[*checkup.problems, problem])
        checkups.append(checkup)
    return checkups


def check_worker(store: Store, folder: str, plan: DoctorPlan) -> Checkup:
    problems = list(_problems(store, folder, plan))
    return Checkup(platform.node(), _versions(), bool(DOT_LANES), problems)


def _versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in PACKAGES}


def _problems(store: Store, folder: str, plan: DoctorPlan) -> Iterator[str]:
    for codec in CODECS:
        try:
            av.Codec(codec, "r")
        except ValueError:
            yield f"its FFmpeg can't decode {codec}"
    extremes = np.array([[0] * 128, [255] * 128], np.uint8)
    if nearest(extremes, extremes, 2).distances.tolist() != [[0, 128 * 255**2]] * 2:
        yield "its compiled kernels give wrong distances"
    try:
        store.read(store.add(folder, ".txt", BytesIO(b"checkup")).name)
    except OSError as error:
        yield f"it can't write to the store: {error}"
    for video in plan.videos:
        try:
            with filesystem_for(video).open(video) as file:
                file.read(1)
        except OSError as error:
            yield f"it can't read the videos: {error}"
