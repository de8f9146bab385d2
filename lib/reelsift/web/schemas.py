"""The shapes of the JSON API, from which its OpenAPI description is made."""

from dataclasses import dataclass
from datetime import date
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from reelsift.hits import Detection, Hit, Moment
from reelsift.media.reader import LONGEST
from reelsift.store.records import Video
from reelsift.workflows.filters import Filter, modified_on

MOST_HITS = 10_000

Seconds = Annotated[float, Field(ge=0, le=LONGEST)]
Outline = Annotated[
    list[Annotated[list[float], Field(min_length=2, max_length=2)]], Field(max_length=100)
]
Upload = Annotated[int, Field(ge=0, description="A position among the request's `files`.")]


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Narrowed(Request):
    folders: list[str] = Field(
        default=[], max_length=1000, description="Only videos below any of these."
    )
    since: date | None = Field(
        default=None, description="Only files modified on or after this day."
    )
    until: date | None = Field(
        default=None, description="Only files modified on or before this day."
    )
    top: int = Field(default=1000, ge=1, le=MOST_HITS)

    @property
    def within(self) -> Filter:
        return Filter(self.folders, self.since, self.until)


class Frame(Request):
    """A frame of one of the store's videos. A hit will do as it is."""

    model_config = ConfigDict(extra="ignore")

    video: str
    time: Seconds
    outline: Outline | None = None

    @property
    def moment(self) -> Moment:
        return Moment(self.video, self.time, self.outline)


class Picture(Request):
    """An uploaded image or a frame, and the part of it that shows the object."""

    source: Upload | Frame
    mask: Upload | None = None
    box: tuple[int, int, int, int] | None = Field(
        default=None, description="Left, top, right, bottom."
    )


class Search(Narrowed):
    text: str | None = None
    pictures: list[Picture] | None = Field(
        default=None, description="Default: each of `files`, whole."
    )
    right: list[Frame] = Field(default=[], description="Hits that show what is sought.")
    wrong: list[Frame] = Field(default=[], description="Hits that don't.")
    preset: str | None = None


class Detect(Narrowed):
    model: str
    label: str | None = Field(default=None, description="Default: all of the model's.")


class Export(Request):
    format: Literal["json", "csv", "trec", "trecvid", "edl"]
    hits: list[Hit] | list[Detection] = Field(max_length=MOST_HITS)


@dataclass  # Far quicker to make than a model, and a reply may have thousands.
class VideoFacts:
    video: str
    status: Literal["ok", "partial", "refused"]
    reason: str | None
    width: int | None
    height: int | None
    duration: float | None
    has_audio: bool
    shots: int
    modified: date
    version: Annotated[str, Field(description="Changes when the file does.")]

    @classmethod
    def of(cls, video: Video) -> Self:
        same = ("status", "reason", "width", "height", "duration", "has_audio")
        return cls(
            video=video.path,
            shots=len(video.shot_starts),
            modified=modified_on(video),
            version=f"{video.id:x}",
            **{name: getattr(video, name) for name in same},
        )


class Hits(BaseModel):
    snapshot: int
    hits: list[Hit] | list[Detection]
    videos: dict[str, VideoFacts] = Field(description="Those of the hits, by path.")


class Videos(BaseModel):
    snapshot: int
    total: int
    videos: list[VideoFacts]


class State(BaseModel):
    store: str
    snapshot: int
    presets: list[str]
    picture_presets: list[str]
    text_presets: list[str]
    models: dict[str, list[str]] = Field(description="Each one's labels.")
    videos: int
    partial: int
    refused: int
    shots: int
    seconds: float
    folders: list[str] = Field(description="The shallowest ones that hold videos.")
    longest_clip: float
