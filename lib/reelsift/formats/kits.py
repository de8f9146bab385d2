"""TRECVID event kits: an event's name, its definition and the evidence that may show it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from reelsift.errors import InputError
from reelsift.formats.folders import visible
from reelsift.formats.spreadsheet import TextPath, read_text

EVIDENCE = ("scene", "objects", "activities", "audio")
MOST_CHARACTERS = 20_000
HEADINGS = {
    "name": r"(?:event|query)[ _]+(?:name|title)|name|title|event",
    "definition": r"definition",
    "explication": r"explication",
    "description": r"evidential[ _]+description|evidence",
    "scene": r"scenes?",
    "objects": r"(?:objects?|people)(?: *(?:/|&|,|and) *(?:objects?|people))?",
    "activities": r"activit(?:y|ies)",
    "audio": r"audio|sounds?",
}
_HEADING = re.compile(
    r"^[ *#•-]*(?:{})[ *]*(?::\**|$)".format(
        "|".join(f"(?P<{section}>{words})" for section, words in HEADINGS.items())
    ),
    re.IGNORECASE | re.MULTILINE,
)
_BULLET = re.compile(r"^(?:[*•\u2013-]|\d+[.)]) +", re.MULTILINE)
_AND_SO_ON = re.compile(r"[,; ]*\betc\b\.?", re.IGNORECASE)


@dataclass(frozen=True)
class Kit:
    name: str
    definition: str = ""
    explication: str = ""
    # The phrases of each kind of EVIDENCE. One keeps its brackets: "board (wooden, plastic)".
    evidence: dict[str, list[str]] = field(default_factory=lambda: {kind: [] for kind in EVIDENCE})


def read_kits(path: TextPath) -> dict[str, Kit]:
    """One kit, or a folder's .txt files, by file stem."""
    files = [Path(path)]
    if files[0].is_dir():
        files = [file for file in visible(files[0]) if file.suffix.lower() == ".txt"]
    if not files:
        raise InputError(f"{path} has no event kits; save each as NAME.txt")
    kits: dict[str, Kit] = {}
    for file in files:
        if file.stem in kits:
            raise InputError(f"{path} has two kits called {file.stem}; rename one")
        kits[file.stem] = _kit(file)
    return kits


def named_kit(name: str) -> dict[str, Kit]:
    """A kit that has only a name, and goes by it."""
    if not 0 < len(name := _tidy(name)) <= MOST_CHARACTERS:
        raise InputError(f"describe the event in 1 to {MOST_CHARACTERS:,} characters")
    return {name: Kit(name)}


def _kit(file: Path) -> Kit:
    text = read_text(file)
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"{file}: over {MOST_CHARACTERS:,} characters; is it an event kit?")
    sections = _sections("\n".join(map(_tidy, text.splitlines())).strip(), file)
    if not sections.get("name"):
        raise InputError(f"{file}: the kit has no name; start it with 'Event name: ...'")
    evidence = {kind: list(_phrases(sections.get(kind, ""), file)) for kind in EVIDENCE}
    # What is listed under no kind is taken to be visible.
    evidence["objects"] += _phrases(sections.get("description", ""), file)
    return Kit(
        _tidy(sections["name"].split("\n\n")[0]),
        _tidy(sections.get("definition", "")),
        _tidy(sections.get("explication", "")),
        evidence,
    )


def _sections(text: str, file: Path) -> dict[str, str]:
    # Without its colon a heading must follow an empty line: wrapping can leave "people" alone.
    headings = [
        found
        for found in _HEADING.finditer(text)
        if ":" in found[0] or not found.start() or text.endswith("\n\n", 0, found.start())
    ]
    if not headings:
        return {} if "\n" in text else {"name": text}
    sections: dict[str, str] = {}
    ends = [found.start() for found in headings[1:]] + [len(text)]
    for found, end in zip(headings, ends, strict=True):
        section, body = str(found.lastgroup), text[found.end() : end].strip()
        if section == "name" and section in sections:
            raise InputError(f"{file} names two events; give each a file of its own")
        sections[section] = f"{sections.get(section, '')}\n\n{body}".strip()
    return sections


def _phrases(text: str, file: Path) -> Iterator[str]:
    """Commas, semicolons, bullets and empty lines separate, except inside brackets."""
    text = _AND_SO_ON.sub("", _BULLET.sub(";", text).replace("\n\n", ";"))
    depth, start = 0, 0
    for mark in re.finditer(r"[][(),;]|\Z", text):
        if mark[0] in ("(", "["):
            depth += 1
        elif mark[0] in (")", "]"):
            depth = max(depth - 1, 0)
        elif not depth:
            if phrase := _tidy(text[start : mark.start()]).strip(". "):
                yield phrase
            start = mark.end()
    if depth:
        raise InputError(f"{file}: close the bracket in {_tidy(text[start:])[:60]!r}")


def _tidy(text: str) -> str:
    return " ".join(text.split())
