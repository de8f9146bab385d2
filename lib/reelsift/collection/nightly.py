"""The run that an operator schedules: ingest, report what is new, compact and clean up."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence

from reelsift.collection.base import DEFAULT_PRESET, Location
from reelsift.collection.keeping import Keeping
from reelsift.errors import ReelsiftError
from reelsift.formats.config import read_config
from reelsift.formats.results import render
from reelsift.hits import Detection, Hit
from reelsift.presets import load_preset, preset_name
from reelsift.store.filesystem import canonical
from reelsift.store.leases import new_run
from reelsift.store.records import Change, Video
from reelsift.workflows.arrivals import stored_path
from reelsift.workflows.draft import Draft
from reelsift.workflows.ingest import STILL_COPYING, ingest
from reelsift.workflows.sources import videos_under
from reelsift.workflows.upkeep.estimating import estimate
from reelsift.workflows.upkeep.reporting import Outbox, Summary
from reelsift.workflows.upkeep.surveying import survey
from reelsift.workflows.upkeep.verifying import find_damage, repair_damage
lazy from reelsift.workflows.detect import detect
lazy from reelsift.workflows.queries import load_topics

log = logging.getLogger(__name__)

MOST_LOGGED = 50  # refused files


def nightly(
    config: Location, *, dry_run: bool = False, retry: bool = False, allow_deletions: bool = False
) -> Summary:
    """Do a night's work. What went wrong is in the summary's `problems`."""
    return _Night(config, dry_run, retry, allow_deletions).run()


class _Night(Keeping):
    def __init__(self, path: Location, dry_run: bool, retry: bool, allow_deletions: bool) -> None:
        self._config = config = read_config(path)
        super().__init__(
            config.store,
            runner=config.runner,
            conf=config.conf,
            cores=config.cores,
            chunk_mb=config.chunk_mb,
        )
        self._dry_run, self._retry, self._allow_deletions = dry_run, retry, allow_deletions
        self._presets = {preset_name(name): load_preset(name) for name in config.presets}
        self._outbox = Outbox(config.output)
        self._summary = Summary(new_run(), self._store.uri, round(time.time(), 3))

    def run(self) -> Summary:
        summary = self._summary
        if self._dry_run:
            self._ingest()
            summary.status = "failed" if summary.problems else "dry-run"
            return summary
        with self._outbox.turn() as is_ours:
            if not is_ours:
                log.warning("Another nightly run is still at work; leaving tonight's files to it.")
                summary.status = "skipped"
                return summary
            try:
                self._work()
            except BaseException as error:
                summary.problems.append(f"the run was cut short: {error!r}")
                raise
            finally:
                self._outbox.write(summary, self._config.metrics or "")
        return summary

    def _work(self) -> None:
        summary = self._summary
        self._step("ingest", self._ingest)
        if self._snapshot and self._snapshot.number:  # A step that fails stops none of the others.
            self._step("hits", self._report)
            self._step("compact", self._compact)
            self._step("clean", self._clean)
            summary.snapshot, summary.videos = self._snapshot.number, len(self._snapshot.searchable)
        summary.status = "failed" if summary.problems else "refused" if summary.refused else "ok"
        log.info("%d videos are searchable at snapshot %d.", summary.videos, summary.snapshot)

    def _step(self, name: str, work: Callable[[], None]) -> None:
        started = time.monotonic()
        try:
            try:
                work()
            except ReelsiftError as error:
                if not self._repair(str(error)):
                    raise
                work()
        except (ReelsiftError, OSError) as error:
            self._problem(f"{name}: {error}")
        self._summary.steps[name] = round(time.monotonic() - started, 3)

    def _problem(self, text: str) -> None:
        log.error("Problem in %s", text)
        self._summary.problems.append(stored_path(text))

    def _repair(self, message: str) -> bool:
        """If a failure names a damaged file, find all the damage and make those files again."""
        if not (self._snapshot and any(name in message for name in self._published().files)):
            return False
        log.warning("%s. Verifying the store.", message)
        with self._draft() as draft:
            damage = repair_damage(draft, find_damage(self._store, draft.snapshot))
        for each in damage:
            if each.repaired:
                log.warning("Made %s again, for %d videos.", each.file, len(each.videos))
                self._summary.repaired.append(each.file)
            else:
                self._problem(f"repair: {each.file} is {each.problem}, and could not be made again")
        return any(each.repaired for each in damage)

    def _ingest(self) -> None:
        summary, config = self._summary, self._config
        with self._launcher() as launcher:
            self._snapshot = self._store.latest(self._snapshot)
            presets = self._presets
            if not (presets or self._snapshot.presets):
                presets = {DEFAULT_PRESET: load_preset(DEFAULT_PRESET)}
            draft = Draft(launcher, presets, self._snapshot)
            found = survey(draft, config, self._retry, self._allow_deletions)
            for problem in found.problems:
                self._problem(f"sources: {problem}")
            kinds = ("new", "changed", "moved", "deleted", "waiting")
            summary.files = {"listed": found.files} | {k: len(getattr(found, k)) for k in kinds}
            log.info("Files: %s.", ", ".join(f"{n} {kind}" for kind, n in summary.files.items()))
            if found.waiting:
                log.info("Files written in the last %g minutes wait.", config.settle_minutes)
            if self._dry_run:
                summary.snapshot = draft.snapshot.number
                summary.estimate = estimate(draft, found.spans)
                log.info("%d files would be read, %s.", len(found.spans), summary.estimate)
                return
            try:
                read = ingest(draft, found.spans, publish_minutes=config.publish_minutes)
            finally:
                self._snapshot = draft.published
        summary.refused = {
            v.path: v.reason or "" for v in read.refused if v.reason != STILL_COPYING
        }
        for path, reason in list(summary.refused.items())[:MOST_LOGGED]:
            log.warning("Refused %s (%s)", path, reason)
        summary.files["waiting"] += len(read.refused) - len(summary.refused)
        summary.files["ingested"] = len(read.videos) - len(read.refused)
        summary.files["refused"] = len(summary.refused)

    def _report(self) -> None:
        """The store remembers which videos are yet to be reported, so a dead run's are not lost."""
        summary, snapshot = self._summary, self._published()
        self._outbox.release_hits(snapshot.unreported)
        waiting = [snapshot.by_id[id_] for id_ in snapshot.unreported]
        sources = map(canonical, self._config.sources)
        if not (new := {video.id for source in sources for video in videos_under(source, waiting)}):
            return
        answers = list(self._answers(lambda video: video.id in new))
        if answers:
            text = "".join(render(hits, "json", snapshot.videos) for hits in answers)
            self._outbox.hold_hits(summary.run, min(new), text)
        with self._draft() as draft:
            draft.apply(Change(reported=tuple(sorted(new))))
            draft.publish()
        self._snapshot = draft.published
        summary.hits_file = self._outbox.release_hits(draft.published.unreported)
        summary.hits = sum(map(len, answers))
        if summary.hits_file:
            log.info("%d hits in %d videos are in %s.", summary.hits, len(new), summary.hits_file)

    def _answers(self, admits: Callable[[Video], bool]) -> Iterator[Sequence[Hit | Detection]]:
        config, snapshot = self._config, self._published()
        for query in config.queries:
            if query.text:
                searcher = self._word_searcher(query.preset)
                yield searcher.search_text(
                    {query.name or query.text: query.text}, config.top, admits
                )
            elif query.topics:
                yield self._searcher(query.preset).search(
                    load_topics(query.topics), config.top, admits
                )
        for model in sorted(snapshot.models) if config.models is None else config.models:
            with self._launcher() as launcher:
                yield detect(launcher, snapshot, model, None, config.top, admits)

    def _compact(self) -> None:
        done = self.compact(thorough=False)
        self._summary.bytes["compacted"] = done.bytes_written
        if done.bytes_written:
            log.info("%d chunks and shards are now %d.", done.parts_before, done.parts_after)

    def _clean(self) -> None:
        cleaned = self.clean(keep_days=self._config.keep_days)
        self._published()
        self._summary.bytes |= {"freed": cleaned.bytes, "stored": cleaned.stored_bytes}
        if cleaned.files:
            log.info("Deleted %d files of %.1f MB.", cleaned.files, cleaned.bytes / 1e6)
