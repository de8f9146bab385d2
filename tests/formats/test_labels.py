import pytest

from reelsift import InputError
from reelsift.formats.labels import read_labels


def table(folder, text):
    (folder / "labels.csv").write_text(text, encoding="utf-8", newline="")
    return folder / "labels.csv"


@pytest.mark.parametrize(
    "text",
    [
        "clip,event\nv/a.mp4,Dog show\nv/a.mp4,kiss\nb.mp4,Dog show\nc.mp4,\n",
        "\ufeffLabel;File name;Note\r\nDog show;v\\a.mp4;x\r\nkiss;v/a.mp4;\r\n"
        ";;\r\n dog  SHOW ;./b.mp4;\r\nBackground;c.mp4;\r\n",
        'My clips\n\nvideo\tclass\n"v/a.mp4"\tDog show\nv/a.mp4\tkiss\nb.mp4\tdog show\nc.mp4',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text):
    expected = {"v/a.mp4": {"Dog show", "kiss"}, "b.mp4": {"Dog show"}, "c.mp4": set()}
    files = {str(tmp_path / name): labels for name, labels in expected.items()}
    assert read_labels(table(tmp_path, text)) == (files, False)


def test_uris_and_absolute_paths_stay_as_they_are(tmp_path):
    path = table(tmp_path, "clip,event\ns3://bucket//a b.mp4,x\n/videos/b.mp4,x\n")
    assert list(read_labels(path).files) == ["s3://bucket//a b.mp4", "/videos/b.mp4"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("clip,event\n,kiss\n", "line 2: the row has no clip"),
        ("clip,event\na.mp4,\n", "no example has a label"),
        ("clip,event\nme, you.mp4,kiss\n", "line 2: the row has more cells"),
        ('clip,event\na.mp4,"kiss\nb.mp4,kiss\n', "quote that is never closed"),
        ("a.mp4,kiss\n", "no header row has the columns clip, event"),
    ],
)
def test_a_bad_table_is_refused_with_its_fault(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_labels(table(tmp_path, text))


def test_a_folder_gives_each_subfolders_media_at_any_depth(tmp_path):
    kept = {"dog/a.jpg": {"dog"}, "dog/more/b.ogg": {"dog"}, "Background/c.jpg": set()}
    for name in (*kept, "dog/notes.txt", "dog/.d.jpg", "dog/.old/e.jpg", ".git/f.jpg", "g.jpg"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "dog/more/circle").symlink_to(tmp_path / "dog")
    files = {str(tmp_path / name): labels for name, labels in kept.items()}
    assert read_labels(tmp_path, lambda name: not name.endswith(".txt")) == (files, True)

    (tmp_path / "cat").mkdir()
    with pytest.raises(InputError, match="cat has no images, videos or sounds"):
        read_labels(tmp_path)


def test_med_judgements_find_their_videos_and_leave_out_near_misses(tmp_path):
    (tmp_path / "video").mkdir()
    for name in ("HVC01.mp4", "HVC01.xml", "second.avi", "hvc03.mp4", "HVC04.mp4"):
        (tmp_path / "video" / name).touch()
    (tmp_path / "x_ClipMD.csv").write_text('"MEDIA_FILE","ClipID"\n"disk\\second.avi","02"\n')
    text = (
        '"ClipID","EventID","INSTANCE_TYPE","SYNOPSIS"\n"01","E1","positive","two\nlines"\n'
        '"02","E2","Positive",""\n"03","NULL","",""\n"04","E1","near_miss",""\n'
    )
    expected = {"HVC01.mp4": {"E1"}, "second.avi": {"E2"}, "hvc03.mp4": set()}
    files = {str(tmp_path / "video" / name): labels for name, labels in expected.items()}
    assert read_labels(table(tmp_path, text)) == (files, False)

    with pytest.raises(InputError, match="line 4: INSTANCE_TYPE 'maybe'"):
        read_labels(table(tmp_path, text.replace("Positive", "maybe")))
    with pytest.raises(InputError, match="the video of clip 05 is not below"):
        read_labels(table(tmp_path, text.replace("03", "05")))
