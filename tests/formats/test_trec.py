import pytest

from reelsift import InputError
from reelsift.evaluation.ranking import means, measure
from reelsift.formats.trec import read_qrels, read_run, run_lines
from tests.footage import SHARED, needs_shared

SAMPLES = SHARED / "data/formats/trec_eval"


@needs_shared
@pytest.mark.parametrize("qrels", ["qrels.test", "qrels.test.with-comments"])
def test_measures_equal_trec_evals(qrels):
    measures = measure(read_run(SAMPLES / "results.test"), read_qrels(SAMPLES / qrels))
    measures["all"] = means(measures)
    lines = (line.split() for line in (SAMPLES / "out.test.aq").read_text().splitlines())
    expected = {(name, topic): value for name, topic, value in lines}
    for topic, values in measures.items():
        for name, value in values.items():
            assert f"{value:.4f}" == expected[name.replace("AP", "map").replace("@", "_"), topic]


def test_a_written_run_keeps_its_order_through_ties(tmp_path):
    hits = [("my topic", name, rank, 0.5) for rank, name in enumerate(["a", "c d", "b"], 1)]
    (tmp_path / "run").write_text("\n".join(run_lines(hits, "tag")))
    assert read_run(tmp_path / "run") == {"my%20topic": ["a", "c%20d", "b"]}


def test_swapped_files_are_noticed(tmp_path):
    (tmp_path / "run").write_text("t Q0 a 1 0.5 tag\n")
    with pytest.raises(InputError, match="line 1: expected"):
        read_qrels(tmp_path / "run")
