import pytest

from reelsift.store import cleaning
from reelsift.workflows.launch import Launcher
from tests.upkeep import Site


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.setattr(cleaning, "SETTLE", 0)
    return Site(tmp_path)


@pytest.fixture
def jobs(monkeypatch):
    """The names of the jobs that have been run."""
    names, run = [], Launcher.run

    def counted(launcher, name, *arguments, **named):
        names.append(name)
        return run(launcher, name, *arguments, **named)

    monkeypatch.setattr(Launcher, "run", counted)
    return names
