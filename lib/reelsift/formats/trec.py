"""Runs and judgements as trec_eval and sample_eval read them."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from urllib.parse import quote

import numpy as np

from reelsift.errors import InputError
from reelsift.formats.spreadsheet import TextPath, read_lines

RUN = "topic Q0 document rank score tag"
QRELS = "topic 0 document relevance"
SAMPLED_QRELS = "topic 0 document stratum relevance"


def read_run(path: TextPath) -> dict[str, list[str]]:
    """Each topic's documents, best first. Like trec_eval, this goes by score and not by rank."""
    return {
        topic: sorted(found, key=lambda document: (found[document][1], document), reverse=True)
        for topic, found in _read(path, RUN, value_at=4).items()
    }


def read_qrels(path: TextPath) -> dict[str, set[str]]:
    """Each topic's relevant documents."""
    return {
        topic: {document for document, (_, grade) in found.items() if grade >= 1}
        for topic, found in _read(path, QRELS, value_at=3).items()
    }


def read_sampled_qrels(path: TextPath) -> dict[str, dict[str, tuple[str, float]]]:
    """Each topic's pool: a document's stratum, and its grade or -1 if it was not sampled."""
    return _read(path, SAMPLED_QRELS, value_at=4)


def is_qrels(path: TextPath) -> bool:
    _, first = next(_lines(path), (0, ""))
    return bool(re.fullmatch(r"\S+\s+(\d+|Q0)(\s+\S+){1,2}\s+-?[\d.]+", first))


def is_sampled(qrels: TextPath) -> bool:
    """Whether these judgements are for sample_eval."""
    _, first = next(_lines(qrels), (0, ""))
    return len(first.split()) == len(SAMPLED_QRELS.split())


def _lines(path: TextPath) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(read_lines(path), 1):
        if line.strip() and not line.lstrip().startswith("#"):
            yield number, line.strip()


def _read(path: TextPath, layout: str, value_at: int) -> dict[str, dict[str, tuple[str, float]]]:
    """By topic and document: the field before the value, and the value."""
    values: dict[str, dict[str, tuple[str, float]]] = defaultdict(dict)
    width = len(layout.split())
    for number, line in _lines(path):
        fields = line.split()
        # Only a run may have words after its last field.
        fits = len(fields) >= width if layout == RUN else len(fields) == width
        try:
            value = float(fields[value_at]) if fits else math.nan
        except ValueError:
            value = math.nan
        if math.isnan(value):
            raise InputError(f"{path}, line {number}: expected `{layout}`, found {line[:80]!r}")
        if fields[2] in values[fields[0]]:
            raise InputError(f"{path}, line {number}: {fields[2]} is listed twice for {fields[0]}")
        values[fields[0]][fields[2]] = fields[value_at - 1], value
    if not values:
        raise InputError(f"{path}: the file has no lines of `{layout}`")
    return dict(values)


def run_lines(hits: Iterable[tuple[str, str, int, float]], tag: str) -> Iterator[str]:
    """Lines for (topic, document, rank, score). Ties are nudged apart to keep their order."""
    previous = np.float32(np.inf)
    for topic, document, rank, score in hits:
        ceiling = np.float32(np.inf) if rank == 1 else np.nextafter(previous, np.float32(-np.inf))
        previous = min(np.float32(score), ceiling)
        yield f"{as_word(topic)} Q0 {as_word(document)} {rank} {previous!s} {as_word(tag)}"


def as_word(text: str) -> str:
    """A name as a run or qrels must spell it."""
    return re.sub(r"^#|[\s\x00-\x1f]", lambda match: quote(match[0]), text)
