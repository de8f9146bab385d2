"""One self-contained HTML page of a model's cross-validated figures."""

import os
from collections.abc import Mapping, Sequence
from importlib import resources
from pathlib import Path
from statistics import NormalDist
from typing import NamedTuple

import jinja2
import numpy as np

from reelsift.arrays import Array
from reelsift.evaluation.detection import TARGET_RATIO, figures, has_both_classes, sweep

SIDE = 240  # of a plot, in pixels
# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#999933", "#888888")


class Axis(NamedTuple):
    title: str
    ticks: tuple[float, ...]  # percentages; the first and last are the ends
    is_normal: bool = False  # spaced as normal deviates, as on a DET plot

    def place(self, shares: Array | Sequence[float]) -> Array:
        """Pixels from the origin."""
        ends = self.ticks[0] / 100, self.ticks[-1] / 100
        values = np.clip([*ends, *shares], *ends)
        if self.is_normal:
            values = np.vectorize(NormalDist().inv_cdf)(values)
        return np.round(SIDE * (values[2:] - values[0]) / (values[1] - values[0]), 1)

    def marks(self) -> list[tuple[float, float]]:
        return list(zip(self.ticks, self.place(np.divide(self.ticks, 100)), strict=True))


FALSE_ALARM = Axis("False alarms (%)", (0.1, 1, 5, 20, 50, 80), is_normal=True)
MISS = Axis("Misses (%)", (1, 5, 20, 50, 80, 95), is_normal=True)
RECALL = Axis("Recall (%)", (0, 25, 50, 75, 100))
PRECISION = Axis("Precision (%)", (0, 25, 50, 75, 100))


class Result(NamedTuple):
    """How one feature did on one label. The curves are the points of SVG polylines."""

    figures: dict[str, float]
    det: str
    precision_recall: str


def write_training_report(
    path: str | os.PathLike[str],
    model_name: str,
    features: Sequence[str],
    held_out: Mapping[str, tuple[Array, Array]],
) -> None:
    """Each label has scores (n, features + 1), the last column fused, and `positive` (n,)."""
    results = {
        label: [_result(column, positive) for column in scores.T]
        for label, (scores, positive) in held_out.items()
    }
    false_alarms = np.geomspace(0.001, 0.95 / TARGET_RATIO)
    template = resources.files(__package__).joinpath("training_report.html")
    page = jinja2.Template(template.read_text(encoding="utf-8"), autoescape=True).render(
        model_name=model_name,
        features=[*features, "fused"],
        colours=[*(COLOURS[at % len(COLOURS)] for at in range(len(features))), "#000"],
        results=results,
        counts={label: (int(np.sum(flags)), len(flags)) for label, (_, flags) in held_out.items()},
        side=SIDE,
        det_axes=(FALSE_ALARM, MISS),
        precision_recall_axes=(RECALL, PRECISION),
        target_line=_line(FALSE_ALARM.place(false_alarms), MISS.place(TARGET_RATIO * false_alarms)),
    )
    Path(path).write_text(page, encoding="utf-8", errors="backslashreplace")


def _result(scores: Array, positive: Array) -> Result | None:
    if not has_both_classes(scores, positive):
        return None
    curve = sweep(scores, positive)
    # Steps, so that the area under the line is AP.
    recall, precision = curve.recall.repeat(2)[1:-1], curve.precision[1:].repeat(2)
    return Result(
        figures(scores, positive),
        _line(FALSE_ALARM.place(curve.false_alarm), MISS.place(curve.miss)),
        _line(RECALL.place(recall), PRECISION.place(precision)),
    )


def _line(x: Array, y: Array) -> str:
    """Points inside a level or upright run are left out: that is nearly all of them."""
    points = np.column_stack([x, SIDE - y])
    points = points[np.diff(points, axis=0, prepend=-1).any(axis=1)]
    is_inside = ((points[:-2] == points[1:-1]) & (points[1:-1] == points[2:])).any(axis=1)
    corners = points[~np.pad(is_inside, 1)]
    return " ".join(f"{across:g},{down:g}" for across, down in corners)
