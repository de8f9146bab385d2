import json
import os

import pytest
from click.testing import CliRunner

from reelsift import InputError
from reelsift.cli.commands.eval import eval_command
from reelsift.cli.output import write_records
from tests.footage import SHARED, needs_shared

SAMPLES = SHARED / "data/formats"


def run(*arguments):
    result = CliRunner().invoke(eval_command, list(map(str, arguments)), catch_exceptions=False)
    return result.stdout.splitlines()


def records(*arguments):
    return list(map(json.loads, run(*arguments, "--format", "json")))


@needs_shared
def test_trec_files_end_with_trec_evals_map():
    files = (SAMPLES / "trec_eval" / name for name in ("results.test", "qrels.test"))
    assert run(*files)[-1] == "MAP 0.1785"


@needs_shared
def test_sampled_judgements_give_sample_evals_inferred_ap():
    folder = SAMPLES / "sample_eval"
    lines = map(str.split, (folder / "expected.max1000.txt").read_text().splitlines())
    found = records(folder / "run.tv21.3topics", folder / "avs.qrels.tv21.3topics")
    expected = {line[1]: line[2] for line in lines if line[:1] == ["infAP"]}
    assert {row["topic"]: f"{row['infAP']:.4f}" for row in found} == expected


@needs_shared
def test_med_tables_take_thresholds_and_a_trial_index():
    detections, reference, thresholds, index = (
        SAMPLES / f"med/MTest.derivSys.{name}.csv"
        for name in ("sys.detect", "ref", "sys.thresh", "sys.index")
    )
    blue = records(detections, reference, "--thresholds", thresholds, "--trial-index", index)[0]
    assert (blue["event"], round(blue["NDC"], 4)) == ("Blue", 10.8187)


@pytest.mark.parametrize("layout", ["json", "csv"])
def test_hits_are_scored_on_the_labelled_clips_by_their_best_shot(layout, tmp_path, capsys):
    labels = tmp_path / "labels.csv"
    labels.write_text("clip,event\na,-Dog\nb,\nc,-Dog\nunranked,-Dog\nd,cat\n")
    shots = [("unlisted", 0.95), ("a", 0.9), ("b", 0.8), ("c", 0.4), ("a", 0.2), ("d", 0.1)]
    hits = [
        {"query": "-dog", "score": score, "video": str(tmp_path / clip), "detected": score > 0.5}
        for clip, score in shots
    ]
    write_records(hits, list(hits[0]), layout)
    (tmp_path / "hits").write_text(capsys.readouterr().out)
    dog, _ = records(tmp_path / "hits", labels)
    expected = ("-Dog", (1 + 2 / 3 + 3 / 5) / 3, 2 / 3, 1 / 2)
    assert (dog["event"], dog["AP"], dog["pMiss"], dog["pFA"]) == pytest.approx(expected)
    cat = records(tmp_path / "hits", labels, "--complete")[1]
    assert (cat["event"], cat["AP"], cat["pMiss"]) == ("cat", 1 / 5, 1)

    labels.write_text("clip,event\nelsewhere/a,-dog\n")
    with pytest.raises(InputError, match="no hit is on a labelled clip"):
        run(tmp_path / "hits", labels)


def test_a_run_may_come_through_a_pipe(tmp_path):
    (tmp_path / "qrels").write_text("t 0 b 1\n")
    reading, writing = os.pipe()
    os.write(writing, b"t Q0 a 1 2 tag\nt Q0 b 2 1 tag\n")
    os.close(writing)
    with open(reading):
        assert run(f"/dev/fd/{reading}", tmp_path / "qrels")[-1] == "MAP 0.5000"
