"""Learning events and concepts, and ranking videos by them."""

from collections.abc import Mapping

from reelsift.collection.base import NEURAL, Base, Location, checked_top, word_presets
from reelsift.errors import InputError
from reelsift.hits import Detection
lazy from reelsift.formats.kits import Kit, read_kits
lazy from reelsift.formats.labels import read_labels
lazy from reelsift.presets import load_preset, preset_name, trained_as
lazy from reelsift.workflows.detect import detect
lazy from reelsift.workflows.filters import Admits, Filter
lazy from reelsift.workflows.kit_queries import Reading, choose_bank, phrases_of, rank_by_phrases
lazy from reelsift.workflows.models import Model
lazy from reelsift.workflows.sources import is_media_or_image
lazy from reelsift.workflows.train import Training, train
lazy from reelsift.workflows.words import detect_by_words, phrase_scores

DEFAULT_DETECTION_PRESET = "events"
DEFAULT_BANK_PRESET = "tno-med-zero"


class Detecting(Base):
    def train(
        self,
        labels: Location,
        model: str,
        *,
        preset: str | None = None,
        concepts: str | None = None,
        kits: Location | None = None,
        ontology: Location | None = None,
        senses: Mapping[str, str] | None = None,
    ) -> Training:
        """Learn a model from a table of clips or a folder a label, ingesting what is missing.

        `concepts` names another model, whose scores become further features. With `kits`, each
        label's kit chooses among those concepts, as in `detect_kits`.
        """
        if (ontology or senses) and not kits:
            raise InputError("--ontology and --sense go with --kits")
        preset = trained_as(preset or ("tno-med" if kits else DEFAULT_DETECTION_PRESET))
        settings, examples = load_preset(preset), read_labels(labels, is_media_or_image)
        ask = Reading(read_kits(kits), ontology, senses or {}).queries_for if kits else None
        if kits:
            concepts = choose_bank(self._store.latest(), DEFAULT_BANK_PRESET, concepts)
        with self._launcher() as launcher:
            return train(launcher, model, examples, preset_name(preset), settings, concepts, ask)

    def detect(
        self,
        model: str,
        *,
        preset: str | None = None,
        top: int = 1000,
        within: Filter | None = None,
    ) -> list[Detection]:
        """The `top` clips or shots for each of a model's labels."""
        snapshot, top = self._published(), checked_top(top)
        admits = within.checked(snapshot.searchable) if within else None
        preset = preset and preset_name(trained_as(preset))
        with self._launcher() as launcher:
            return detect(launcher, snapshot, model, preset, top, admits)

    def detect_kits(
        self,
        kits: Location | Mapping[str, Kit],
        *,
        preset: str | None = None,
        concepts: str | None = None,
        ontology: Location | None = None,
        senses: Mapping[str, str] | None = None,
        top: int = 1000,
        within: Filter | None = None,
    ) -> list[Detection]:
        """The `top` clips for each event kit, with no examples. Queries are logged as INFO.

        `concepts` is the bank that words are mapped to: a model, or "neural" for any phrase.
        `senses` says what words mean, as in {"bank": "bank.n.01"}.
        """
        snapshot, top = self._published(), checked_top(top)
        admits = within.checked(snapshot.searchable) if within else None
        kits = kits if isinstance(kits, Mapping) else read_kits(kits)
        reading = Reading(kits, ontology, senses or {})
        if concepts == NEURAL and NEURAL not in snapshot.models:
            return self._detect_by_phrases(reading, top, admits)
        is_for_chain = concepts or ontology or senses
        preset, embedded = preset and preset_name(preset), word_presets(snapshot)
        if preset in (NEURAL, *embedded) or (embedded and not (preset or is_for_chain)):
            if is_for_chain:
                raise InputError(f"--preset {preset} takes no bank, --ontology or --sense")
            return detect_by_words(self._word_searcher(preset), kits, top, admits)
        if preset and preset not in snapshot.presets:
            load_preset(preset)  # A misspelling has its own message.
        bank = choose_bank(snapshot, preset or DEFAULT_BANK_PRESET, concepts)
        queries = reading.queries(Model.named(self._store, snapshot, bank).record.labels)
        with self._launcher() as launcher:
            return detect(launcher, snapshot, bank, preset, top, admits, queries)

    def _detect_by_phrases(self, reading: Reading, top: int, admits: Admits) -> list[Detection]:
        searcher, queries = self._word_searcher(None), reading.open_queries()
        # Of all videos, so that a filter changes no z-score.
        scores, times = phrase_scores(searcher, phrases_of(queries))
        return list(rank_by_phrases(searcher.snapshot, queries, scores, times, top, admits))
