"""Filters, moments, marks and limits, in the Python API."""

from dataclasses import replace
from datetime import date

import pytest

from reelsift import Hit, InputError
from reelsift.hits import Moment
from reelsift.workflows.filters import Filter
from reelsift.workflows.refining import refined
from reelsift.workflows.search import Searcher


@pytest.fixture
def search(home, archive):
    return lambda **options: home.collection.search(archive.image, mask=archive.mask, **options)


def shots(hits):
    return [hit.shot for hit in hits]


def test_filters_take_whole_folders_and_whole_days(home, search):
    def found(*given, **days):
        return {hit.video for hit in search(within=Filter(*given, **days))}

    assert found(home.folder / "old") == {str(home.old)}  # and not "older"
    assert found([f"{home.folder}/old/", home.new]) == {str(home.old), str(home.new)}
    assert found(until="2020-06-15") == {str(home.old)}
    assert found(since=date(2024, 6, 15), until=date(2024, 6, 15)) == {str(home.new)}
    with pytest.raises(InputError, match=r"no video below .*old/, since 2020-06-16"):
        found(home.folder / "old", since="2020-06-16")


def test_a_moment_or_a_hit_is_a_query(home, search):
    hits = home.collection.search(Moment(home.old, 1.5), box=(30, 40, 140, 140), top=2)
    assert (hits[1].shot, hits[1].verified) == ("c_4", True)
    assert hits[1].outline[0] == pytest.approx([120, 70], abs=3)
    again = home.collection.search(hits[1], top=2)
    assert shots(again) == shots(hits)[::-1]
    assert again[1].outline[0] == pytest.approx([30, 40], abs=4)


@pytest.mark.parametrize("time", [60, -1, float("nan")])
def test_a_moment_outside_its_video_is_refused(home, time):
    with pytest.raises(InputError, match=r"no picture at|no time in a video"):
        home.collection.search(Moment(home.new, time))


def test_a_right_mark_finds_what_the_query_alone_does_not(home, archive):
    decoys = home.new.with_stem("d")
    query = {"images": archive.image, "box": (70, 110, 180, 150)}  # the badge's lower part
    assert "d_3" not in shots(hit for hit in home.collection.search(**query) if hit.verified)
    hits = home.collection.search(**query, right=[Moment(decoys, 0.5)])
    assert hits[0].shot == "d_1"
    assert "d_3" in shots(hit for hit in hits if hit.verified)


def test_a_wrong_mark_goes_and_its_twin_sinks(home, search):
    decoys = home.new.with_stem("d")
    plain = search(wrong=[Moment(decoys, 1.5)])  # a blank frame, which resembles nothing
    assert shots(plain) == shots(search())
    assert set(shots(plain[2:4])) == {"d_1", "d_3"}
    hits = search(wrong=[Moment(decoys, 0.5)])
    assert shots(hits[:2]) == shots(plain[:2])
    assert "d_1" not in shots(hits)
    assert hits[shots(hits).index("d_3")].score < plain[2].score  # that of the third place


def test_only_what_is_nearer_to_a_wrong_hit_sinks():
    hits = [Hit("q", n + 1, 1 / (n + 1), "v", f"s{n}", n, n + 1, n) for n in range(30)]
    shunned = [hits[1], hits[10], *hits[20:], hits[0]]
    order = shots(refined([hits], [shunned], [hits[5]], [Moment("v", 1.9)]))
    assert order[:5] == ["s5", "s0", "s2", "s3", "s4"]
    assert order.index("s10") > order.index("s19")
    assert "s1" not in order


def test_marks_refine_words_too(home, search, monkeypatch):
    """The words are made to rank the badge's shots last, and one of those is marked."""
    ranked = [replace(hit, query="a badge") for hit in search()][::-1]
    monkeypatch.setattr(Searcher, "search_text", lambda *_: ranked)
    hits = home.collection.search_text(
        "a badge", preset="instances", right=[ranked[-1]], wrong=[ranked[0]]
    )
    assert hits[0].shot == ranked[-1].shot
    assert shots(hits).index(ranked[-2].shot) < len(ranked) - 4
    assert ranked[0].shot not in shots(hits)


def test_queries_past_the_limits_are_refused_before_anything_is_read(home, search):
    with pytest.raises(InputError, match="101 examples"):
        home.collection.search(["missing.png"] * 101)
    with pytest.raises(InputError, match="2,001 characters"):
        home.collection.search_text("x" * 2001)
    with pytest.raises(InputError, match="up to 1,000"):
        search(wrong=[Moment("missing.mp4", 0)] * 1001)
