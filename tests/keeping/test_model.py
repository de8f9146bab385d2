"""Whatever happens, in whatever order, a store holds what a dictionary says it should."""

import random
from pathlib import Path

import pytest

from reelsift.collection.nightly import nightly
from reelsift.store import history
from tests.upkeep import Site, sabotaged

SEEDS = 40  # of clips


@pytest.fixture(scope="module")
def rows_of(tmp_path_factory):
    """Each clip's rows, from an undisturbed ingestion."""
    site = Site(tmp_path_factory.mktemp("reference"))
    site.fill(SEEDS)
    site.night()
    rows = {int(name[1:]): own for name, own in site.rows().items()}
    assert len({frozenset(own) for own in rows.values()}) > SEEDS / 2
    return rows


@pytest.mark.parametrize("seed", range(3))
def test_the_store_matches_a_simple_model(site, rows_of, monkeypatch, seed):
    monkeypatch.setattr(history, "CHECKPOINT_EVERY", 3)
    site.configure(keep_days=0, publish_minutes=0, chunk_mb=0.05)
    rng, fresh = random.Random(seed), iter(range(SEEDS))
    source, stored, removed = {}, {}, set()  # clips by name, twice; and clips

    def wanted():
        return {name: clip for name, clip in source.items() if clip not in removed}

    def expected(model):
        return {name: rows_of[clip] for name, clip in model.items()}

    def night():
        return nightly(site.config, allow_deletions=True)

    for name in "abc":
        source[name] = next(fresh)
        site.put(name, source[name])
    night()
    stored = wanted()
    actions = "add add change move delete remove night night compact clean crash crash"
    for step in range(30):
        action, name = rng.choice(actions.split()), rng.choice(sorted(source))
        if action in ("add", "change"):
            name = name if action == "change" else f"n{step}"
            source[name] = next(fresh)
            site.put(name, source[name])  # with the size and time that it had
        elif action == "move":
            target = rng.choice([f"n{step}", *source])
            (site.videos / f"{name}.mp4").rename(site.videos / f"{target}.mp4")
            source[target] = source.pop(name)
        elif action == "delete" and len(source) > 1:
            (site.videos / f"{name}.mp4").unlink()
            del source[name]
        elif action == "remove" and stored:
            name = rng.choice(sorted(stored))
            site.collection.remove(site.videos / f"{name}.mp4")
            removed.add(stored.pop(name))
        elif action == "compact":
            site.collection.compact()
        elif action == "clean":
            site.collection.clean(keep_days=0)
            assert site.files() == site.store.latest().files.keys()
        elif action == "crash":
            sabotaged(site, night, rng.randint(1, 25), rng.choice(["driver", "task", "full"]))
            found = site.rows()
            for name, rows in found.items():
                assert rows in (rows_of.get(stored.get(name)), rows_of.get(wanted().get(name)))
            assert {name for name, _ in stored.items() & wanted().items()} <= found.keys()
        if action in ("night", "crash"):
            assert night().problems == []
            stored = wanted()
        assert site.rows() == expected(stored), (step, action)
        assert {Path(path).stem for path in site.store.latest().videos} == stored.keys()
    assert site.collection.verify() == []
