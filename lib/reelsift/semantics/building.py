"""Query building (TNO 2013, 2.5). Of a kit, only the name and the evidence are read."""

from collections.abc import Iterator

from msgspec.structs import replace

from reelsift.formats.kits import Kit
from reelsift.semantics.lexicon import Key, Lexicon, key_of, words_of
from reelsift.semantics.query import Group, Query
from reelsift.semantics.syntax import Word, parse

LONGEST_TERM = 4  # words
VISIBLE = ("scene", "objects")


def build_query(kit: Kit, lexicon: Lexicon) -> Query:
    """A group for each term of the kit, of the bank's concepts that it expands to."""
    groups: dict[tuple[Key, bool], Group] = {}
    for kind, phrases in {"name": [kit.name], **kit.evidence}.items():
        for part in (part for phrase in phrases for part in parse(phrase)):
            for run in part.runs:
                for group in _groups(run, lexicon, part.negated, kind in VISIBLE):
                    key = key_of(group.term.split()), group.negated
                    if key not in groups or not groups[key].concepts:
                        groups[key] = group
    settled = [_settled(group, list(groups.values())) for group in groups.values()]
    return Query(
        tuple(group for group in settled if group.concepts),
        tuple(group for group in settled if not group.concepts),
    )


def build_open_query(kit: Kit) -> Query:
    """For a bank that can score any phrase in a picture, and so needs no expansion.

    The phrases of a list share the weight that the name has alone. A negation has its own.
    """
    lists = [[kit.name], *(own for kind, own in kit.evidence.items() if kind != "audio")]
    groups: dict[tuple[str, bool], Group] = {}
    for phrases in lists:
        parts = [part for phrase in phrases for part in parse(phrase)]
        for text, negated, _ in parts:
            weight = 1 if negated else 1 / sum(not part.negated for part in parts)
            groups.setdefault((text, negated), Group(text, negated, {text: weight}))
    return Query(tuple(groups.values()))


def _groups(run: list[Word], lexicon: Lexicon, negated: bool, is_visible: bool) -> Iterator[Group]:
    """The longest terms that lead to a concept, from the left; any other word is a term alone."""
    at = 0
    while at < len(run):
        for length in range(min(LONGEST_TERM, len(run) - at), 0, -1):
            first, *_ = term = run[at : at + length]
            words = [each for word in term for each in words_of(word.text)]
            if lexicon.ignores(words) or (
                length == 1 and first.is_modifier and not lexicon.knows(words)
            ):
                break
            sense = lexicon.sense(words, first.is_verb, is_visible)
            concepts = lexicon.expand(words, sense)
            # A negated compound is never taken apart: "without a hot dog" allows dogs.
            if concepts or length == 1 or (negated and sense):
                yield Group(" ".join(words), negated, concepts, sense and sense.name())
                break
        at += length


def _settled(group: Group, groups: list[Group]) -> Group:
    """A concept both wanted and unwanted goes to the term that it is nearer, or that is narrower.

    Otherwise the cars among the vehicles would cancel "a vehicle but no car".
    """

    def claim(claimant: Group, concept: str) -> tuple[float, int, bool]:
        return claimant.concepts.get(concept, 0), -len(claimant.concepts), claimant.negated

    rivals = [other for other in groups if other.negated != group.negated]
    kept = {
        concept: similarity
        for concept, similarity in group.concepts.items()
        if all(claim(group, concept) > claim(rival, concept) for rival in rivals)
    }
    return replace(group, concepts=kept)
