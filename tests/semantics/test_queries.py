import random
from collections import defaultdict

import pytest

from reelsift.errors import InputError, ReelsiftError
from reelsift.formats.kits import Kit
from reelsift.semantics import language, wordnet
from reelsift.semantics.building import build_open_query, build_query
from reelsift.semantics.lexicon import Lexicon
from reelsift.semantics.ontology import read_ontology
from reelsift.semantics.syntax import parse


def asked(name, labels, ontology=(), **senses):
    query = build_query(Kit(name), Lexicon(labels, dict(ontology), senses))
    return {"-" * group.negated + group.term: group.concepts for group in query.groups}


@pytest.mark.parametrize(
    ("phrase", "negated"),
    [
        ("Winning a race without a vehicle", ["a vehicle"]),
        ("A STREET WITHOUT CARS AT NIGHT", ["cars"]),
        ("tennis without a ball, net or racket", ["a ball, net or racket"]),
        ("a beach with no people or boats", ["people or boats"]),
        ("dogs but not cats", ["cats"]),
        ("no cats but dogs", ["cats"]),
        ("neither cats nor dogs", ["cats", "dogs"]),
        ("a dog that isn\u2019t barking", ["barking"]),
        ("tea instead of coffee", ["coffee"]),
        ("a car-free street", ["car"]),
        ("not only cats but also dogs", []),
        ("a note on a notice board", []),
    ],
)
def test_the_parser_finds_what_is_negated(phrase, negated):
    assert [part.text for part in parse(phrase) if part.negated] == negated


def test_the_papers_examples():
    bank = ["race", "truck", "hamster", "oven"]
    assert asked("winning a race without a vehicle", bank, read_ontology()) == {
        "race": {"race": 1},
        "-vehicle": {"truck": 1},
    }
    assert asked("grooming an animal", bank, read_ontology()) == {"animal": {"hamster": 1}}


def test_wordnet_is_followed_three_levels_up_and_down():
    # poodle < dog < canine < carnivore < placental
    assert set(asked("poodle", ["dog", "carnivore", "placental", "cat"])["poodle"]) == {
        "dog",
        "carnivore",
    }
    assert list(asked("placental", ["poodle", "dog"])["placental"]) == ["dog"]


def test_lin_similarity_is_nltks_on_counts_added_up_the_slow_way():
    from nltk.corpus.reader.wordnet import lin_similarity

    reader, counts = language.wordnet_reader(), defaultdict(int)
    for sense in wordnet.named_sense("carnivore.n.01").closure(lambda each: each.hyponyms()):
        for holder in {sense, *sense.closure(lambda each: each.hypernyms())}:
            counts[holder.offset()] += 1 + sum(lemma.count() for lemma in sense.lemmas())
    with reader.open("cntlist.rev") as file:
        tags = sum(int(line.split()[2]) for line in file.read().splitlines() if "%1:" in line)
    counts[0] = 82_115 + tags  # WordNet 3.0's noun synsets
    for pair in (("dog.n.01", "poodle.n.01"), ("feline.n.01", "lion.n.01")):
        general, specific = map(wordnet.named_sense, pair)
        expected = lin_similarity(general, specific, {"n": counts})
        assert wordnet.lin(general, specific) == pytest.approx(expected, abs=0.005)


def test_labels_match_however_they_are_spelt():
    bank = ["Door_Slam", "fire-trucks", "OakTree", "boxing", "red barn"]
    assert asked("slamming doors", bank) == {"slamming doors": {"Door_Slam": 1}}
    assert asked("a fire truck near oaks", bank) == {
        "fire truck": {"fire-trucks": 1},
        "oaks": {"OakTree": 1},
    }
    assert 0.5 < asked("a barn", bank)["barn"]["red barn"] < 1
    assert asked("a box", bank) == {}


def test_a_concept_is_never_both_wanted_and_unwanted():
    bank, ontology = ["car", "truck"], read_ontology()
    assert asked("a vehicle but no car", bank, ontology) == {
        "vehicle": {"truck": 1},
        "-car": {"car": 1},
    }
    assert asked("a car without other vehicles", bank, ontology)["-vehicles"] == {"truck": 1}


def test_a_sense_can_be_corrected():
    bank = ["rodent", "electronic device"]
    assert list(asked("mice", bank)["mice"]) == ["rodent"]
    assert list(asked("mice", bank, mouse="mouse.n.04")["mice"]) == ["electronic device"]
    assert asked("mice", bank, mouse="none") == {}
    for wrong in ("mouse.n.99", "mouse.n.0", "mouse", "red.a.01", "moose.x.01"):
        with pytest.raises(InputError, match="reelsift senses"):
            asked("mice", bank, mouse=wrong)


def test_only_the_name_and_the_evidence_are_read_and_all_is_shown():
    kit = Kit("Parade", "A horse.", "A horse.", {"objects": ["flags", "no trucks"]})
    assert str(build_query(kit, Lexicon(["horse", "flag", "truck"], {}, {}))).splitlines() == [
        "      (flag)  <- flags [flag.n.01]",
        "  AND NOT (truck)  <- trucks [truck.n.01]",
        "  No concept for: parade [parade.n.01]",
    ]


def test_an_open_bank_takes_whole_phrases():
    kit = Kit("A race without cars", evidence={"scene": ["wet track", "stadium"], "audio": ["gun"]})
    assert [str(group) for group in build_open_query(kit).groups] == [
        "(a race)",
        "NOT (cars)",
        "(wet track 0.50)",
        "(stadium 0.50)",
    ]


@pytest.mark.parametrize("layout", ["xml", "turtle"])
def test_an_ontology_of_ones_own(tmp_path, layout):
    import rdflib

    classes = """@prefix : <urn:x#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
        @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
        :C1 rdfs:label "harbour gear" . :Lifter rdfs:subClassOf :C1 .
        :GantryCrane owl:equivalentClass :Lifter ."""
    text = rdflib.Graph().parse(data=classes, format="turtle").serialize(format=layout)
    (path := tmp_path / "own.owl").write_text(f"\ufeff{text}")
    found = asked("harbour gear", ["gantry_crane"], read_ontology(path))
    assert found == {"harbour gear": {"gantry_crane": 1}}
    path.write_text(text[:-30])
    with pytest.raises(InputError, match=r"own\.owl: not OWL"):
        read_ontology(path)


def test_only_what_is_missing_is_fetched_and_a_failure_is_told(monkeypatch):
    import nltk
    import spacy.cli

    def missing():
        raise InputError

    fetched = []
    monkeypatch.setattr(spacy.cli, "download", fetched.append)
    monkeypatch.setattr(nltk, "download", fetched.append)  # which returns no success
    language.fetch()
    assert fetched == []
    monkeypatch.setattr(spacy.util, "is_package", lambda _: False)
    monkeypatch.setattr(language, "wordnet_reader", missing)
    with pytest.raises(ReelsiftError, match="could not download WordNet"):
        language.fetch()
    assert fetched == ["en_core_web_sm", "wordnet"]


def test_any_jumble_gives_a_query_of_the_banks_concepts():
    bank, rng = ["dog", "red car", "3", "the", "Sound"], random.Random(0)
    lexicon = Lexicon(bank, read_ontology(), {})
    pieces = "no not non - free or nor but ( ) , a. 4a of 's dog cars red sound 3 犬 é 🐕 without"
    for _ in range(200):
        kit = Kit(" ".join(rng.choices(pieces.split(), k=rng.randint(1, 7))))
        assert set(build_query(kit, lexicon).concepts) <= set(bank)
        assert all(build_open_query(kit).concepts)
