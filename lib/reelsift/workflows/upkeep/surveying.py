"""How a store's sources have changed, and which of the changes to believe."""

import time
from dataclasses import dataclass, field

from reelsift.errors import InputError
from reelsift.formats.config import NightlyConfig
from reelsift.store.filesystem import Entry, canonical
from reelsift.store.records import Change, Video
from reelsift.store.snapshot import Snapshot
from reelsift.workflows.arrivals import is_at, look_up, sort_arrivals, stored_path
from reelsift.workflows.draft import Draft
from reelsift.workflows.ingest import record_moves, spans_for
from reelsift.workflows.sources import media_in, videos_under
from reelsift.workflows.spans import Span

FEW = 5  # So few deletions are believed, whatever share of a source they are, short of all of it.


@dataclass
class Survey:
    spans: list[Span] = field(default_factory=list)
    files: int = 0  # listed
    new: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    moved: list[str] = field(default_factory=list)
    deleted: list[str] = field(default_factory=list)
    waiting: list[str] = field(default_factory=list)  # still being copied
    problems: list[str] = field(default_factory=list)


def survey(draft: Draft, config: NightlyConfig, retry: bool, allow_deletions: bool) -> Survey:
    """What to decode. Moves and deletions go in the draft."""
    found, snapshot = Survey(), draft.snapshot
    listed: dict[str, Entry] = {}
    sources, doubtful = list(map(canonical, config.sources)), []
    for source in sources:
        try:
            listed |= {entry.uri: entry for entry in media_in(source)}
        except (InputError, OSError) as error:
            doubtful.append(source)
            found.problems.append(f"{error}. The videos of {source} stay in the store.")
    scratch, settle_ms = draft.store.locate("work/"), 60_000 * config.settle_minutes
    earliest, latest = (int(1000 * time.time() + way * settle_ms) for way in (-1, 1))
    entries = []
    for entry in listed.values():
        # A time far ahead is a camera's wrong clock, which must not hold its file back for ever.
        is_fresh = earliest < entry.modified_ms < latest
        if is_fresh and not ((old := snapshot.videos.get(entry.uri)) and is_at(old, entry)):
            found.waiting.append(entry.uri)
        elif not entry.uri.startswith(scratch):
            entries.append(entry)

    missing = _missing(snapshot, [s for s in sources if s not in doubtful], listed)
    arrivals = sort_arrivals(snapshot, entries, {}, retry)
    record_moves(draft, arrivals)
    # A file that waits may turn out to be one of these under a new name.
    awaited = {listed[path].size for path in found.waiting}
    gone = [v for v in missing if draft.snapshot.by_id.get(v.id) == v and v.size not in awaited]
    for source in () if allow_deletions or not gone else set(sources).difference(doubtful):
        lost = len(videos_under(source, gone))
        held = sum(not video.is_example for video in videos_under(source, snapshot.videos.values()))
        if lost and (lost == held or lost > max(FEW, held * config.most_deleted_percent / 100)):
            doubtful.append(source)
            found.problems.append(
                f"{source} has lost {lost} of its {held} videos, which stay in the store. "
                "Check its mounts; if they were deleted on purpose, run with --allow-deletions."
            )
    spared = {video.id for source in doubtful for video in videos_under(source, gone)}
    if deleted := [video for video in gone if video.id not in spared]:
        draft.apply(Change(deleted=tuple(video.id for video in deleted)))

    found.files, found.spans = len(listed), spans_for(draft, arrivals.unread)
    for video in arrivals.unread:
        if video.id not in snapshot.by_id:
            (found.changed if video.path in snapshot.videos else found.new).append(video.path)
    found.moved = [v.path for v in arrivals.moved if v.path != snapshot.by_id[v.id].path]
    found.deleted = [video.path for video in deleted]
    return found


def _missing(snapshot: Snapshot, sources: list[str], listed: dict[str, Entry]) -> list[Video]:
    """The videos below `sources` whose files are surely not there. Examples always stay."""
    paths = snapshot.videos.keys() - listed.keys()
    if paths:
        paths -= {stored_path(uri) for uri in listed if not uri.isascii()}
    unlisted = [video for path in paths if not (video := snapshot.videos[path]).is_example]
    covered = {video.path for source in sources for video in videos_under(source, unlisted)}
    # A listing passes over some files that can be ingested by name.
    return [snapshot.videos[path] for path, entry in sorted(look_up(covered).items()) if not entry]
