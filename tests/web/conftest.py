import os
import shutil
from datetime import datetime
from types import SimpleNamespace

import pytest

from reelsift import Collection
from tests.footage import paste, scene, write_shots
from tests.web.serving import CHROMIUM, NASTY, chromium, serving


@pytest.fixture(scope="session")
def home(archive, tmp_path_factory):
    """The archive in two folders and years, with a video of decoys and one that is refused."""
    folder = tmp_path_factory.mktemp("web")
    old, new, decoys = (folder / f"{name}.mp4" for name in (f"old/{NASTY}", "older/c", "older/d"))
    # A lookalike has the upper part of the badge, and a backdrop that no other shot has.
    lookalike = paste(scene(70), archive.badge[:45], 60, 60)
    write_shots(
        decoys, [lookalike, 0 * lookalike + 128, paste(lookalike, scene(71, 256, 50), 0, 0)]
    )
    old.parent.mkdir()
    for name, path, year in (("a", old, 2020), ("c", new, 2024)):
        shutil.copy(archive.videos / f"{name}.mp4", path)
        os.utime(path, (0, datetime(year, 6, 15, 23, 59).timestamp()))
    (folder / f"old/{NASTY}-empty.mp4").touch()
    collection = Collection(folder / "store")
    collection.ingest([old.parent, new.parent])
    return SimpleNamespace(
        folder=folder, store=folder / "store", collection=collection, old=old, new=new
    )


@pytest.fixture(scope="session")
def client(home):
    with serving(home.store) as client:
        yield client


@pytest.fixture(scope="session")
def browser():
    if not CHROMIUM.exists():
        pytest.skip("needs chromium")
    with chromium() as browser:
        yield browser
