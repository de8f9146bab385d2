"""Learning events and concepts, and ranking videos by them."""

from typing import TYPE_CHECKING

from reelsift.collection.base import Base, Location, checked_top
from reelsift.hits import Detection

if TYPE_CHECKING:
    from reelsift.workflows.train import Training

DEFAULT_DETECTION_PRESET = "events"


class Detecting(Base):
    def train(
        self,
        labels: Location,
        model: str,
        *,
        preset: str | None = None,
        concepts: str | None = None,
    ) -> "Training":
        """Learn a model from a table of clips or a folder a label, ingesting what is missing.

        `concepts` names another model, whose scores become further features.
        """
        from reelsift.formats.labels import read_labels
        from reelsift.presets import load_preset, preset_name, trained_as
        from reelsift.workflows.sources import is_media_or_image
        from reelsift.workflows.train import train

        preset = trained_as(preset or DEFAULT_DETECTION_PRESET)
        settings, examples = load_preset(preset), read_labels(labels, is_media_or_image)
        with self._launcher() as launcher:
            return train(launcher, model, examples, preset_name(preset), settings, concepts)

    def detect(self, model: str, *, preset: str | None = None, top: int = 1000) -> list[Detection]:
        """The `top` clips or shots for each of a model's labels."""
        from reelsift.presets import preset_name, trained_as
        from reelsift.workflows.detect import detect

        with self._launcher() as launcher:
            return detect(
                launcher,
                self._published(),
                model,
                preset and preset_name(trained_as(preset)),
                checked_top(top),
            )
