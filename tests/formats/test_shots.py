import pytest

from reelsift import InputError
from reelsift.formats.shots import Shot, match_videos, read_shot_table, short_names

HEADER = "video,shot_id,start_s,end_s\n"


def read(tmp_path, text):
    (tmp_path / "shots.csv").write_bytes(text.encode())
    return read_shot_table(tmp_path / "shots.csv")


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "a.mp4,s1,0,1.5\na.mp4,s2,1.5,62\n",
        "\ufeffVideo;Shot ID;START_S;End_s\r\na.mp4;s1;0;1,5\r\n;;;\r\na.mp4;s2;1,5;62\r\n",
        "Shots of 2027\n\nend\tstart\tnote\tshot\tfile\n"
        "1:02\t0:00:01.5\t\ts2\ta.mp4\n1.5\t0\tx\ts1\ta.mp4",
        HEADER + ' "a.mp4" , s1 , 0 , 1.54\ra.mp4,s2,1.5,62,,\r',
    ],
)
def test_tables_as_people_save_them(tmp_path, text):
    assert read(tmp_path, text) == {"a.mp4": [Shot(0, 1.5, "s1"), Shot(1.5, 62, "s2")]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("video,start_s,end_s\n", "no header row"),
        (HEADER, "no shots"),
        (HEADER + "a,s,soon,2", "line 2: start_s 'soon' is no time"),
        (HEADER + "a,s,nan,2", "is no time"),
        (HEADER + 'a,s,0,"1,234"', "decimals or thousands"),
        (HEADER + "a,s,2,1", "must end after"),
        (HEADER + "a,s,0,1\nb,s,0,1", "line 3: shot_id s is already used"),
        (HEADER + "a,s,0,5\na,t,2,6", "t overlaps s"),
    ],
)
def test_faults_are_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_videos_are_matched_by_the_end_of_their_paths():
    paths = ["/x/one/a.mp4", "/x/two/a.mp4", "/x/Bb.MOV", "/x/c.mp4"]
    found = match_videos(["two\\a.mp4", "bb.mov", "c", "b.mov"], paths)
    assert found == {paths[1]: "two\\a.mp4", paths[2]: "bb.mov", paths[3]: "c"}
    with pytest.raises(InputError, match="put its folder in front"):
        match_videos(["a.mp4"], paths)


def test_short_names_are_distinct():
    paths = ["/x/one/a.mp4", "/x/two/a.mp4", "/x/b.mp4", "/x/c.mp4", "/x/c.avi"]
    assert list(short_names(paths).values()) == ["one/a.mp4", "two/a.mp4", "b", "c.mp4", "c.avi"]
