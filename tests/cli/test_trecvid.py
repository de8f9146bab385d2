"""From NIST's files to a run that NIST would take, through the commands."""

import shutil
from xml.etree import ElementTree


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
