import pytest

from reelsift import InputError
from reelsift.formats.kits import Kit
from reelsift.formats.requests import kit_request, parse_request


@pytest.mark.parametrize(
    ("text", "wanted", "unwanted"),
    [
        ("winning a race without a vehicle", "winning a race", ["a vehicle"]),
        ("A beach with NO people, dogs or boats", "A beach", ["people", "dogs", "boats"]),
        ("a dog but not a cat", "a dog", ["a cat"]),
        ("a man who is not smiling", "a man", ["smiling"]),
        ("a street without cars, at night", "a street at night", ["cars"]),
        ("a street without cars and without people", "a street", ["cars", "people"]),
        ('a sign saying "no entry"', 'a sign saying "no entry"', []),
        ("a no-parking zone, a knot, a piano", "a no-parking zone, a knot, a piano", []),
    ],
)
def test_what_is_wanted_and_what_is_not(text, wanted, unwanted):
    assert parse_request(text) == ([wanted], unwanted)


def test_something_must_be_wanted():
    with pytest.raises(InputError, match="names nothing to look for"):
        parse_request("without cars")


def test_a_kit_rules_out_by_its_name_and_definition_but_not_its_explication():
    kit = Kit("A race without a vehicle", "People run, with no horses.", "A lap is not a race.")
    assert kit_request(kit) == (["A race", "People run"], ["a vehicle", "horses"])
