import re

import numpy as np
import pytest
from sklearn.metrics import average_precision_score

from reelsift.workflows.training_report import SIDE, write_training_report


def test_the_page_escapes_names_and_draws_curves_whose_area_is_ap(tmp_path):
    positive = np.arange(3000) < 200
    scores = np.random.default_rng(0).normal(size=(3000, 3)) + np.outer(positive, [1, np.nan, 2])
    held_out = {"<script>": (scores, positive)}
    write_training_report(tmp_path / "page.html", "<script>", ["<script>", "sound"], held_out)
    page = (tmp_path / "page.html").read_text()
    assert "<script" not in page
    assert page.count("&ndash;") == 4  # for the label and the mean, in both heat maps

    fused = re.findall(r'points="([^"]+)"', page)[-1]
    x, y = np.array([point.split(",") for point in fused.split()], float).T / SIDE
    expected = average_precision_score(positive, scores[:, -1])
    assert np.trapezoid(1 - y, x) == pytest.approx(expected, abs=1e-3)
    assert not (np.diff(x) * np.diff(y)).any()  # No corner is cut.
