"""Finding shots by pictures or by words."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from io import IOBase
from pathlib import PurePath
from typing import NamedTuple

from reelsift.collection.base import Base, Location, checked_top, several
from reelsift.errors import InputError
from reelsift.hits import Detection, Hit, Mark, Moment, timecode
from reelsift.store.filesystem import canonical
from reelsift.store.snapshot import Snapshot
from reelsift.workflows.filters import Filter
lazy from reelsift.arrays import Array
lazy from reelsift.media.examples import Box, Example, Source
lazy from reelsift.workflows.children import Lost
lazy from reelsift.workflows.queries import MOST_MARKS, check_examples, checked_text, load_topics
lazy from reelsift.workflows.refining import DEPTH, refined
lazy from reelsift.workflows.report import write_report
lazy from reelsift.workflows.stills import Still, decode_each

log = logging.getLogger(__name__)

type Picture = Source | Moment | Hit | Example

MARKS_SEARCHED = 16  # of each kind, the last ones; earlier marks place only their own shots


class Answer(NamedTuple):
    hits: list[Hit]
    snapshot: Snapshot  # the one that all of them came from


class Searching(Base):
    def search(
        self,
        images: Picture | Iterable[Picture],
        *,
        mask: Location | None = None,
        box: Box | None = None,
        preset: str | None = None,
        top: int = 1000,
        within: Filter | None = None,
        right: Iterable[Mark] = (),
        wrong: Iterable[Mark] = (),
    ) -> list[Hit]:
        """The shots that show one object, given images, moments of videos or earlier hits.

        Hits marked `right` or `wrong` refine the ranking.
        """
        examples = self.examples(images, mask=mask, box=box)
        return self._answer(examples, preset, top, within, list(right), list(wrong)).hits

    def search_text(
        self,
        text: str,
        *,
        preset: str | None = None,
        top: int = 1000,
        within: Filter | None = None,
        right: Iterable[Mark] = (),
        wrong: Iterable[Mark] = (),
    ) -> list[Hit]:
        """The shots that words describe."""
        return self._answer(text, preset, top, within, list(right), list(wrong)).hits

    def search_topics(
        self,
        topics: Location | Mapping[str, Sequence[Example]],
        *,
        preset: str | None = None,
        top: int = 1000,
        within: Filter | None = None,
    ) -> list[Hit]:
        """The `top` shots of each topic in a folder, INS topic file or mapping, in one pass."""
        searcher, top = self._searcher(preset), checked_top(top)
        admits = within.checked(searcher.snapshot.searchable) if within else None
        loaded = topics if isinstance(topics, Mapping) else load_topics(topics)
        for name, examples in loaded.items():
            check_examples(name, examples)
        return searcher.search(loaded, top, admits)

    def examples(
        self,
        images: Picture | Iterable[Picture],
        *,
        mask: Source | None = None,
        box: Box | None = None,
    ) -> list[Example]:
        """Load pictures of one object. A `mask` or `box` applies to every image and moment."""

        def load(image: Picture) -> Example:
            if isinstance(image, Example):
                return image
            if not isinstance(image, Mark):
                return Example.load(image, mask, box)
            (frame,) = self._frames([image])
            if isinstance(frame, Lost):
                raise InputError(f"{image.video}: {frame.reason}")
            is_masked = mask is not None or box is not None
            return Example.of(frame.name, frame.picture, mask, box) if is_masked else frame

        given = [images] if isinstance(images, IOBase) else several(images)
        check_examples("the query", given)
        return list(map(load, given))

    def report(
        self,
        path: Location,
        hits: Sequence[Hit | Detection],
        topics: Location | Mapping[str, Sequence[Example]] | None = None,
        *,
        preset: str | None = None,
    ) -> None:
        """Write one HTML file of the hits' frames; given their `topics`, with matched points."""
        channel = self._searcher(preset).preset.channels[0] if topics else None
        examples = topics if isinstance(topics, Mapping) else load_topics(topics) if topics else {}
        write_report(path, hits, self._published().videos, examples, channel)

    def _answer(
        self,
        query: str | Sequence[Example],
        preset: str | None,
        top: int,
        within: Filter | None,
        right: Sequence[Mark],
        wrong: Sequence[Mark],
    ) -> Answer:
        if len(right) + len(wrong) > MOST_MARKS:
            raise InputError(f"too many hits are marked; give up to {MOST_MARKS:,}")
        name = checked_text(query) if isinstance(query, str) else topic_name(query)
        searcher = self._word_searcher(preset) if isinstance(query, str) else self._searcher(preset)
        snapshot = searcher.snapshot
        admits = within.checked(snapshot.searchable) if within else None
        depth = max(checked_top(top) + len(wrong), DEPTH if right or wrong else 0)
        right, wrong = ([_located(mark) for mark in marks] for marks in (right, wrong))

        def like(examples: Sequence[Example]) -> list[list[Hit]]:
            with suppress(InputError):  # A marked frame may be blank.
                return [searcher.search({name: examples}, depth, admits)] if examples else []
            return []

        liked, disliked = self._marked(right, snapshot), self._marked(wrong, snapshot)
        if isinstance(query, str):
            sought = [searcher.search_text({name: name}, depth, admits), *like(liked)]
        else:
            sought = [searcher.search({name: [*query, *liked]}, depth, admits)]
        hits = refined(sought, like(disliked), right, wrong) if right or wrong else sought[0]
        return Answer(hits[:top], snapshot)

    def _marked(self, marks: Sequence[Mark], snapshot: Snapshot) -> list[Example]:
        marks, examples = marks[-MARKS_SEARCHED:], []
        for mark, frame in zip(marks, self._frames(marks, snapshot), strict=True):
            if isinstance(frame, Lost):
                log.warning("%s: a mark counts only for its shot: %s.", mark.video, frame.reason)
            else:
                examples.append(frame)
        return examples

    def _frames(
        self, moments: Sequence[Mark], snapshot: Snapshot | None = None
    ) -> list[Example | Lost]:
        known = snapshot.videos if snapshot else {}
        stills = [Still(canonical(m.video), m.time, known.get(m.video)) for m in moments]
        return [
            picture
            if isinstance(picture, Lost)
            else Example.outlined(_frame_name(moment), picture, moment.outline)
            for moment, picture in zip(moments, self._pictures(stills), strict=True)
        ]

    def _pictures(self, stills: Sequence[Still]) -> list[Array | Lost]:
        """This forks, so a threaded server replaces it."""
        return decode_each(Still.picture, stills)


def topic_name(examples: Sequence[Example]) -> str:
    """A query is named after its first picture."""
    return PurePath(examples[0].name).stem


def _located(mark: Mark) -> Moment:
    return Moment(canonical(mark.video), mark.time, mark.outline)


def _frame_name(moment: Mark) -> str:
    path = PurePath(moment.video)
    return f"{path.stem}@{timecode(moment.time)}{path.suffix or '.video'}"
