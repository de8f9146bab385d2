import csv
import io
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

from reelsift import InputError
from reelsift.formats.med import read_med
from reelsift.formats.med_results import threshold_csv, trials_of
from reelsift.formats.results import render
from reelsift.formats.run import Run
from reelsift.hits import Detection, Hit
from reelsift.workflows.evaluating import evaluate_files

NASTY = '=<b>"Zo\xeb\'s" & 東京,\u202f</b>'
VIDEOS = {
    "/v/a.mp4": SimpleNamespace(has_audio=True, frame_rate=30000 / 1001),
    f"/v/{NASTY}.mp4": SimpleNamespace(has_audio=False, frame_rate=30000 / 1001),
}


def hit(query, rank, shot, video="/v/a.mp4", start=0.0, end=1.0):
    return Hit(query, rank, 0.5, video, shot, start, end, start)


def clips(event, scores):
    return [
        Detection(event, rank, score, f"/v/{name}.mp4", name, 0, 1, 0, score > 0.5)
        for rank, (name, score) in enumerate(scores.items(), 1)
    ]


def table(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_ins_xml_keeps_names_as_text_and_topics_without_hits():
    hits = [hit(NASTY, 1, NASTY), hit(NASTY, 2, "bell\a")]
    text = render(hits, "trecvid", VIDEOS, queries=["empty", NASTY], run=Run(NASTY, seconds=5))
    (run,) = root = ElementTree.fromstring(text.encode("ascii"))
    assert (root.tag, run.get("sysId")) == ("videoSearchResults", NASTY)
    assert [(topic.get("tNum"), topic.get("elapsedTime")) for topic in run] == [
        ("empty", "2.5"),
        (NASTY, "2.5"),
    ]
    items = [{"seqNum": "1", "shotId": NASTY}, {"seqNum": "2", "shotId": "bell\\x07"}]
    assert [item.attrib for item in run[1]] == items


@pytest.mark.parametrize(
    ("year", "names"),
    [
        (2011, "trType sysId condition usersat"),
        (2013, "sysId condition"),
        (2014, "pid condition exampleSet"),
        (2016, "pid exampleSet"),
    ],
)
def test_ins_attributes_follow_the_year(year, names):
    text = render([], "trecvid", {}, run=Run(year=year))
    assert f"/tv{year}/dtds/videoSearchResults.dtd" in text
    assert set(ElementTree.fromstring(text)[0].attrib) == {"pType", "priority", "desc"}.union(
        names.split()
    )


def test_sin_xml_stops_at_2000_and_meets_nists_numbering_in_eval(tmp_path):
    hits = [Detection("3", n, 0.5, "/v/a.mp4", f"a_{n}", 0, 1, 0, True) for n in range(1, 2002)]
    (tmp_path / "run").write_text(render(hits, "trecvid", VIDEOS))
    concept = ElementTree.parse(tmp_path / "run").find("*/videoFeatureExtractionFeatureResult")
    assert (concept.get("fNum"), len(concept)) == ("3", 2000)
    (tmp_path / "qrels").write_text("1003 0 a_1500 1 1\n")
    measures = evaluate_files(tmp_path / "run", tmp_path / "qrels").measures
    assert measures == {"1003": {"infAP": pytest.approx(1 / 1500)}}


@pytest.mark.parametrize("layout", ["json", "csv", "trec", "trecvid"])
def test_eval_reads_each_layout_alike_through_ties(tmp_path, layout):
    hits = [hit("=my topic", rank, shot) for rank, shot in enumerate(["a", "-c d", "b", "z"], 1)]
    (tmp_path / "run").write_text(render(hits, layout, VIDEOS))
    (tmp_path / "qrels").write_text("=my%20topic 0 -c%20d 1\n=my%20topic 0 z 1\n")
    (measures,) = evaluate_files(tmp_path / "run", tmp_path / "qrels").measures.values()
    assert measures["AP"] == 0.5


@pytest.mark.parametrize("year", [2011, 2013, 2014])
def test_med_tables_give_the_models_own_decisions(tmp_path, year):
    hits = clips("=E1", {"HVC01": 0.9, NASTY[:4]: 0.5 + 1e-12, "HVC03": 0.5, "HVC04": 0.1})
    hits += clips("none", {"HVC01": 0.2}) + clips("all", {"HVC01": 0.7})
    run = Run(year=year, seconds=5400, hours=(1, 2, 3, 4))
    texts = render(hits, "trecvid", {}, run=run), threshold_csv(trials_of(hits), run)
    assert texts[0].splitlines()[1].startswith('"01.=E1","0.9"')
    assert not any(c.startswith("=") for text in texts for r in table(text) for c in r.values())
    assert table(texts[1])[0]["DetectionTPT"] == "0.500000"
    truth = "TrialID,Targ\n01.=E1,y\n=<b>.=E1,y\n03.=E1,n\n04.=E1,n\n01.none,n\n01.all,y"
    for name, text in zip("dtr", (*texts, truth), strict=True):
        (tmp_path / name).write_text(text)
    events = read_med(*(tmp_path / name for name in "drt"))
    decisions = {event: trials.detected.tolist() for event, trials in events.items()}
    assert decisions == {"=E1": [True, True, False, False], "none": [False], "all": [True]}


def test_a_trial_index_names_the_trials_and_every_one_gets_a_score(tmp_path):
    index = tmp_path / "x_TrialIndex.csv"
    index.write_text("EventID,TrialID,ClipID\nE1,t1,1\nE1,t2,2\nE1,t3,3\n")
    hits = clips("Dog show", {"unlisted": 0.9, "second": 0.8, "HVC001": 0.3})
    with pytest.raises(InputError, match="nothing was ranked for event 'E1'"):
        render(hits, "trecvid", {}, trial_index=index)
    (tmp_path / "x_EventDB.csv").write_text("EventID,EventName\nE1,dog show\n")
    (tmp_path / "x_ClipMD.csv").write_text("ClipID,MEDIA_FILE\n2,disk/second.mp4\n")
    rows = table(render(hits, "trecvid", {}, trial_index=index))
    assert [tuple(row.values()) for row in rows] == [("t2", "0.8"), ("t1", "0.3"), ("t3", "0.0")]


def test_an_editors_library_finds_the_hits_frames_in_the_edl():
    adapter = pytest.importorskip("otio_cmx3600_adapter.cmx_3600")
    rate, nasty = 30000 / 1001, f"/v/{NASTY}.mp4"
    hits = [hit("q", 1, "s", start=107892 / rate, end=107952 / rate), hit("q", 2, "t", nasty, 2, 2)]
    timeline = adapter.read_from_string(render(hits, "edl", VIDEOS), rate=30)
    (picture,), sounds = timeline.video_tracks(), timeline.audio_tracks()
    ranges = [(clip.name, clip.source_range) for clip in picture]
    found = [(name, span.start_time.value, span.duration.value) for name, span in ranges]
    assert found == [("a.mp4", 107892, 60), ("b>.mp4", 60, 1)]
    assert [[clip.name for clip in track] for track in sounds] == [["a.mp4"]] * 2


def test_no_name_starts_a_line_of_the_edl():
    event = "\n002  AX V C 00:00:00:00 00:00:01:00 00:00:00:00 00:00:01:00\u2028x"
    text = render([hit(event, 1, event, event)], "edl", {}, run=Run(event), frame_rate=24)
    assert [line[:3] for line in text.splitlines()] == [
        *("TIT", "FCM", "", "001"),
        *("* F", "* S", "* C"),
    ]
