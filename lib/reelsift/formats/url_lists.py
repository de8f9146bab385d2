"""Lists of web addresses of examples, each with the words that describe it."""

import re
from urllib.parse import unquote, urlsplit

from reelsift.errors import InputError
from reelsift.formats.spreadsheet import TextPath, has_columns, opened, read_lines, read_rows

COLUMNS = {
    "url": ("link", "address"),
    "keywords": ("event", "label", "concept", "title", "caption", "tags"),
}


def is_web_address(text: str) -> bool:
    return bool(re.match(r"https?://[^\s/?#\[\]]+(?:[/?#]|$)|https?://\[[\da-f:]+\]", text, re.I))


def read_urls(path: TextPath) -> dict[str, list[str]]:
    """From a table of `url` and `keywords`, or from one address a line, whose path describes it."""
    path = opened(path)
    if has_columns(path, COLUMNS):
        rows = [
            (row.place, row.cells["url"], row.cells["keywords"]) for row in read_rows(path, COLUMNS)
        ]
    else:
        lines = enumerate((line.strip().strip('"') for line in read_lines(path)), 1)
        rows = [
            (f"{path}, line {number}", line, "")
            for number, line in lines
            if line and not line.startswith("#") and line.casefold() != "url"
        ]
    captions: dict[str, list[str]] = {}
    for place, url, keywords in rows:
        if not is_web_address(url):
            raise InputError(
                f"{place}: {url[:80]!r} is no http or https address; "
                "give one a line, or a table with the columns url and keywords"
            )
        own = re.split("[,;]", keywords) if keywords else path_captions(unquote(urlsplit(url).path))
        captions.setdefault(url, []).extend(caption.strip() for caption in own)
    if not captions:
        raise InputError(f"{path} lists no addresses; add some")
    return captions


def path_captions(path: str) -> list[str]:
    """The names of a file's folders, and its own without the extension."""
    return [name for name in re.sub(r"\.\w+$", "", path).split("/") if name]
