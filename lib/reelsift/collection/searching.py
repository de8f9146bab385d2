"""Finding shots by pictures or by words."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from reelsift.collection.base import Base, Location, checked_top, several
from reelsift.hits import Detection, Hit

if TYPE_CHECKING:
    from reelsift.media.examples import Box, Example


class Searching(Base):
    def search(
        self,
        images: "Location | Example | Iterable[Location | Example]",
        *,
        mask: Location | None = None,
        box: "Box | None" = None,
        preset: str | None = None,
        top: int = 1000,
    ) -> list[Hit]:
        """The shots that show one object. A `mask` or `box` applies to every image path."""
        from reelsift.workflows.queries import one_topic

        return self.search_topics(one_topic(several(images), mask, box), preset=preset, top=top)

    def search_topics(
        self,
        topics: "Location | Mapping[str, Sequence[Example]]",
        *,
        preset: str | None = None,
        top: int = 1000,
    ) -> list[Hit]:
        """The `top` shots of each topic in a folder or mapping, in one pass over the store."""
        from reelsift.workflows.queries import load_topics

        searcher, top = self._searcher(preset), checked_top(top)
        return searcher.search(topics if isinstance(topics, Mapping) else load_topics(topics), top)

    def search_text(self, text: str, *, preset: str | None = None, top: int = 1000) -> list[Hit]:
        """The shots that words describe."""
        return self._searcher(preset or "neural").search_text({text: text}, checked_top(top))

    def report(
        self,
        path: Location,
        hits: Sequence[Hit | Detection],
        topics: "Location | Mapping[str, Sequence[Example]] | None" = None,
        *,
        preset: str | None = None,
    ) -> None:
        """Write one HTML file of the hits' frames; given their `topics`, with matched points."""
        from reelsift.workflows.queries import load_topics
        from reelsift.workflows.report import write_report

        channel = self._searcher(preset).preset.channels[0] if topics else None
        examples = topics if isinstance(topics, Mapping) else load_topics(topics) if topics else {}
        write_report(path, hits, self._published().videos, examples, channel)
