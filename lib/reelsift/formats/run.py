"""What a submitted run says about itself."""

from typing import NamedTuple


class Run(NamedTuple):
    name: str = "reelsift"
    year: int = 2013  # of TRECVID, whose layouts change
    priority: int = 1
    description: str = ""
    seconds: float = 0.0  # spent on all of its queries together
    # MED's hours for an event's detector and examples, the background and the search videos.
    hours: tuple[float, float, float, float] | None = None


DEFAULT_RUN = Run()
