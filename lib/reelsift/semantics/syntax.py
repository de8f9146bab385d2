"""Syntactical analysis: which parts of a phrase are wanted, and which are negated."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

from reelsift.semantics.language import parser

Token = Any

NEGATING = {"no", "not", "n't", "never", "neither", "nor", "non", "sans", "minus"}
NEGATING |= {"without", "except", "excluding", "lacking"}
NEGATING_PAIRS = {("instead", "of"), ("rather", "than"), ("other", "than"), ("free", "of")}
NOUNS = ("NOUN", "PROPN")
JOINING = {"a", "an", "the", "of", "-", "'s"}  # These do not part the words of a compound.
LOOSE = {"and", "or", "but", "with", "by", ",", ";", "(", "-"}  # at the edge of a part


class Word(NamedTuple):
    text: str
    is_verb: bool
    is_modifier: bool  # an adjective, which is a term only if a concept has just that name


class Part(NamedTuple):
    text: str
    negated: bool
    runs: list[list[Word]]  # of neighbouring content words


def parse(phrase: str) -> list[Part]:
    """The phrase "a race without a vehicle" has the parts "a race" and, negated, "a vehicle"."""
    # In title case or capitals, the parser takes every word for a name.
    tokens = parser()(" ".join(phrase.lower().replace("_", " ").replace("\u2019", "'").split()))
    cues, negated = set[int](), set[int]()
    for cue, scope in _negations(tokens):
        cues.update(cue)
        # "Nor" goes on with a negation; any other word inside one undoes it.
        negated = negated | set(scope) if tokens[cue[0]].text == "nor" else negated ^ set(scope)
    stretches = groupby(tokens, lambda token: None if token.i in cues else token.i in negated)
    parts = [_part(list(own), sign) for sign, own in stretches if sign is not None]
    return [part for part in parts if part.runs]


def _negations(tokens: Any) -> Iterator[tuple[range, range]]:
    """Where each negating word or pair is, and where the words are that it negates."""
    texts = [*(token.text for token in tokens), "", ""]
    for at, token in enumerate(tokens):
        pair = texts[at], texts[at + 1]
        if pair == ("-", "free") and at:
            yield range(at, at + 2), range(at - 1, at)
        elif pair == ("non", "-"):
            yield range(at, at + 2), range(at + 2, at + 3)
        elif pair in NEGATING_PAIRS or pair == ("except", "for"):
            yield range(at, at + 2), _scope(tokens[at + 1])
        elif token.text in NEGATING and pair != ("not", "only"):
            yield range(at, at + 1), _scope(token)


def _scope(cue: Token) -> range:
    """What follows the cue in the phrase that it governs or modifies, up to a new circumstance.

    "Without cars at night" is about the night, wherever the parser attaches that.
    """
    governor = cue if cue.n_rights else cue.head
    last, has_noun = max(governor.right_edge.i, cue.i + 1), False
    for token in cue.doc[cue.i + 1 :]:
        if token.text in ("or", "nor") and token.i + 1 < len(cue.doc):
            last = max(last, token.i + 1, *(each.i for each in _conjunct(token.nbor())))
        is_circumstance = token.pos_ in ("ADP", "SCONJ") and token.text not in ("of", "as", "like")
        is_beyond = has_noun and (token.i > last or is_circumstance)
        if is_beyond or token.text in ("but", ";"):
            return range(cue.i + 1, token.i)
        has_noun |= token.pos_ in NOUNS
    return range(cue.i + 1, len(cue.doc))


def _conjunct(token: Token) -> Iterator[Token]:
    while token.dep_ in ("det", "amod", "compound") and token.head.i > token.i:
        token = token.head
    return token.subtree


def _part(tokens: list[Token], negated: bool) -> Part:
    kept = [token for token in tokens if token.text not in JOINING]
    runs = [
        [_word(token) for token in run]
        for is_content, run in groupby(kept, _is_content)
        if is_content
    ]
    firm = [token.i for token in tokens if token.text not in LOOSE]
    return Part(tokens[0].doc[firm[0] : firm[-1] + 1].text if firm else "", negated, runs)


def _is_content(token: Token) -> bool:
    is_function = token.pos_ == "ADP" or (token.is_stop and token.pos_ not in NOUNS)
    return any(map(str.isalpha, token.text)) and not is_function


def _word(token: Token) -> Word:
    is_modifier = token.dep_ == "amod" and token.pos_ not in NOUNS and token.tag_ != "VBG"
    return Word(token.text, token.pos_ == "VERB", is_modifier)
