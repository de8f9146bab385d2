"""The nightly run's settings, from a TOML file."""

import os
import re
import tomllib
from typing import Annotated, Any

import msgspec
from msgspec.structs import replace

from reelsift.errors import InputError
from reelsift.formats.spreadsheet import TextPath, read_text
from reelsift.settings import Count, Positive, Settings

PUBLISH_MINUTES = 15.0  # between the snapshots of a long ingestion
KEEP_DAYS = 7.0  # for which a replaced snapshot can be rolled back to
MOST_BYTES = 1 << 20

Text = Annotated[str, msgspec.Meta(pattern=r"\S")]
Amount = Annotated[float, msgspec.Meta(ge=0)]

_LISTS = ("sources", "presets", "conf", "models", "queries")


class StandingQuery(Settings, frozen=True):
    topics: Text | None = None  # a folder of topics, or a topic file
    text: Text | None = None
    name: Text | None = None  # of a text; by default the text itself
    preset: Text | None = None

    def __post_init__(self) -> None:
        if bool(self.topics) == bool(self.text):
            raise ValueError("a query needs either topics or text")


class NightlyConfig(Settings, frozen=True):
    store: Text
    sources: Annotated[tuple[Text, ...], msgspec.Meta(min_length=1)]
    presets: tuple[Text, ...] = ()  # besides those that the store has
    output: Text = "nightly"  # a local folder, for summaries and hits
    metrics: Text | None = None  # by default, reelsift.prom in that folder
    models: tuple[Text, ...] | None = None  # by default, all
    queries: tuple[StandingQuery, ...] = ()
    top: Count = 100
    settle_minutes: Amount = 5.0  # A file written more lately may still be being copied.
    most_deleted_percent: Annotated[float, msgspec.Meta(ge=0, le=100)] = 25.0  # of a source
    keep_days: Amount = KEEP_DAYS
    publish_minutes: Amount = PUBLISH_MINUTES
    runner: Text | None = None
    conf: tuple[Text, ...] = ()
    cores: Count | None = None
    chunk_mb: Positive = 128.0


def read_config(path: TextPath) -> NightlyConfig:
    """Its paths come back absolute; relative ones start from the file's own folder."""
    if os.path.isfile(path) and os.path.getsize(path) > MOST_BYTES:
        raise InputError(f"{path}: over {MOST_BYTES >> 20} MiB, so it is no nightly config")
    try:
        config = msgspec.convert(_tidy(tomllib.loads(read_text(path))), NightlyConfig, strict=False)
    except (ValueError, msgspec.ValidationError, RecursionError) as error:
        known = ", ".join(NightlyConfig.__struct_fields__)
        advice = f"; the settings are {known}" if "unknown field" in str(error) else ""
        if advice and "$.queries" in str(error):
            advice = "; a query has topics, text, name and preset, and other settings go above it"
        cause = re.sub(r"Expected `str` matching regex \S+", "A value is blank", str(error))
        raise InputError(f"{path}: {cause}{advice}") from None
    folder = os.path.dirname(os.path.abspath(path))

    def place(name: str) -> str:
        return name if "://" in name else os.path.join(folder, os.path.expanduser(name))

    def preset(name: str) -> str:
        return place(name) if name.endswith(".toml") else name.lower()

    if "://" in config.output + (config.metrics or ""):
        raise InputError(f"{path}: output and metrics must be local paths")
    return replace(
        config,
        store=place(config.store),
        sources=tuple(map(place, config.sources)),
        presets=tuple(map(preset, config.presets)),
        output=place(config.output),
        metrics=place(config.metrics or os.path.join(config.output, "reelsift.prom")),
        queries=tuple(
            replace(q, topics=q.topics and place(q.topics), preset=q.preset and preset(q.preset))
            for q in config.queries
        ),
        runner=config.runner and config.runner.lower(),
        conf=tuple(map(place, config.conf)),
    )


def _tidy(value: Any) -> Any:
    """Keys in one spelling, and a list where one value stands for it."""
    if isinstance(value, list):
        return list(map(_tidy, value))
    if not isinstance(value, dict):
        return value
    table = {}
    for given, own in value.items():
        if (key := "_".join(given.lower().replace("-", " ").split())) in table:
            raise ValueError(f"{key} is set twice")
        table[key] = _tidy([own] if key in _LISTS and not isinstance(own, list) else own)
    return table
