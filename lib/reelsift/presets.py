"""Presets: named settings for the one pipeline, and the fingerprints of its stages."""

import tomllib
from importlib import resources
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np

from reelsift.arrays import Array, Ragged
from reelsift.codebooks.codebook import Codebook
from reelsift.encoding.codes import Codes
from reelsift.encoding.histograms import NodeCounts, Signatures
from reelsift.errors import InputError
from reelsift.features.detectors import OrientedGrid
from reelsift.features.local import LocalFeatures
from reelsift.formats.spreadsheet import read_text
from reelsift.media.borders import content_box
from reelsift.search.glocal import Glocal
from reelsift.search.intersection import Intersection
from reelsift.search.knn import NearestVotes
from reelsift.search.ratio_test import RatioTest
from reelsift.search.voting import Voting
from reelsift.settings import Count, Settings, fingerprint


class Examples(Settings, frozen=True):
    """How example pictures are described, where that differs from frames."""

    mirrored: bool = False  # Also look for each one's mirror image.
    dense: OrientedGrid | None = None  # Further keypoints inside the mask, for small objects.
    most_dense: Count = 200  # More would drown the keypoints that frames are indexed by.
    most_inside: Count = 100_000  # keypoints
    most_outside: int = 100_000
    least_inside: int = 0  # An object with fewer keypoints is looked at more closely.


class Index(Settings, frozen=True):
    codebook: Codebook
    encoding: Codes | NodeCounts | Signatures


class Channel(Settings, frozen=True):
    """A stage's fingerprint covers its inputs', so presets share exactly the work they can."""

    rate: Annotated[float, msgspec.Meta(ge=0.01, le=100)] = 1.0  # frames a second
    features: LocalFeatures = LocalFeatures()
    index: Index | None = None  # None searches the descriptors themselves.
    examples: Examples = Examples()

    @property
    def features_stage(self) -> str:
        return fingerprint(self.rate, self.features)

    @property
    def codebook_stage(self) -> str:
        assert self.index
        return fingerprint(self.features_stage, self.index.codebook)

    def index_stage(self, vocabulary_sha256: str) -> str:
        return fingerprint(self.features_stage, self.index, vocabulary_sha256)

    def extract(self, picture: Array) -> Ragged:
        return self.features.extract(picture, content_box(picture))

    def warm_up(self) -> Ragged:
        """Load or compile the extractor's kernels, by describing some noise."""
        return self.extract(np.random.default_rng(0).integers(0, 256, (48, 48, 3), np.uint8))


class Preset(Settings, frozen=True):
    channels: Annotated[tuple[Channel, ...], msgspec.Meta(min_length=1)]
    scorer: RatioTest | NearestVotes | Intersection | Glocal | Voting

    def __post_init__(self) -> None:
        for channel in self.channels:
            encoding = channel.index and channel.index.encoding.__struct_config__.tag
            if encoding != self.scorer.ENCODING:
                raise ValueError(f"this scorer needs the index encoding {self.scorer.ENCODING}")
            is_plain_sift = channel.features.descriptor == "sift"
            if (channel.examples.mirrored or encoding == "codes") and not is_plain_sift:
                raise ValueError("mirrored examples and codes need the descriptor sift")
            if encoding == "codes" and channel.index and channel.index.codebook.space != "root":
                raise ValueError("codes need the codebook space root")
        if len(self.channels) > 1 and not isinstance(self.scorer, Intersection | Glocal):
            raise ValueError("this scorer takes one channel")

    @classmethod
    def parse(cls, settings: dict[str, Any], origin: str) -> "Preset":
        try:
            return msgspec.convert(settings, cls)
        except msgspec.ValidationError as error:
            raise InputError(f"{origin}: {error}") from error

    def as_stored(self) -> dict[str, Any]:
        """With every default spelt out, so that a later release reads the same settings."""
        return msgspec.json.decode(msgspec.json.encode(self))


def shipped_presets() -> dict[str, Path]:
    folder = Path(str(resources.files("reelsift_conf"))) / "presets"
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def preset_name(name_or_file: str) -> str:
    return Path(name_or_file).stem if name_or_file.endswith(".toml") else name_or_file


def load_preset(name_or_file: str) -> Preset:
    path = name_or_file if name_or_file.endswith(".toml") else shipped_presets().get(name_or_file)
    if not path:
        choices = ", ".join(shipped_presets())
        raise InputError(f"no preset is called {name_or_file!r}; use one of {choices}")
    try:
        return Preset.parse(tomllib.loads(read_text(path)), name_or_file)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{name_or_file}: {error}") from error
