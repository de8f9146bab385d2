import shutil
import subprocess
from pathlib import Path

import pytest

from reelsift import InputError
from reelsift.formats.config import read_config

DEPLOY = Path(__file__).parents[2] / "deploy/nightly"
LEAST = 'store = "archive"\nsources = ["videos", "s3://bucket/more"]\n'


def read(tmp_path, text):
    (tmp_path / "nightly.toml").write_bytes(text.encode())
    return read_config(tmp_path / "nightly.toml")


def test_paths_start_from_the_file(tmp_path):
    config = read(tmp_path, LEAST + 'presets = "own.toml"\n[[queries]]\ntopics = "topics"')
    assert config.sources == (f"{tmp_path}/videos", "s3://bucket/more")
    assert (config.store, *config.presets, config.queries[0].topics, config.metrics) == tuple(
        f"{tmp_path}/{name}" for name in ("archive", "own.toml", "topics", "nightly/reelsift.prom")
    )


def test_spelling_changes_nothing(tmp_path):
    clean = read(tmp_path, LEAST + 'keep_days = 3\npresets = ["neural"]\n[[queries]]\ntext = "Dog"')
    typed = LEAST + 'Keep-Days = "3"\n\nPRESETS = "Neural"\n[Queries]\nText = "Dog"'
    assert read(tmp_path, "\ufeff" + typed.replace("\n", "\r\n")) == clean


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (LEAST + "keep_day = 3", "unknown field `keep_day`; the settings are .*keep_days"),
        (LEAST + "keep_days = 3\nkeep-days = 4", "keep_days is set twice"),
        (LEAST + "keep_days = -1", "keep_days"),
        (LEAST + "keep_days = nan", "keep_days"),
        (LEAST + '[[queries]]\ntext = "a"\ntop = 3', "other settings go above it"),
        (LEAST + '[[queries]]\nname = "a"', "either topics or text"),
        (LEAST + 'output = "s3://bucket"', "local paths"),
        ('store = "a"\nsources = [""]', "blank.*sources"),
        ('store = "a"', "sources"),
        ("store = archive", "line 1"),
    ],
)
def test_mistakes_are_named(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)


def test_the_sample_is_valid():
    assert read_config(DEPLOY / "nightly.toml").sources == ("/srv/videos",)


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")
def test_systemd_accepts_the_units():
    units = [*DEPLOY.glob("*.service"), *DEPLOY.glob("*.timer")]
    done = subprocess.run(["systemd-analyze", "verify", *units], capture_output=True, text=True)
    assert (len(units), done.returncode, "reelsift" in done.stderr) == (4, 0, False)
