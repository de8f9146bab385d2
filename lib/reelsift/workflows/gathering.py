"""Examples gathered from a kit's words, as a folder that `train` reads (TNO 2013, 2.3 and 2.4)."""

import csv
import logging
import os
import shutil
from collections.abc import Iterable, Mapping
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from reelsift.errors import InputError
from reelsift.formats.kits import read_kits
from reelsift.formats.labels import BACKGROUND, label_key
from reelsift.formats.spreadsheet import TextPath, as_cell
from reelsift.formats.url_lists import is_web_address, path_captions, read_urls
from reelsift.learning.detector import Detector
from reelsift.semantics.choosing import Catalogue, keywords
from reelsift.store.filesystem import canonical, filesystem_for
from reelsift.workflows.downloads import Downloader, Link, SkippedError, check_site, digest
from reelsift.workflows.kit_queries import Reading
from reelsift.workflows.sources import is_media_or_image

log = logging.getLogger(__name__)

LEAST = Detector().least_examples


class Gathered(NamedTuple):
    event: str
    file: str
    source: str  # a path in the library, or a web address


def gather(
    kits: TextPath,
    into: TextPath,
    *,
    library: TextPath | None = None,
    urls: TextPath | None = None,
    search: str | None = None,
    examples: int = 30,
    megabytes: float = 50,
    minutes: float = 10,
    ontology: TextPath | None = None,
    senses: Mapping[str, str] | None = None,
) -> list[Gathered]:
    """A folder for each event that enough is found for, and one of what no event asked for.

    Only `urls` and `search` touch the network. The limits are `examples` for each folder,
    `megabytes` for each download, and `minutes` for all searches and downloads together.
    """
    if not (library or urls or search):
        raise InputError("say where to look, with --library, --urls or --search")
    if not (examples >= LEAST and 0 < megabytes <= 1e6 and 0 < minutes <= 1e4):
        raise InputError(f"allow at least {LEAST} examples, up to 1e6 megabytes and 1e4 minutes")
    if search:
        check_site(search)
    reading, folder = Reading(read_kits(kits), ontology, senses or {}), Path(canonical(into))
    _check_room(folder, reading.kits)
    captions = (_read_library(library) if library else {}) | (read_urls(urls) if urls else {})
    chosen = _choose(reading, captions)
    downloader = Downloader(int(megabytes * 2**20), 60 * minutes)
    collector, gathered = _Collector(folder, examples, downloader), list[Gathered]()
    for label, kit in reading.kits.items():
        # A search is by the event's name, so it comes before files that may show only a clue.
        links = downloader.search(search, keywords(kit), examples) if search else []
        gathered += collector.collect(label, [*links, *chosen[label]])
    if gathered and chosen[BACKGROUND]:
        gathered += collector.collect(BACKGROUND, chosen[BACKGROUND])
    if (urls or search) and not downloader.seconds_left:
        log.warning("Downloads stopped after %g minutes; --minutes allows more.", minutes)
    if not gathered:
        raise InputError("too few examples were found for every kit; try other sources")
    with (folder / "sources.csv").open("w", encoding="utf-8", errors="replace", newline="") as file:
        csv.writer(file).writerows([Gathered._fields, *(map(as_cell, row) for row in gathered)])
    return gathered


def _choose(reading: Reading, captions: Mapping[str, list[str]]) -> dict[str, list[Link]]:
    catalogue = Catalogue(captions)
    lexicon = reading.lexicon(catalogue.files)
    chosen = {label: catalogue.choose(label, kit, lexicon) for label, kit in reading.kits.items()}
    chosen[BACKGROUND] = sorted(captions.keys() - set[str]().union(*chosen.values()), key=digest)
    return {label: [Link(each, each) for each in own] for label, own in chosen.items()}


class _Collector:
    """Links to the library's files, and downloads each address once."""

    def __init__(self, folder: Path, most: int, downloader: Downloader) -> None:
        self._folder, self._most, self._downloader = folder, most, downloader
        self._saved: dict[str, Path] = {}

    def collect(self, label: str, links: Iterable[Link]) -> list[Gathered]:
        (folder := self._folder / label).mkdir(parents=True)
        placed = ((link, self._place(link, folder)) for link in links)
        usable = (Gathered(label, str(file), link.page) for link, file in placed if file)
        if len(found := list(islice(usable, self._most))) >= LEAST:
            return found
        log.warning("%s is left out: it has %d examples and needs %d.", label, len(found), LEAST)
        shutil.rmtree(folder)
        self._saved = {url: file for url, file in self._saved.items() if file.parent != folder}
        return []

    def _place(self, link: Link, folder: Path) -> Path | None:
        if not is_web_address(link.url):
            file = folder / f"{digest(link.url)}{Path(link.url).suffix}"
            file.symlink_to(link.url)
        elif saved := self._saved.get(link.url):
            if (file := folder / saved.name).exists():
                return None
            file.symlink_to(os.path.relpath(saved, folder))
        else:
            try:
                file = self._saved[link.url] = self._downloader.save(link, folder)
            except SkippedError as error:
                if self._downloader.seconds_left:
                    log.warning("Skipped %s: %s", link.page, error)
                return None
        return file


def _read_library(library: TextPath) -> dict[str, list[str]]:
    if not os.path.isdir(root := canonical(library)):
        raise InputError(f"{library}: no such folder on this machine; check the path")
    files = sorted(entry.uri for entry in filesystem_for(root).walk(root))
    return {
        file: path_captions(os.path.relpath(file, root))
        for file in filter(is_media_or_image, files)
    }


def _check_room(folder: Path, labels: Iterable[str]) -> None:
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise InputError(f"{folder} is in use; name a new or empty folder")
    for label in labels:
        if label.startswith(".") or label_key(label) in (BACKGROUND, "sources.csv"):
            raise InputError(f"a kit can't be called {label}; rename its file")
