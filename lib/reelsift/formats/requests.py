"""What a typed request asks for, and what it rules out."""

import re
from typing import NamedTuple

from reelsift.errors import InputError
from reelsift.formats.kits import Kit

# Quoted words are taken as they stand, so that a sign saying "no entry" can be asked for.
_QUOTED = r"\"[^\"]*\"|“[^”]*”"
_NEGATION = re.compile(
    rf"{_QUOTED}|(?P<negation>(?:\b(?:but|and|with|who|that|which|is|are)\s+)*"
    r"(?<![\w-])(?:without|excluding|except(?:\s+for)?|no|not|nor)(?=\s|$))",
    re.IGNORECASE,
)
_ALTERNATIVE = re.compile(r",|\b(?:or|and)\b", re.IGNORECASE)
# The list of unwanted things ends where the description goes on.
_RESUMPTION = re.compile(r"[.;]|,\s*(?=(?:but|with|in|on|at|while|during)\b)", re.IGNORECASE)


class Request(NamedTuple):
    wanted: list[str]  # ways to say the one thing
    unwanted: list[str]


def parse_request(text: str) -> Request:
    """“A race without cars or bikes” wants “A race”, and rules out “cars” and “bikes”."""
    wanted, unwanted = _split(text)
    if not wanted:
        raise InputError(f"“{text}” names nothing to look for; say what the shots should show")
    return Request([wanted], unwanted)


def kit_request(kit: Kit) -> Request:
    """The name and the definition. The rest of a kit lists what often comes with an event."""
    name, (definition, also_unwanted) = parse_request(kit.name), _split(kit.definition)
    wanted = [*name.wanted, definition] if definition else name.wanted
    return Request(wanted, list(dict.fromkeys(name.unwanted + also_unwanted)))


def _split(text: str) -> tuple[str, list[str]]:
    cuts = [at for found in _NEGATION.finditer(text) if found["negation"] for at in found.span()]
    wanted, *negated = (
        text[a:b] for a, b in zip([0, *cuts[1::2]], [*cuts[::2], None], strict=True)
    )
    unwanted = []
    for clause in negated:
        things, *rest = _RESUMPTION.split(clause, maxsplit=1)
        unwanted += [thing.strip() for thing in _ALTERNATIVE.split(things)]
        wanted += " ".join(["", *rest])
    return " ".join(wanted.split()).strip(" ,;"), list(filter(None, unwanted))
