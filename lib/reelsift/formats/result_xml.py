"""TRECVID's result XML, for instance search (INS) and semantic indexing (SIN)."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from reelsift.errors import InputError
from reelsift.formats.markup import read_xml
from reelsift.formats.run import Run
from reelsift.formats.spreadsheet import TextPath, one_line


class Task(NamedTuple):
    root: str
    run: str
    topic: str
    number: str  # the attribute that names a topic
    most: int  # shots a topic


INS = Task("videoSearchResults", "videoSearchRunResult", "videoSearchTopicResult", "tNum", 1000)
SIN = Task(
    "videoFeatureExtractionResults",
    "videoFeatureExtractionRunResult",
    "videoFeatureExtractionFeatureResult",
    "fNum",
    2000,
)


def result_xml(task: Task, rankings: Mapping[str, Sequence[str]], run: Run) -> str:
    """ASCII throughout, so the declared encoding holds however the text is saved."""
    root = Element(task.root)
    results = _add(root, task.run, _ins_attributes(run) if task is INS else _sin_attributes(run))
    for topic, shots in rankings.items():
        attributes = {task.number: topic}
        if task is INS:
            attributes["elapsedTime"] = f"{run.seconds / len(rankings):.1f}"
            attributes["searcherId"] = run.name
        ranking = _add(results, task.topic, attributes)
        for rank, shot in enumerate(shots[: task.most], 1):
            _add(ranking, "item", {"seqNum": str(rank), "shotId": shot})
    indent(root)
    dtd = f"http://www-nlpir.nist.gov/projects/tv{run.year}/dtds/{task.root}.dtd"
    return (
        '<?xml version="1.0" encoding="ISO-8859-1"?>\n'
        f'<!DOCTYPE {task.root} SYSTEM "{dtd}">\n{tostring(root).decode()}\n'
    )


def read_result_xml(path: TextPath) -> tuple[Task, dict[str, list[str]]]:
    """The task, and each topic's shots in the order of their seqNum."""
    root = read_xml(path)
    runs = [(task, run) for task in (INS, SIN) for run in root.iter(task.run.lower())]
    if len(runs) != 1:
        raise InputError(f"{path}: found {len(runs)} INS or SIN runs; the file must hold one")
    task, run = runs[0]
    rankings: dict[str, list[str]] = {}
    for ranking in run.iter(task.topic.lower()):
        topic, items = ranking.get(task.number.lower(), ""), list(ranking.iter("item"))
        if not topic or topic in rankings:
            raise InputError(f"{path}: each {task.topic} needs a {task.number} of its own")
        if not all(item.get("seqnum", "").isdecimal() and item.get("shotid") for item in items):
            raise InputError(f"{path}: an item of topic {topic} lacks its seqNum or shotId")
        items.sort(key=lambda item: float(item.attrib["seqnum"]))
        rankings[topic] = [item.attrib["shotid"] for item in items]
        if len(set(rankings[topic])) < len(items):
            raise InputError(f"{path}: a shot is listed twice for topic {topic}")
    return task, rankings


def _add(parent: Element, tag: str, attributes: Mapping[str, str]) -> Element:
    return SubElement(parent, tag, {name: one_line(text) for name, text in attributes.items()})


def _ins_attributes(run: Run) -> dict[str, str]:
    attributes = {"pType": "F", "sysId" if run.year < 2014 else "pid": run.name}
    if run.year < 2013:
        attributes |= {"trType": "X", "usersat": "1"}  # required even of automatic runs
    if run.year < 2016:
        attributes["condition"] = "NO"
    if run.year >= 2014:
        attributes["exampleSet"] = "A" if run.year >= 2015 else "D"  # every example image
    return attributes | {"priority": str(run.priority), "desc": run.description or run.name}


def _sin_attributes(run: Run) -> dict[str, str]:
    return {
        "trType": "D",  # any training data
        "sysId": run.name,
        "class": "M",
        "targetYear": f"{run.year % 100:02d}",
        "priority": str(run.priority),
        "loc": "N",
        "desc": run.description or run.name,
    }
