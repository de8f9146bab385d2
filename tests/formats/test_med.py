import pytest

from reelsift import InputError
from reelsift.evaluation.detection import measure_trials
from reelsift.formats.med import read_med
from tests.footage import SHARED, needs_shared

SAMPLES = SHARED / "data/formats/med"
# Our measure: its column in NIST's table, and the factor by which that shows it.
MED_2011 = {"pFA": (9, 1), "pMiss": (10, 1), "NDC": (11, 1), "minNDC": (15, 1)}
MED_2013 = {"R0": (11, 100), "maxR0": (15, 100), "AP": (18, 100)}
TABLES = {
    "detections": "TrialID,Score\n1.E1,0.9\n2.E1,0.5\n1.E2,0.1\n",
    "reference": "Targ,TrialID\ny,1.E1\nn,2.E1\nn,1.E2\n",
    "thresholds": "EventID;DetectionThreshold\nE1;0,5\nE2;0\n",
}


@needs_shared
@pytest.mark.parametrize(
    ("detections", "thresholds", "result", "columns"),
    [
        ("sys", "sys", "test2m", MED_2011),
        ("sys", "med13.sys", "test2m13", MED_2013),
        ("med14.sys", "med14.sys", "test2m14", MED_2013),
    ],
)
def test_measures_equal_nists(detections, thresholds, result, columns):
    names = (f"{detections}.detect", "ref", f"{thresholds}.thresh", "sys.index")
    events = read_med(*(SAMPLES / f"MTest.derivSys.{name}.csv" for name in names))
    lines = (SAMPLES / f"res-{result}.tables.txt").read_text().replace(" ", "").splitlines()
    assert len(events) == 4
    for event, trials in events.items():
        cells = next(line for line in lines if line.startswith(f"|{event}|")).split("|")
        for name, (at, factor) in columns.items():
            decimals = len(cells[at].partition(".")[2])
            assert f"{factor * measure_trials(trials)[name]:.{decimals}f}" == cells[at]


def read(folder, **changes):
    for name, text in (TABLES | changes).items():
        (folder / name).write_text(text)
    return read_med(*(folder / name for name in TABLES))


def test_trial_names_give_events_and_a_score_must_exceed_the_threshold(tmp_path):
    decisions = {event: trials.detected.tolist() for event, trials in read(tmp_path).items()}
    assert decisions == {"E1": [True, False], "E2": [True]}


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("detections", "2.E1,0.5\n", "", "trial 2.E1 is missing"),
        ("detections", "2.E1", "1.E1", "line 3: TrialID 1.E1 is listed twice"),
        ("detections", "0.9", "nan", "line 2: Score 'nan' is no number"),
        ("detections", "Score", "Mark", "needs a column Score or Rank"),
        ("detections", "Score", "Rank", "a Rank a RankThreshold"),
        ("reference", "y,", "maybe,", "'maybe' is neither y nor n"),
        ("thresholds", "E2", "E3", "event E2 has no threshold"),
    ],
)
def test_a_bad_table_is_refused_with_its_fault(tmp_path, name, old, new, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, **{name: TABLES[name].replace(old, new)})
