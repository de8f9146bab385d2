"""WordNet: a word's senses, a sense's relatives, and how alike those are (Lin, 1998)."""

import math
from collections import Counter
from functools import cache
from typing import Any

lazy from nltk.corpus.reader import WordNetError

from reelsift.errors import InputError
from reelsift.semantics.language import wordnet_reader

Sense = Any  # one of NLTK's synsets

LEVELS = 3
LEAST_SHARE = 0.25  # A sense used less than this, against a word's commonest, is improbable.
NOUN, VERB = "n", "v"
PHYSICAL = {"animal", "artifact", "body", "food", "location", "object", "person", "plant"}
PHYSICAL |= {"substance", "Tops"}  # Tops has the likes of person and animal themselves.


@cache
def base_form(word: str, kind: str = NOUN) -> str:
    """The singular or the infinitive; a word that has none is returned as it is."""
    forms = wordnet_reader()._morphy(word, kind)
    # "Waves" and "glasses" are entries too, so the commonest form decides, and then the shortest.
    return max(forms, key=lambda form: (_uses_of_word(form, kind), -len(form)), default=word)


def senses(word: str, kind: str = NOUN) -> list[Sense]:
    """Commonest first, and proper names last. Words of a compound are joined by spaces."""
    found = [lemma.synset() for lemma in wordnet_reader().lemmas(word.replace(" ", "_"), kind)]
    return sorted(found, key=lambda sense: bool(sense.instance_hypernyms()))


def all_senses(word: str) -> list[Sense]:
    forms = [(form, kind) for kind in (NOUN, VERB) for form in (base_form(word, kind), word)]
    return list(dict.fromkeys(sense for form in forms for sense in senses(*form)))


def probable_senses(word: str, kind: str = NOUN) -> list[Sense]:
    uses = {sense: 1 + _uses(word, sense) for sense in senses(word, kind)}
    return [sense for sense in uses if uses[sense] >= LEAST_SHARE * max(uses.values())]


def named_sense(name: str) -> Sense:
    """From a name such as bank.n.01."""
    try:
        if name.split(".")[-2] in (NOUN, VERB) and int(name.split(".")[-1]) > 0:
            return wordnet_reader().synset(name)
    except WordNetError, ValueError, LookupError:
        pass
    raise InputError(f"WordNet has no noun or verb {name!r}; `reelsift senses WORD` lists them")


def is_physical(sense: Sense) -> bool:
    return sense.pos() == NOUN and sense.lexname().partition(".")[2] in PHYSICAL


def hypernyms(sense: Sense, levels: int = LEVELS) -> set[Sense]:
    return _reach(sense, "hypernyms", levels)


def hyponyms(sense: Sense, levels: int = LEVELS) -> set[Sense]:
    return _reach(sense, "hyponyms", levels)


def lin(general: Sense, specific: Sense | None) -> float:
    """The similarity of a sense and one below it, which share all that the general one says.

    None stands for a kind of `general` that WordNet lacks, and so for one never seen in use.
    """
    total = _tagged()[2][general.pos()]
    shared, own = (math.log(total / _frequency(sense)) for sense in (general, specific))
    return 2 * shared / (shared + own) if own else 1.0


def _reach(sense: Sense, relation: str, levels: float) -> set[Sense]:
    found, edge = set[Sense](), {sense}
    while edge and levels > 0:
        edge = {other for each in edge for other in getattr(each, relation)()} - found
        found, levels = found | edge, levels - 1
    return found - {sense}


@cache
def _frequency(sense: Sense | None) -> int:
    """Uses of a sense and of all below it in the SemCor corpus, with one added for each."""
    if sense is None:
        return 1
    below = {sense} | _reach(sense, "hyponyms", math.inf)
    return sum(1 + _tagged()[1][each.pos(), each.offset()] for each in below)


def _uses(word: str, sense: Sense) -> int:
    return _tagged()[0][word.replace(" ", "_"), sense.pos(), sense.offset()]


def _uses_of_word(word: str, kind: str) -> int:
    return sum(_uses(word, sense) for sense in senses(word, kind))


@cache
def _tagged() -> tuple[Counter[tuple[str, str, int]], Counter[tuple[str, int]], Counter[str]]:
    """WordNet's own counts by word and sense, by sense, and smoothed by part of speech.

    NLTK's files of information content go by offsets that differ between builds of WordNet 3.0.
    """
    by_word, by_sense, by_kind = Counter[Any](), Counter[Any](), Counter[str]()
    with wordnet_reader().open("index.sense") as file:
        lines = file.read().splitlines()
    for key, offset, _, count in map(str.split, lines):
        word, _, place = key.partition("%")
        if kind := {"1": NOUN, "2": VERB}.get(place[0]):
            by_sense[kind, int(offset)] += int(count)
            if count != "0":
                by_word[word, kind, int(offset)] += int(count)
    for (kind, _), uses in by_sense.items():
        by_kind[kind] += 1 + uses
    return by_word, by_sense, by_kind
