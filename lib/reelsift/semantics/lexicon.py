"""Semantic interpretation and analysis: the concepts of a bank that a term expands to."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping

from reelsift.errors import InputError
from reelsift.semantics import wordnet
from reelsift.semantics.syntax import JOINING
from reelsift.semantics.wordnet import NOUN, VERB, Sense, base_form

Key = tuple[str, ...]

# These say how something is perceived, not what it is.
EMPTY = {"sound", "noise", "audio", "scene", "view", "image", "video", "background", "thing"}


def words_of(name: str) -> list[str]:
    """The telling words of a label or a file's name: Dog_Barking-02 has "dog" and "barking"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", unicodedata.normalize("NFKC", name))
    words = [word for word in re.findall(r"[^\W\d_]+", spaced.lower()) if word not in JOINING]
    return [word for word in words if base_form(word) not in EMPTY] or words


def stem(word: str) -> str:
    return base_form(base_form(word), VERB)


def key_of(words: list[str]) -> Key:
    """What "dog bark" and "barking dogs" share. A single word keeps its -ing: boxing is no box."""
    return (base_form(words[0]),) if len(words) == 1 else tuple(sorted(map(stem, words)))


class Lexicon:
    """A bank's labels, by their words and by their senses."""

    def __init__(
        self, labels: Iterable[str], ontology: Mapping[str, set[str]], senses: Mapping[str, str]
    ) -> None:
        """`senses` corrects what words mean, in kits and labels; "none" has a word ignored."""
        self._chosen = {
            key_of(words_of(word)): None if name == "none" else wordnet.named_sense(name)
            for word, name in senses.items()
        }
        if () in self._chosen:
            raise InputError("a sense needs its word, as in bank=bank.n.01")
        self._kinds = defaultdict[Key, set[str]](set)
        for name, kinds in ontology.items():
            self._kinds[key_of(words_of(name))] |= kinds
        self._named = defaultdict[Key, list[str]](list)
        self._meaning = defaultdict[Sense, list[str]](list)
        self._under = defaultdict[Sense, list[str]](list)  # labels like "tall building"
        self._ending = defaultdict[Key, list[str]](list)  # the same, by their last words
        for label in labels:
            if words := words_of(label):
                self._named[key_of(words)].append(label)
                own = self._label_senses(words) or self._named_kind(words)
                if not own:
                    self._ending[key_of(words[-1:])].append(label)
                for sense in own or self._label_senses(words[-1:]):
                    (self._meaning if own else self._under)[sense].append(label)

    def knows(self, words: list[str]) -> bool:
        """Whether the bank, the ontology or the user has just this name."""
        key = key_of(words)
        return key in self._named or key in self._kinds or key in self._chosen

    def ignores(self, words: list[str]) -> bool:
        key = key_of(words)
        is_empty = len(key) <= 1 and EMPTY.issuperset(key) and not self.knows(words)
        return is_empty or (key in self._chosen and self._chosen[key] is None)

    def sense(self, words: list[str], is_verb: bool, is_visible: bool) -> Sense | None:
        """The commonest sense that suits the words' role, unless the bank has another that does."""
        if key_of(words) in self._chosen:
            return self._chosen[key_of(words)]
        nouns = wordnet.probable_senses(_inflected(words, NOUN))
        if is_verb:
            acts = [sense for sense in nouns if sense.lexname() == "noun.act"]
            gerunds = acts if words[-1].endswith("ing") else []
            suitable = gerunds or wordnet.probable_senses(_inflected(words, VERB), VERB)
        else:
            suitable = list(filter(wordnet.is_physical, nouns)) if is_visible else []
        known = [sense for sense in (suitable or nouns) if sense in self._meaning]
        return next(iter(known + suitable + nouns), None)

    def kinds(self, words: list[str]) -> set[str]:
        """The ontology's names for a term and for all below it."""
        return self._kinds.get(key_of(words), set())

    def expand(self, words: list[str], sense: Sense | None) -> dict[str, float]:
        """Labels with their similarities, the most alike first."""
        found: list[tuple[str, float]] = []
        if sense:
            found += self._relatives(sense)
        key = key_of(words)
        if key not in self._chosen:  # A corrected word goes by its sense alone.
            kinds = {key_of(words_of(kind)) for kind in self.kinds(words)} - {key}
            found += [(label, 1.0) for kind in {key, *kinds} for label in self._named.get(kind, ())]
            found += [(label, 1.0) for kind in kinds for label in self._ending.get(kind, ())]
        best = dict(sorted(found, key=lambda pair: pair[1]))
        return dict(sorted(best.items(), key=lambda pair: (-pair[1], pair[0])))

    def _relatives(self, sense: Sense) -> list[tuple[str, float]]:
        found = [(label, 1.0) for label in self._meaning.get(sense, ())]
        for broad in wordnet.hypernyms(sense) & self._meaning.keys():
            found += [(label, wordnet.lin(broad, sense)) for label in self._meaning[broad]]
        for narrow in wordnet.hyponyms(sense) & self._meaning.keys():
            found += [(label, wordnet.lin(sense, narrow)) for label in self._meaning[narrow]]
        for head in ({sense} | wordnet.hyponyms(sense, wordnet.LEVELS - 1)) & self._under.keys():
            found += [(label, wordnet.lin(sense, None)) for label in self._under[head]]
        return found

    def _label_senses(self, words: list[str]) -> list[Sense]:
        """A label has no context, so it takes all its probable senses."""
        if chosen := self._chosen.get(key_of(words)):
            return [chosen]
        nouns = wordnet.probable_senses(_inflected(words, NOUN))
        if nouns and wordnet.is_physical(nouns[0]):  # A face does not show "facing".
            return nouns
        return nouns + wordnet.probable_senses(_inflected(words, VERB), VERB)

    def _named_kind(self, words: list[str]) -> list[Sense]:
        """An "oak tree" is an oak."""
        heads = set(self._label_senses(words[-1:]))
        kinds = wordnet.senses(" ".join(words[:-1]))
        return [sense for sense in kinds if wordnet.hypernyms(sense) & heads]


def _inflected(words: list[str], kind: str) -> str:
    """As WordNet lists them: "swimming pool", "shake hands"."""
    at = len(words) - 1 if kind == NOUN else 0
    return " ".join([*words[:at], base_form(words[at], kind), *words[at + 1 :]])
