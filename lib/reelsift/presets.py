"""Presets: named settings for the one pipeline, and the fingerprints of its stages."""

import tomllib
from collections.abc import Mapping
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np

from reelsift.arrays import Array, Ragged, take
from reelsift.codebooks.codebook import Codebook
from reelsift.encoding.bag_of_words import BagOfWords
from reelsift.encoding.codes import Codes
from reelsift.encoding.histograms import NodeCounts, Signatures
from reelsift.encoding.offsets import Offsets
from reelsift.encoding.pooling import Pooling
from reelsift.encoding.vlad import Vlad
from reelsift.errors import InputError
from reelsift.features.choices import AnyExtractor
from reelsift.features.detectors import OrientedGrid
from reelsift.features.embedding import Embedding
from reelsift.features.extractor import MotionExtractor, PictureExtractor
from reelsift.features.local import LocalFeatures
from reelsift.formats.spreadsheet import read_text
from reelsift.learning.detector import Detector
from reelsift.media.borders import content_box
from reelsift.search.fused import Fused
from reelsift.search.glocal import Glocal
from reelsift.search.intersection import Intersection
from reelsift.search.knn import NearestVotes
from reelsift.search.ratio_test import RatioTest
from reelsift.search.scorer import Scorer
from reelsift.search.similarity import Similarity
from reelsift.search.voting import Voting
from reelsift.settings import Count, Settings, fingerprint
from reelsift.store.records import Vocabulary

AnyScorer = RatioTest | NearestVotes | Intersection | Glocal | Voting | Similarity | Fused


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
    encoding: Codes | NodeCounts | Signatures | BagOfWords | Vlad | Offsets


class Channel(Settings, frozen=True):
    """A stage's fingerprint covers its inputs', so presets share exactly the work they can."""

    name: str = ""  # for reports
    rate: Annotated[float, msgspec.Meta(ge=0.01, le=100)] = 1.0  # samples a second
    most_samples: Count | None = None  # A longer video is sampled more slowly.
    every_shot: bool = True  # A shot between two samples gets one of its own.
    skip_still: bool = False  # Leave out a picture that hardly differs from its shot's last one.
    features: AnyExtractor = LocalFeatures()
    index: Index | None = None  # None searches the descriptors themselves.
    examples: Examples = Examples()

    @property
    def features_stage(self) -> str:
        sampling = self.rate, self.most_samples, self.every_shot, self.skip_still
        return fingerprint(*sampling, self.features)

    @property
    def codebook_stage(self) -> str:
        return fingerprint(self.features_stage, self.index and self.index.codebook)

    def searched_stage(self, vocabularies: Mapping[str, Vocabulary]) -> str:
        """The stage whose parts a query or a model reads."""
        if not self.index:
            return self.features_stage
        vocabulary = vocabularies.get(self.codebook_stage)
        return fingerprint(self.features_stage, self.index, vocabulary and vocabulary.file.sha256)

    @property
    def context(self) -> float:
        """Seconds of neighbouring video on which a sample can depend."""
        motion = self.features
        window = motion.frames / motion.frame_rate if isinstance(motion, MotionExtractor) else 0
        return window + self.every_shot / self.rate

    def rate_for(self, duration: float) -> float:
        return (
            min(self.rate, self.most_samples / duration)
            if self.most_samples and duration
            else self.rate
        )

    def extract(self, picture: Array) -> Ragged:
        assert isinstance(self.features, PictureExtractor)
        return self.features.extract(picture, content_box(picture))

    def blank(self) -> Ragged:
        """A row that describes nothing. The first call loads or compiles the extractor."""
        return _blank(self.features)


@cache
def _blank(extractor: AnyExtractor) -> Ragged:
    noise = extractor.describe_noise()
    rows = {
        name: np.full_like(column, name in ("width", "height"))
        for name, column in noise.rows.items()
    }
    return Ragged(rows, np.zeros(2, np.int64), take(noise.items, slice(0)))


class Preset(Settings, frozen=True):
    """Channels, and either a scorer for `search` or a detector for `train` and `detect`."""

    channels: Annotated[tuple[Channel, ...], msgspec.Meta(min_length=1)]
    scorer: AnyScorer | None = None
    detector: Detector | None = None
    least_in_folder: int = 0  # Examples that a concept needs, if more than the detector does.

    def __post_init__(self) -> None:
        if len({(c.features_stage, c.index) for c in self.channels}) < len(self.channels):
            raise ValueError("two channels are the same")
        if self.scorer and not self.detector:
            self._check_for_search(self.scorer)
        elif self.detector and not self.scorer:
            encodings = [channel.index and channel.index.encoding for channel in self.channels]
            keyframes = {each.keyframes if isinstance(each, Pooling) else 0 for each in encodings}
            if 0 in keyframes or len(keyframes) > 1:
                raise ValueError("a detector needs pooled encodings, all with the same keyframes")
        else:
            raise ValueError("give either a scorer or a detector")

    def _check_for_search(self, scorer: Scorer) -> None:
        wanted = 2 if isinstance(scorer, Fused) else 1
        if len(self.channels) != wanted and not isinstance(scorer, Intersection | Glocal):
            raise ValueError(f"this scorer takes {'two channels' if wanted > 1 else 'one channel'}")
        for number, channel in enumerate(self.channels):
            own = scorer.of_channel(number)
            encoding = channel.index and channel.index.encoding.__struct_config__.tag
            if isinstance(own, Similarity):
                if encoding or not isinstance(channel.features, Embedding):
                    raise ValueError("similarity needs embeddings, with no index")
                continue
            if encoding != own.ENCODING or not isinstance(channel.features, LocalFeatures):
                raise ValueError(f"this scorer needs local features, encoded as {own.ENCODING}")
            is_plain_sift = channel.features.descriptor == "sift"
            if (channel.examples.mirrored or encoding == "codes") and not is_plain_sift:
                raise ValueError("mirrored examples and codes need the descriptor sift")
            if encoding == "codes" and channel.index and channel.index.codebook.space != "root":
                raise ValueError("codes need the codebook space root")

    @classmethod
    def parse(cls, settings: dict[str, Any], origin: str) -> Preset:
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


def trained_as(name_or_file: str) -> str:
    """The preset that `train` uses when it is given this one."""
    other = str(_read(name_or_file).get("trained_as", ""))
    is_file = other.endswith(".toml")
    return str(Path(name_or_file).parent / other) if is_file else other or name_or_file


def load_preset(name_or_file: str) -> Preset:
    """A file that says `based_on` adds channels to that preset's, and replaces its other keys."""
    settings = _read(name_or_file)
    settings.pop("trained_as", None)
    if "based_on" in settings:
        name, added = settings.pop("based_on"), settings.get("channels", [])
        if name not in tuple(shipped_presets()) or not isinstance(added, list):
            raise InputError(f"{name_or_file}: based_on must name a preset that reelsift ships")
        base = load_preset(name).as_stored()
        settings = base | settings | {"channels": base["channels"] + added}
    return Preset.parse(settings, name_or_file)


def _read(name_or_file: str) -> dict[str, Any]:
    path = name_or_file if name_or_file.endswith(".toml") else shipped_presets().get(name_or_file)
    if not path:
        choices = ", ".join(shipped_presets())
        raise InputError(f"no preset is called {name_or_file!r}; use one of {choices}")
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{name_or_file}: {error}") from error
