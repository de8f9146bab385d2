import numpy as np
import pytest

from reelsift import InputError
from reelsift.formats import shots as shot_tables
from reelsift.formats.nist_shots import read_collection
from reelsift.formats.shot_references import read_references
from reelsift.formats.spreadsheet import MOST_BYTES
from reelsift.workflows.given_shots import load_shots
from reelsift.workflows.sources import list_media
from tests.footage import SHARED, needs_shared, scene, write_video

SAMPLES = SHARED / "data/formats/shots"
COLLECTION = """<VideoFileList>
<VideoFile><id>7</id><filename>news.v2.mpg</filename><use>test</use></VideoFile>
<VideoFile><id>8</id><filename>absent.mpg</filename><use>test</use></VideoFile>
</VideoFileList>"""
SEGMENT = """<VideoSegment id="{}"><MediaTime><MediaTimePoint>{}</MediaTimePoint>
<MediaDuration>{}</MediaDuration></MediaTime>{}</VideoSegment>"""
SUBSHOT = SEGMENT.format("shot7_1_RKF", "T00:00:00:1F10", "PT1N10F", "")
MPEG7 = f"""<?xml version="1.0" encoding="ISO-8859-1"?>
<Mpeg7 xmlns="urn:mpeg:mpeg7:schema:2001"><Description><MultimediaContent><Video id="TV_7">
<MediaLocator><MediaUri>news.v2.mpg</MediaUri></MediaLocator><TemporalDecomposition>
{
    SEGMENT.format(
        "shot7_1",
        "T00:00:00:0F30000",
        "PT00H00M01S15000N30000F",
        f"<TemporalDecomposition>{SUBSHOT}</TemporalDecomposition>",
    )
}
{SEGMENT.format("shot7_2", "T00:00:01:5F10", "PT1N10F", "")}
{SEGMENT.format("shot7_3", "T00:00:01:18000F30000", "PT1S", "")}
</TemporalDecomposition></Video></MultimediaContent></Description></Mpeg7>"""
MASTER = """7  shot7_1  T00:00:00:0F10  T00:00:01:4F10
7  shot7_2  T00:00:01:5F10  T00:00:01:5F10
7  shot7_3  T00:00:01:15    T00:00:02:14
8  shot8_1  T00:00:00:00    T00:00:02:14
"""
MSB = "Schnitte f\xfcr Video 7\nstartframe endframe\n0 14\n15 15\n16 25\n"
EXPECTED = [(0, 1.5, "shot7_1"), (1.5, 1.6, "shot7_2"), (1.6, 2.6, "shot7_3")]


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("videos")
    for name in ("news.v2.mp4", "other.mp4"):
        write_video(folder / name, [scene(0, 64, 48)] * 26, rate=10)
    return list_media(sorted(folder.iterdir()))


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(text.encode("latin-1"))


def loaded(path, videos):
    return {
        video: [(round(start, 6), round(end, 6), name) for start, end, name in shots]
        for video, shots in load_shots(path, videos).items()
    }


@pytest.mark.parametrize("named", ["the file", "its folder", "collection.xml"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("7.mp7.xml", MPEG7),
        ("7.mp7.xml", MPEG7.replace("</Description>", "/Description>")),
        ("7.MSB", MSB),
        ("news.v2.sb", MSB.replace("\n", "\r\n\r\n")),
        ("7.csv", '"0";"14"\n;\n"15";"15"\n16;25'),
        ("tv.masterShotReferenceTable", MASTER),
        ("table.csv", "Shots\nvideo,shot,start,end\n" + MASTER.replace("  ", ",").lower()),
    ],
)
def test_every_reference_gives_the_same_shots(tmp_path, videos, named, name, text):
    write(tmp_path, {name: text, "collection.xml": COLLECTION, "README.txt": "Caf\xe9 1 2"})
    path = tmp_path / {"the file": name, "its folder": ""}.get(named, named)
    assert loaded(path, videos) == {videos[0].uri: EXPECTED}


def test_mpeg7_names_its_own_video_and_outranks_an_msb(tmp_path, videos):
    write(tmp_path, {"mp7/7.mp7.xml": MPEG7, "msb/news.v2.msb": "0 25", "msb/other.ssb": "5 9"})
    expected = {videos[0].uri: EXPECTED, videos[1].uri: [(0.5, 1, "other_1")]}
    assert loaded(tmp_path, videos) == expected


def test_frames_count_from_the_first_picture_at_the_videos_own_rate(tmp_path):
    write_video(tmp_path / "7.mp4", [scene(0, 64, 48)] * 9, rate=50)
    write(tmp_path, {"7.msb": "0 3\n4 8", "collection.xml": COLLECTION})
    (shots,) = loaded(tmp_path / "7.msb", list_media([tmp_path])).values()
    assert shots == [(0, 0.08, "shot7_1"), (0.08, 0.18, "shot7_2")]


