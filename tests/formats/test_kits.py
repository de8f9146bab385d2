import pytest

from reelsift.errors import InputError
from reelsift.formats.kits import Kit, read_kits

KIT = """Event name: Flying a kite

Definition: A person keeps a kite
in the air.

Explication: It takes wind and some
people

A balloon does not count.

Evidential description:
  scene: outdoors, open
    field; beach, etc.
  objects/people: kite (diamond, box, etc.), string
  activities: running
  audio: wind.
"""
READ = Kit(
    "Flying a kite",
    "A person keeps a kite in the air.",
    "It takes wind and some people A balloon does not count.",
    {
        "scene": ["outdoors", "open field", "beach"],
        "objects": ["kite (diamond, box)", "string"],
        "activities": ["running"],
        "audio": ["wind"],
    },
)


@pytest.mark.parametrize(
    "text",
    [
        KIT,
        "\ufeff" + KIT.replace("\n", " \r\n"),
        "Kits for 2013\n\n" + KIT.replace("Event name:", "QUERY TITLE :"),
        KIT.replace("objects/people:", "Objects and people:\n\t-").replace(
            ", string", "\n- string"
        ),
        KIT.replace("Definition: ", "## Definition\n").replace("scene:", "- **Scene:**"),
    ],
)
def test_a_kit_reads_alike_however_it_was_typed(tmp_path, text):
    (tmp_path / "E1.TXT").write_bytes(text.encode())
    (tmp_path / "notes.pdf").write_bytes(b"\xff")
    assert read_kits(tmp_path) == read_kits(tmp_path / "E1.TXT") == {"E1": READ}


@pytest.mark.parametrize("text", ["Event name: Flying a kite", "Flying a kite\n"])
def test_a_name_is_enough(tmp_path, text):
    (tmp_path / "kite.txt").write_text(text)
    assert read_kits(tmp_path) == {"kite": Kit("Flying a kite")}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no name"),
        ("Definition: A kite flies.", "has no name"),
        (KIT + KIT, "two events"),
        (KIT.replace("etc.)", ""), "close the bracket in 'kite"),
        ("kite " * 30_000, "over 20,000 characters"),
    ],
    ids=range(5),
)
def test_a_faulty_kit_is_named_with_its_fault(tmp_path, text, message):
    (tmp_path / "kite.txt").write_text(text)
    with pytest.raises(InputError, match=f"kite.txt.*{message}"):
        read_kits(tmp_path)


def test_a_folder_needs_a_kit(tmp_path):
    with pytest.raises(InputError, match="no event kits"):
        read_kits(tmp_path)
