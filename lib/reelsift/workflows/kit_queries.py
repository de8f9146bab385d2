"""Event kits as queries of concepts, and ranking videos by those with no examples."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from reelsift.arrays import Array
from reelsift.errors import InputError
from reelsift.formats.kits import Kit
from reelsift.formats.labels import label_key
from reelsift.formats.spreadsheet import TextPath
from reelsift.hits import Detection
from reelsift.semantics import weighing
from reelsift.semantics.building import build_open_query, build_query
from reelsift.semantics.lexicon import Lexicon
from reelsift.semantics.ontology import read_ontology
from reelsift.semantics.query import Query
from reelsift.store.snapshot import Snapshot
from reelsift.store.timeline import keys_of
from reelsift.workflows.detect import admitted, detections
from reelsift.workflows.filters import Admits
from reelsift.workflows.places import Places

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Reading:
    """Some kits, and how the user wants their words understood."""

    kits: Mapping[str, Kit]
    ontology: TextPath | None = None
    senses: Mapping[str, str] = field(default_factory=dict)

    def lexicon(self, concepts: Iterable[str]) -> Lexicon:
        return Lexicon(concepts, read_ontology(self.ontology), self.senses)

    def queries(self, concepts: Iterable[str]) -> dict[str, Query]:
        """Of a stored bank's concepts. A kit that leads to none is left out."""
        lexicon = self.lexicon(concepts)
        return _usable({name: build_query(kit, lexicon) for name, kit in self.kits.items()})

    def open_queries(self) -> dict[str, Query]:
        if self.ontology or self.senses:
            raise InputError("--ontology and --sense need a stored bank; this one takes any phrase")
        return _usable({name: build_open_query(kit) for name, kit in self.kits.items()})

    def queries_for(self, labels: list[str], concepts: Iterable[str]) -> dict[str, Query]:
        """A label's kit has the label as its file's stem, or else as its event's name."""
        kits = {_plain(kit.name): kit for kit in self.kits.values()}
        kits |= {_plain(stem): kit for stem, kit in self.kits.items()}
        if missing := [label for label in labels if _plain(label) not in kits]:
            raise InputError(f"{missing[0]} has examples but no kit; add {missing[0]}.txt")
        own = {label: kits[_plain(label)] for label in labels}
        queries = Reading(own, self.ontology, self.senses).queries(concepts)
        return {label: queries.get(label, Query(())) for label in labels}


def choose_bank(snapshot: Snapshot, preset: str, name: str | None) -> str:
    """The model named, or the store's only one of a preset."""
    banks = sorted(
        own
        for own, model in snapshot.models.items()
        if model.preset == preset and not model.concepts
    )
    if name and name in snapshot.models and snapshot.models[name].concepts:
        raise InputError(f"the model {name} has a concept bank itself; name that bank instead")
    if name or len(banks) == 1:
        return name or banks[0]
    if banks:
        raise InputError(f"{' and '.join(banks)} could be the bank; choose one with --concepts")
    raise InputError(
        f"the store has no concept bank for {preset}; with a folder of examples for each concept, "
        f"run `reelsift train --labels FOLDER --model bank --preset {preset}`"
    )


def phrases_of(queries: Mapping[str, Query]) -> list[str]:
    return sorted({concept for query in queries.values() for concept in query.concepts})


def rank_by_phrases(
    snapshot: Snapshot,
    queries: Mapping[str, Query],
    scores: Array,
    times: Array,
    top: int,
    admits: Admits,
) -> Iterator[Detection]:
    """Scores and times are (`phrases_of` the queries, the snapshot's searchable videos)."""
    places, listed = Places(snapshot.searchable), admitted(snapshot, admits)
    rows = {phrase: row for row, phrase in enumerate(phrases_of(queries))}
    for name, query in queries.items():
        own = scores[[rows[phrase] for phrase in query.concepts]].T
        totals = weighing.event_scores(weighing.weigh(query, own, np.ones(own.shape[1])), own)
        seen = ~np.isnan(totals)
        best = np.flatnonzero(seen & listed)
        best = best[np.argsort(-totals[best], kind="stable")[:top]]
        leading = min(query.groups, key=lambda group: group.negated).term
        ranking = {
            "key": keys_of(best, times[rows[leading], best]),
            "score": totals[best],
            "detected": totals[best] > weighing.threshold(totals[seen]),
        }
        yield from detections(name, ranking, places, are_shots=False)


def _usable(queries: dict[str, Query]) -> dict[str, Query]:
    for name, query in queries.items():
        log.info("%s\n%s", name, query)
        if not query.groups:
            log.warning("No word of %s leads to a concept of the bank.", name)
    if not (usable := {name: query for name, query in queries.items() if query.groups}):
        raise InputError("no kit leads to a concept; add concepts to the bank, or use --sense")
    return usable


def _plain(label: str) -> str:
    return label_key(label.replace("_", " "))