def test_a_list_that_names_no_video_fits_only_a_lone_one(tmp_path, videos):
    write(tmp_path, {"cuts.msb": "0 25"})
    assert loaded(tmp_path / "cuts.msb", videos[1:]) == {videos[1].uri: [(0, 2.6, "cuts_1")]}
    with pytest.raises(InputError, match="names none of these videos"):
        load_shots(tmp_path / "cuts.msb", videos)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"t.txt": MASTER}, "put collection.xml with it"),
        ({"t.txt": MASTER.replace(":15 ", ":29 ")}, "line 3: the rate is not 25"),
        ({"t.txt": MASTER.replace("shot7_2", "")}, "line 2: expected `videoId"),
        ({"other.msb": "0 1x\n2 3"}, "line 1: expected a shot's first and last frame"),
        ({"other.msb": "n/a 1\n2 3"}, "the first shot's row has no first frame"),
        ({"other.msb": "0 5\n5 9"}, "other_2 overlaps other_1"),
        ({"a/other.msb": "0 5", "b/other.msb": "0 6"}, "both cut other"),
        ({"7.mp7.xml": MPEG7.replace("01:5F10", "01.5")}, "VideoSegment 2: .* is no MPEG-7 time"),
        ({"7.mp7.xml": MPEG7.replace("PT1N10F", "PT1N0F")}, "is no MPEG-7 time"),
        ({"7.mp7.xml": MPEG7[:-30]}, "not well-formed XML"),
        ({"7.xml": '<!DOCTYPE a [<!ENTITY b "c">]><VideoSegment>&b;</VideoSegment>'}, "entities"),
        ({"7.xml": MPEG7, "9.xml": MPEG7.replace("news.v2", "other")}, "both have a shot shot7_1"),
        ({"7.msb": MSB, "collection.xml": COLLECTION.replace(">8<", ">7<")}, "its own id"),
        ({"t.csv": "video,shot,start,end\nother,s,5e6,6e6"}, "check the unit"),
        ({"notes.txt": "none"}, "has no mp7, msb"),
    ],
)
def test_faults_are_named(tmp_path, videos, files, message):
    write(tmp_path, files)
    with pytest.raises(InputError, match=message):
        load_shots(tmp_path, videos)


def test_input_past_the_limits_is_refused(tmp_path, monkeypatch):
    with open(tmp_path / "huge.msb", "wb") as file:
        file.truncate(MOST_BYTES + 1)
    with pytest.raises(InputError, match="over 512 MiB"):
        read_references(tmp_path / "huge.msb")
    monkeypatch.setattr(shot_tables, "MOST_SHOTS", 2)
    write(tmp_path, {"7.msb": MSB})
    with pytest.raises(InputError, match="over 2 shots"):
        read_references(tmp_path / "7.msb")


def test_a_master_table_of_random_cuts_is_contiguous(tmp_path):
    edges = np.cumsum([0, *np.random.default_rng(0).integers(1, 900, 400)]).tolist()

    def stamp(frame):
        return f"T{frame // 90000:02d}:{frame // 1500 % 60:02d}:{frame // 25 % 60:02d}:{frame % 25}"

    rows = (f"1 s{n} {stamp(edges[n])}F25 {stamp(edges[n + 1] - 1)}F25" for n in range(400))
    write(tmp_path, {"table": "\n".join(rows)})
    starts, ends, _ = zip(*read_references(tmp_path / "table")[0].shots, strict=True)
    assert (*starts, ends[-1]) == pytest.approx(np.array(edges) / 25)
    assert ends[:-1] == pytest.approx(starts[1:])


@needs_shared
def test_the_real_samples():
    collection = read_collection(SAMPLES / "eastenders.collection.xml")
    assert list(collection) == list(map(str, range(244)))
    assert collection["0"] == ("5082189274976367100.mp4", "sample")

    (msb,) = read_references(SAMPLES / "39238.msb.csv")
    pairs = np.loadtxt(SAMPLES / "39238.msb.csv", int, delimiter=",").tolist()
    assert (msb.in_frames, len(msb.shots)) == (True, 873)
    assert msb.shots == [(a, b + 1, f"shot39238_{n}") for n, (a, b) in enumerate(pairs, 1)]

    (scenes,) = read_references(SAMPLES / "pyscenedetect-Scenes.csv")
    assert [round(25 * (shot.end - shot.start)) for shot in scenes.shots] == [50, 75, 40]
    assert (scenes.video, scenes.shots[1]) == ("pyscenedetect", (2, 5, "pyscenedetect_2"))
