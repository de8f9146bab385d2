"""The JSON API's routes."""

import io
import threading
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, BinaryIO, Literal

import msgspec
from cachetools import LRUCache, cached
from fastapi import APIRouter, File, Form, Query, Response, UploadFile
from pydantic import Json

from reelsift.collection.base import word_presets
from reelsift.errors import InputError
from reelsift.formats.results import detected_clips, render
from reelsift.hits import Detection, Hit
from reelsift.media.examples import MOST_PIXELS, Example
from reelsift.media.playback import LONGEST_CLIP
from reelsift.store.records import Video
from reelsift.store.snapshot import Snapshot
from reelsift.web import schemas
from reelsift.web.served import Served
from reelsift.workflows.queries import check_examples

MOST_QUERY_PIXELS = 2 * MOST_PIXELS  # in all of a query's pictures
MOST_FOLDERS = 500
KEEP = {"Cache-Control": "private, max-age=3600"}
SUFFIXES = {"json": "jsonl", "csv": "csv", "trec": "txt", "trecvid": "xml", "edl": "edl"}


def routes(served: Served) -> APIRouter:
    api = APIRouter(prefix="/api")
    searches = threading.Semaphore(served.cores)  # More at once would only take more memory.

    @cached(LRUCache(1), key=lambda snapshot: snapshot.number, lock=threading.Lock())
    def state_of(snapshot: Snapshot) -> schemas.State:
        return _state(served._store.uri, snapshot)

    @api.get("/status")
    def status() -> schemas.State:
        """What the newest snapshot holds."""
        return state_of(served._published())

    @api.get("/videos")
    def videos(
        status: Literal["ok", "partial", "refused"] | None = None,
        offset: Annotated[int, Query(ge=0)] = 0,
        limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    ) -> schemas.Videos:
        """The store's videos, by path."""
        found = served.status()
        own = [v for v in found.videos if not v.is_example and status in (None, v.status)]
        page = list(map(schemas.VideoFacts.of, own[offset : offset + limit]))
        return schemas.Videos(snapshot=found.snapshot, total=len(own), videos=page)

    @api.post("/search", response_model=schemas.Hits)
    def search(
        query: Annotated[Json[schemas.Search] | None, Form()] = None,
        files: Annotated[list[UploadFile] | None, File()] = None,
    ) -> Response:
        """The shots that show the object in some pictures, or that words describe."""
        query = query or schemas.Search()
        if query.text is not None and (files or query.pictures):
            raise InputError("give either pictures or text, not both")
        if query.preset and query.preset not in served._published().presets:
            raise InputError(f"the store has no preset {query.preset}")  # It could name a file.
        right, wrong = ([each.moment for each in marks] for marks in (query.right, query.wrong))
        with searches:
            sought = _examples(served, query, files or []) if query.text is None else query.text
            hits, seen = served._answer(sought, query.preset, query.top, query.within, right, wrong)
        return _hits(hits, seen.number, seen.videos)

    @api.post("/detect", response_model=schemas.Hits)
    def detect(query: schemas.Detect) -> Response:
        """The clips or shots that rank highest for a model's events or concepts."""
        model = served._published().models.get(query.model)
        if not model or query.label not in (None, *model.labels):
            raise InputError("the store has no such model or label; /api/status lists them")
        found = served.detected(query.model, query.top, query.within)
        hits = [hit for hit in found.hits if query.label in (None, hit.query)]
        return _hits(hits, found.snapshot, found.videos)

    @api.get("/frame", **_returning("image/jpeg"))
    def frame(
        video: str, time: schemas.Seconds, side: Annotated[int, Query(ge=16, le=4096)] = 480
    ) -> Response:
        """The frame on screen at `time`, at most `side` pixels long."""
        return Response(served.jpeg(video, time, side), headers=KEEP, media_type="image/jpeg")

    @api.get("/clip", **_returning("video/mp4"))
    def clip(video: str, start: schemas.Seconds, end: schemas.Seconds) -> Response:
        """Part of a video, as H.264 and AAC."""
        if not 0.01 <= end - start <= LONGEST_CLIP + 0.001:
            raise InputError(f"a clip's end must be after its start, by up to {LONGEST_CLIP} s")
        return Response(served.clip(video, start, end), headers=KEEP, media_type="video/mp4")

    @api.post("/export", **_returning("text/plain"))
    def export(wanted: schemas.Export) -> Response:
        """Hits as a file, in one of the command line's formats."""
        own = {path: served.video(path) for path in {hit.video for hit in wanted.hits}}
        is_med = wanted.format == "trecvid" and detected_clips(wanted.hits)
        suffix = "csv" if is_med else SUFFIXES[wanted.format]
        name = {"Content-Disposition": f'attachment; filename="hits.{suffix}"'}
        return Response(render(wanted.hits, wanted.format, own), 200, name, "text/plain")

    return api


