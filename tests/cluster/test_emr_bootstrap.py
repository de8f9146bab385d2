"""The bootstrap script, run for real. It needs a package index, and so runs outside Hadoop."""

import importlib.metadata
import shutil
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]


def bootstrap(*arguments):
    command = ["bash", CHECKOUT / "deploy/emr/bootstrap.sh", *arguments]
    return subprocess.run(command, capture_output=True, text=True, umask=0o077)


def test_it_installs_the_wheel_at_the_given_versions_for_all_users(tmp_path):
    source, dist, prefix = tmp_path / "source", tmp_path / "dist", tmp_path / "node"
    unneeded = shutil.ignore_patterns(".*", "build", "*.egg-info")
    shutil.copytree(CHECKOUT, source, ignore=unneeded)  # A build leaves files behind.
    subprocess.check_call([sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", dist, source])
    assert importlib.metadata.version("tqdm") != "4.70.0"
    (dist / "constraints.txt").write_text("tqdm==4.70.0\n")

    result = bootstrap(dist, prefix)
    assert result.returncode == 0, result.stderr
    script = "import importlib.metadata as m, reelsift as r; print(m.version('tqdm'), r.__file__)"
    version, path = subprocess.check_output(
        [prefix / "bin/python", "-c", script], text=True
    ).split()
    assert version == "4.70.0"
    assert Path(path).is_relative_to(prefix)
    assert Path(path).stat().st_mode & 0o004
    shutil.rmtree(prefix)


def test_without_a_wheel_it_says_how_to_build_one(tmp_path):
    result = bootstrap(tmp_path, tmp_path / "node")
    assert result.returncode == 2
    assert "pip wheel" in result.stderr
