"""XML as users bring it."""

from codecs import BOM_UTF8
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from reelsift.errors import InputError
from reelsift.formats.spreadsheet import TextPath, first_lines, read_bytes

MOST_BYTES = 1 << 27  # three times a SIN run of 346 concepts


def is_xml(path: TextPath) -> bool:
    """The other characters are what UTF-16 looks like as UTF-8."""
    return "".join(first_lines(path)[:1]).lstrip(" \t\0\ufffd").startswith("<")


def read_xml(path: TextPath) -> Element:
    """The root, with names in lower case and without namespaces. No DTD is fetched."""
    try:
        root: Element = fromstring(read_bytes(path, MOST_BYTES).removeprefix(BOM_UTF8).lstrip())
    except DefusedXmlException as error:
        raise InputError(f"{path}: the XML declares entities; write their text out") from error
    except (ParseError, ValueError, LookupError) as error:
        raise InputError(f"{path}: not well-formed XML ({error})") from error
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2].lower()
        element.attrib = {name.lower(): value.strip() for name, value in element.items()}
    return root


def text_of(element: Element, path: str) -> str:
    return element.findtext(path, "").strip()
