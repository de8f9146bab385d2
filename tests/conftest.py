import json
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.events import write_events
from tests.footage import SHARED, paste, scene, write_image, write_shots


@pytest.fixture(scope="session")
def archive(tmp_path_factory):
    """Three videos of four one-second shots. A badge is in a_2 and c_4, and nowhere else."""
    folder, badge = tmp_path_factory.mktemp("archive"), scene(100, 110, 100)
    shots = {name: [scene(10 * n + at) for at in range(4)] for n, name in enumerate("abc")}
    shots["a"][1] = paste(shots["a"][1], badge, 30, 40)
    shots["c"][3] = paste(shots["c"][3], badge, 120, 70)
    for name, pictures in shots.items():
        write_shots(folder / "videos" / f"{name}.mp4", pictures)
    mask = paste(0 * scene(101), 0 * badge + 255, 70, 50)
    return SimpleNamespace(
        videos=folder / "videos",
        topics=folder / "topics",
        image=write_image(folder / "topics/badge/1.src.png", paste(scene(101), badge, 70, 50)),
        mask=write_image(folder / "topics/badge/1.mask.png", mask),
        badge=badge,
        relevant={"a_2", "c_4"},
    )


@pytest.fixture(scope="session")
def awkward(tmp_path_factory):
    """The folder of awkward media and queries, and what is expected of each."""
    tool = SHARED / "tools/make_awkward_media.py"
    if not (tool.exists() and shutil.which("ffmpeg")):
        pytest.skip("needs ../shared and ffmpeg")
    folder = tmp_path_factory.mktemp("awkward")
    subprocess.run([sys.executable, tool, folder], check=True)
    return SimpleNamespace(folder=folder, **json.loads((folder / "expected.json").read_text()))


@pytest.fixture(scope="session")
def cli():
    """Runs the installed program, and checks its exit status."""

    def run(*arguments, status=0, **options):
        command = [Path(sys.executable).with_name("reelsift"), *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def events(tmp_path_factory):
    """A table of training clips, and a folder with three unseen clips of each kind."""
    folder = tmp_path_factory.mktemp("events")
    labels, truth = write_events(folder / "train", 0, 8), write_events(folder / "test", 500, 3)
    return SimpleNamespace(labels=labels, truth=truth, unseen=folder / "test")
