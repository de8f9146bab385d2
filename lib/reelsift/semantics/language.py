"""The parser model and WordNet: fetching them, and loading each once."""

import warnings
from functools import cache
from typing import Any

from reelsift.errors import InputError, ReelsiftError, needing

PARSER = "en_core_web_sm"


def fetch() -> None:
    """Download what is missing, with spaCy's and NLTK's own downloaders."""
    with needing("text"):
        import nltk
        import spacy.cli

    if not spacy.util.is_package(PARSER):
        spacy.cli.download(PARSER)
    try:
        wordnet_reader()
    except InputError:
        if not nltk.download("wordnet"):
            raise ReelsiftError("NLTK could not download WordNet; check the network") from None


@cache
def parser() -> Any:
    with needing("text"):
        import spacy

    try:
        return spacy.load(PARSER, exclude=["ner"])
    except OSError as error:
        raise InputError(f"the parser {PARSER} is missing; run `reelsift language`") from error


@cache
def wordnet_reader() -> Any:
    with needing("text"):
        from nltk.corpus import LazyCorpusLoader, WordNetCorpusReader

    class English(WordNetCorpusReader):
        def map_wn(self, version: str = "") -> None:
            """Aligning the synsets with other languages' would double the time to load."""

    reader = LazyCorpusLoader("wordnet", English, None)
    try:
        with warnings.catch_warnings(action="ignore"):  # that other languages are unavailable
            reader.ensure_loaded()
    except LookupError as error:
        raise InputError("WordNet is missing; run `reelsift language`") from error
    return reader
