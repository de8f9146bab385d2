"""Which captioned files can stand as examples of an event (TNO 2013, 2.4)."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import zip_longest

from reelsift.formats.kits import Kit
from reelsift.semantics.building import build_query
from reelsift.semantics.lexicon import Lexicon, stem, words_of
from reelsift.semantics.syntax import parse


def keywords(kit: Kit) -> str:
    """The event's name, less what it negates: a search engine would find just that."""
    return " ".join(part.text for part in parse(kit.name) if not part.negated)


class Catalogue:
    """Files by their captions. Each caption is treated as a concept of a bank."""

    def __init__(self, captions: Mapping[str, Iterable[str]]) -> None:
        self.files = defaultdict[str, list[str]](list)  # by caption
        for file, own in captions.items():
            for caption in own:
                self.files[" ".join(words_of(caption))].append(file)
        self._with_stem = defaultdict[str, set[str]](set)
        for caption in self.files:
            for word in caption.split():
                self._with_stem[stem(word)].add(caption)

    def choose(self, label: str, kit: Kit, lexicon: Lexicon) -> list[str]:
        """Files that name the event, then each piece of evidence in turn; none that is negated."""
        query = build_query(kit, lexicon)
        words = [w.text for p in parse(kit.name) if not p.negated for run in p.runs for w in run]
        named = self._containing(" ".join(words)) | self._containing(label)
        wanted, unwanted = [], set[str]()
        for group in (*query.groups, *query.unmapped):
            if group.negated:
                names = {group.term, *lexicon.kinds(group.term.split())}
                unwanted.update(group.concepts, *map(self._containing, names))
            else:
                wanted.append(_in_turn(self.files[caption] for caption in group.concepts))
        barred = {file for caption in unwanted for file in self.files[caption]}
        chosen = [*_in_turn(self.files[caption] for caption in sorted(named)), *_in_turn(wanted)]
        return [file for file in dict.fromkeys(chosen) if file not in barred]

    def _containing(self, text: str) -> set[str]:
        found = [self._with_stem.get(stem(word), set()) for word in words_of(text)]
        return set.intersection(*found) if found else set()


def _in_turn(lists: Iterable[Iterable[str]]) -> Iterator[str]:
    return (item for row in zip_longest(*lists) for item in row if item is not None)
