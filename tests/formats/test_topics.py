import pytest

from reelsift import InputError
from reelsift.formats.topics import read_topics


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).touch()


def test_masks_find_their_images(tmp_path):
    touch(tmp_path, "a/1.src.JPG", "a/1.MASK.png", "a/2.png", "a/notes.txt", "a/._1.png")
    touch(tmp_path, "b/x.jpg", "b/x_mask.png", ".git/1.png")
    found = {
        topic: [(each.image.name, each.mask and each.mask.name) for each in examples]
        for topic, examples in read_topics(tmp_path).items()
    }
    assert found == {
        "a": [("1.src.JPG", "1.MASK.png"), ("2.png", None)],
        "b": [("x.jpg", "x_mask.png")],
    }
    assert list(read_topics(tmp_path / "b")) == ["b"]


def test_a_mask_without_its_image_is_not_ignored(tmp_path):
    touch(tmp_path, "a/1.src.jpg", "a/01.mask.png")
    with pytest.raises(InputError, match="this mask has no image"):
        read_topics(tmp_path)


XML = """<?xml version="1.0" encoding="ISO-8859-1"?>
<!DOCTYPE videoInstanceTopics SYSTEM "absent.dtd">
<videoInstanceTopics>
<videoInstanceTopic num="9069" text="a caf\xe9's sign" type="OBJECT">
  <imageExample src="9069.1.src.bmp"/><imageExample SRC="images\\9069.2.src.bmp"/>
</videoInstanceTopic>
<videoInstanceTopic num="9070"><imageExample src="9070.1.src.bmp"/></videoInstanceTopic>
</videoInstanceTopics>"""


def names(topics):
    return {
        topic: [(each.image.name, each.mask and each.mask.name) for each in examples]
        for topic, examples in topics.items()
    }


def test_xml_finds_images_and_masks_that_were_moved_or_converted(tmp_path):
    touch(tmp_path, "9069.1.src.bmp", "9069.1.src.png", "9069.1.mask.bmp", "9070.1.src.bmp")
    touch(tmp_path, "images/9069.2.SRC.png", "masks/9069.2.mask.png")
    (tmp_path / "ins.auto.topics.xml").write_text(XML, "latin-1")
    expected = {
        "9069": [("9069.1.src.bmp", "9069.1.mask.bmp"), ("9069.2.SRC.png", "9069.2.mask.png")],
        "9070": [("9070.1.src.bmp", None)],
    }
    assert names(read_topics(tmp_path / "ins.auto.topics.xml")) == expected
    assert names(read_topics(tmp_path)) == expected


def test_nists_images_in_one_folder_are_not_one_topic(tmp_path):
    touch(tmp_path, "9069.1.src.bmp", "9069.2.src.bmp", "9070.1.src.bmp")
    assert {topic: len(own) for topic, own in read_topics(tmp_path).items()} == {
        "9069": 2,
        "9070": 1,
    }


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("9070.1", "9071.1", "'9071.1.src.bmp' of topic 9070 is missing"),
        ('"9070"', '"9069"', "a num of its own"),
        ('<imageExample src="9070.1.src.bmp"/>', "", "topic 9070 has no imageExample"),
        ("videoInstanceTopic", "topic", "no videoInstanceTopic"),
        ("</videoInstanceTopics>", "", "not well-formed XML"),
    ],
)
def test_a_bad_xml_is_refused_with_its_fault(tmp_path, old, new, message):
    touch(tmp_path, "9069.1.src.bmp", "9069.2.src.bmp", "9070.1.src.bmp")
    (tmp_path / "t.xml").write_text(XML.replace(old, new), "latin-1")
    with pytest.raises(InputError, match=message):
        read_topics(tmp_path / "t.xml")
