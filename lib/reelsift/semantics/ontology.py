"""An OWL ontology, as the names of its classes and of all their subclasses."""

import re
from collections import defaultdict
from importlib import resources
from typing import Any

lazy from rdflib import Graph

from reelsift.errors import InputError, needing
from reelsift.formats.spreadsheet import TextPath, read_text

MOST_CHARACTERS = 20_000_000


def read_ontology(path: TextPath | None = None) -> dict[str, set[str]]:
    """For each name of a class, every name of it, of its equivalents and of the classes below.

    The file is RDF/XML or Turtle, and by default the one shipped. Imports are not followed.
    """
    with needing("text"):
        from rdflib import OWL, RDF, RDFS, URIRef

    path = path or str(resources.files("reelsift_conf") / "med.owl")
    graph, below = _graph(path), defaultdict[Any, set[Any]](set)
    for narrow, broad in graph.subject_objects(RDFS.subClassOf):
        below[broad].add(narrow)
    for one, other in graph.subject_objects(OWL.equivalentClass):
        below[one].add(other)
        below[other].add(one)
    classes = {*graph.subjects(RDF.type, OWL.Class), *below}.union(*below.values())
    names = {
        each: {str(label) for label in graph.objects(each, RDFS.label)} | {_local_name(each)}
        for each in classes - {OWL.Thing}
        if isinstance(each, URIRef)
    }
    if not names:
        raise InputError(f"{path} has no OWL classes; declare some, and save it as RDF/XML")
    kinds = defaultdict[str, set[str]](set)
    for each, own in names.items():
        reached, edge = set[Any](), {each}
        while edge:
            reached |= edge
            edge = set[Any]().union(*(below[other] for other in edge)) - reached
        for name in own:
            kinds[name].update(*(names.get(other, ()) for other in reached))
    return dict(kinds)


def _graph(path: TextPath) -> Any:
    text = read_text(path).lstrip()
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"{path}: over {MOST_CHARACTERS:,} characters; keep the classes you need")
    is_xml = re.match(r"<[?!]|<[\w:]+\s", text)
    try:
        return Graph().parse(data=text, format="xml" if is_xml else "turtle")
    except Exception as error:  # rdflib's parsers share no kind of error.
        reason = " ".join(str(error).split())[:200]
        raise InputError(f"{path}: not OWL in RDF/XML or Turtle ({reason})") from error


def _local_name(iri: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.split("[#/]", iri)[-1])
