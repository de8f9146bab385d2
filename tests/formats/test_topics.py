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
