"""Encodings that pool descriptors into one vector, for classifiers."""

import numpy as np

from reelsift.arrays import Array, Ragged, sum_runs, take
from reelsift.codebooks.tree import VocabularyTree
from reelsift.encoding.encoding import Encoding
from reelsift.settings import Count

SEGMENT = 4  # seconds that share a row; it must divide encoding.STRETCH


class Pooling(Encoding, frozen=True):
    """Sums add up over time, so a shot's or a clip's vector comes from those of its parts."""

    keyframes: Count | None = None  # Keep this many frames of each shot apart, and rank shots.

    @property
    def keeps_shots_whole(self) -> bool:
        return bool(self.keyframes)

    def sums(self, features: Ragged, vectors: Array, tree: VocabularyTree) -> Array:
        """(frames, n) float32. A row depends on its own frame alone, and is 0 for an empty one."""
        raise NotImplementedError

    def normalise(self, sums: Array, words: int) -> Array:
        """What a classifier sees, float32, for rows of added sums."""
        raise NotImplementedError

    def encode(self, features: Ragged, vectors: Array, tree: VocabularyTree) -> Ragged:
        sums = self.sums(features, vectors, tree).astype(np.float32, copy=False)
        return Ragged.flat(features.rows | {"sums": sums})

    def build(self, frames: Ragged, tree: VocabularyTree) -> tuple[Ragged, None]:
        """A row for each keyframe, or for each segment."""
        rows = {name: frames.rows[name] for name in ("video", "time", "sums")}
        if self.keyframes:
            _, firsts, counts = np.unique(
                frames.rows["shot"], return_index=True, return_counts=True
            )
            spaced = (np.arange(self.keyframes) + 0.5) / self.keyframes
            picks = firsts[:, None] + (counts[:, None] * spaced).astype(int)
            return Ragged.flat(take(rows, np.unique(picks))), None
        rows["time"] = rows["time"].round(3) // SEGMENT * SEGMENT
        firsts = np.flatnonzero(
            np.diff(rows["time"], prepend=-1).astype(bool)
            | np.diff(rows["video"], prepend=-1).astype(bool)
        )
        sums = sum_runs(rows.pop("sums"), firsts)
        return Ragged.flat(take(rows, firsts) | {"sums": sums}), None