def _returning(media_type: str) -> dict[str, Any]:
    return {"response_class": Response, "responses": {200: {"content": {media_type: {}}}}}


def _examples(served: Served, query: schemas.Search, files: Sequence[UploadFile]) -> list[Example]:
    def upload(number: int) -> BinaryIO:
        if number >= len(files):
            raise InputError(f"the query names file {number}, but {len(files)} came, from 0 on")
        files[number].file.seek(0)
        content = io.BytesIO(files[number].file.read())
        content.name = files[number].filename or "picture"
        return content

    pictures = query.pictures or [schemas.Picture(source=n) for n in range(len(files))]
    check_examples("the query", pictures)
    examples: list[Example] = []
    for each in pictures:
        source = upload(each.source) if isinstance(each.source, int) else each.source.moment
        mask = None if each.mask is None else upload(each.mask)
        examples += served.examples([source], mask=mask, box=each.box)
        if sum(example.mask.size for example in examples) > MOST_QUERY_PIXELS:
            raise InputError(f"the pictures have over {MOST_QUERY_PIXELS:,} pixels; use fewer")
    return examples


def _hits(hits: Sequence[Hit | Detection], snapshot: int, videos: Mapping[str, Video]) -> Response:
    paths = dict.fromkeys(hit.video for hit in hits)
    facts = {path: schemas.VideoFacts.of(videos[path]) for path in paths}
    content = msgspec.json.encode({"snapshot": snapshot, "hits": hits, "videos": facts})
    return Response(content, media_type="application/json")


def _state(store: str, snapshot: Snapshot) -> schemas.State:
    videos = snapshot.searchable
    outcomes = Counter(v.status for v in snapshot.videos.values() if not v.is_example)
    presets = sorted(snapshot.presets)
    return schemas.State(
        store=store,
        snapshot=snapshot.number,
        presets=presets,
        picture_presets=[name for name in presets if snapshot.presets[name]["scorer"]],
        text_presets=word_presets(snapshot),
        models={name: list(model.labels) for name, model in sorted(snapshot.models.items())},
        videos=len(videos),
        partial=outcomes["partial"],
        refused=outcomes["refused"],
        shots=sum(len(video.shot_starts) for video in videos),
        seconds=sum(video.duration or 0 for video in videos),
        folders=_folders([video.path for video in videos]),
        longest_clip=LONGEST_CLIP,
    )


def _folders(paths: Sequence[str]) -> list[str]:
    """Those that hold videos, and those above them that would narrow a search."""
    direct = Counter(path.rpartition("/")[0] for path in paths)
    below: Counter[str] = Counter()
    for folder, count in direct.items():
        while folder and not folder.endswith(":/"):
            below[folder] += count
            folder = folder.rpartition("/")[0]
    useful = (folder for folder, count in below.items() if folder in direct or count < len(paths))
    return sorted(sorted(useful, key=lambda folder: (folder.count("/"), folder))[:MOST_FOLDERS])
