"""From NIST's files to a run that NIST would take, through the commands."""

import csv
import json
import shutil
from xml.etree import ElementTree

from tests.events import sound, write_clip


def test_an_instance_search_run(archive, cli, tmp_path):
    listed = ""
    for number, name in enumerate("abc", 1):
        listed += f"<VideoFile><id>{number}</id><filename>{name}.mp4</filename></VideoFile>"
        (tmp_path / f"{number}.msb").write_text("title\nfirst last\n0 9\n10 19\n20 29\n30 39\n")
    (tmp_path / "collection.xml").write_text(f"<VideoFileList>{listed}</VideoFileList>")
    shutil.copy(archive.image, tmp_path / "9001.1.src.png")
    shutil.copy(archive.mask, tmp_path / "9001.1.mask.png")
    (tmp_path / "topics.xml").write_text(
        '<topics><videoInstanceTopic num="9001"><imageExample src="9001.1.src.png"/>'
        "</videoInstanceTopic></topics>"
    )
    (tmp_path / "qrels").write_text("9001 0 shot1_2 1\n9001 0 shot3_4 1\n9001 0 shot2_1 0\n")
    store = ("--store", tmp_path / "store")
    cli("ingest", archive.videos, *store, "--preset", "tno-ins", "--shots", tmp_path)

    search = ("search", *store, "--topics", tmp_path / "topics.xml", "--format")
    run = cli(*search, "trecvid", "--run-name", "ours", "--year", 2016).stdout
    assert ElementTree.fromstring(run)[0].get("pid") == "ours"
    assert cli("eval", "/dev/stdin", tmp_path / "qrels", input=run).stdout.endswith("MAP 1.0000\n")

    edl = cli(*search, "edl", "--top", 2, "--frame-rate", 10).stdout.splitlines()
    cuts = {tuple(line.split()[4:6]) for line in edl if line[:3].isdigit()}
    assert cuts == {("00:00:01:00", "00:00:02:00"), ("00:00:03:00", "00:00:04:00")}


def test_an_event_detection_run(cli, tmp_path):
    """Odd clips whistle. The first twelve are examples, and the others are trials."""
    tables = {
        "JudgementMD": [("ClipID", "EventID", "INSTANCE_TYPE")],
        "TrialIndex": [("TrialID", "ClipID", "EventID")],
        "Ref": [("TrialID", "Targ")],
    }
    for number in range(16):
        clip, whistles = f"{number:06d}", number % 2
        write_clip(tmp_path / f"video/HVC{clip}.mkv", (), sound(number, 2500 if whistles else 300))
        if number < 12:
            tables["JudgementMD"].append((clip, "E001" if whistles else "NULL", "positive"))
        else:
            tables["TrialIndex"].append((f"{clip}.E001", clip, "E001"))
            tables["Ref"].append((f"{clip}.E001", "ny"[whistles]))
    for name, rows in tables.items():
        with open(tmp_path / f"x_{name}.csv", "w", newline="") as file:
            csv.writer(file, quoting=csv.QUOTE_ALL).writerows(rows)

    def run(line, **options):
        return cli(*line.split(), cwd=tmp_path, **options)

    run("train --store store --labels x_JudgementMD.csv --model med")
    run("ingest video --store store --preset events")
    detect = "detect --store store --model med --trial-index x_TrialIndex.csv --thresholds t.csv"
    assert "go with --format trecvid" in run(detect, status=2).stderr
    detections = run(f"{detect} --format trecvid --hours 1 2 3 4").stdout
    assert len(detections.splitlines()) == 5
    assert (tmp_path / "t.csv").read_text().endswith('"1.0","2.0","3.0","4.0"\n')
    scores = run("eval /dev/stdin x_Ref.csv --thresholds t.csv --format json", input=detections)
    event = json.loads(scores.stdout.splitlines()[0])
    assert (event["event"], event["AP"], event["pFA"]) == ("E001", 1, 0)
