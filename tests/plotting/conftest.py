from itertools import combinations
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot as plt
from matplotlib.text import Text

matplotlib.use("Agg")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.fixture(scope="session")
def people():
    """Columns of each kind, some with gaps; a label and a number that follow them."""
    rng, n = np.random.default_rng(0), 1500
    jobs = [f"{a}-{b}" for a in ("Farm", "Office", "Transport") for b in "ABCDEFG"]
    sizes = ["small", "medium", "large", "very large"]
    X = pd.DataFrame(
        {
            "age": np.where(rng.random(n) < 0.15, np.nan, rng.integers(1, 80, n)),
            "hours worked in an ordinary week": rng.normal(40, 10, n).round(1),
            "job": np.where(rng.random(n) < 0.1, None, rng.choice(jobs, n)),
            "size": pd.Categorical(rng.choice(sizes, n), sizes, ordered=True),
            "joined": pd.Timestamp("2020-01-01")
            + pd.to_timedelta(rng.integers(0, 900, n), unit="D"),
            "waited": pd.to_timedelta(rng.integers(0, 600, n), unit="min"),
        }
    )
    number = (
        2.0 * (X["age"] < 20)
        + X.iloc[:, 1] / 15
        + 1.5 * X["job"].isin(jobs[::2])
        + (X["size"] > "medium")
        + (X["joined"] > "2021-03-01")
        + (X["waited"] > "4h")
        + rng.normal(size=n)
    )
    return X, np.where(number > 5.5, "high", "low"), number.rename("pay")


@pytest.fixture(scope="session")
def awkward():
    """Names that matplotlib would read as markup, and how each must be written."""
    names = [
        "'a' \"b\"",
        "back\\slash",
        "<b>&",
        "$\\frac$ $x^2$",
        "_under",
        "Київ Ελλάς",
    ]
    return {name: name for name in names} | {"two\nlines": "two\\nlines"}


@pytest.fixture
def written(tmp_path):
    """Return the lines of text that a figure's SVG file holds."""

    def read(figure):
        with matplotlib.rc_context({"svg.fonttype": "none"}):
            figure.savefig(tmp_path / "figure.svg")
        root = ElementTree.parse(tmp_path / "figure.svg")
        return [text.text for text in root.iterfind(".//{*}text")]

    return read


@pytest.fixture
def assert_legible(monkeypatch):
    """Check that no text of a figure meets another, or passes the figure's edge."""

    def check(figure):
        boxes, draw = {}, Text.draw

        def record(text, renderer):
            draw(text, renderer)
            if text.get_visible() and text.get_text():
                boxes[text] = text.get_window_extent(renderer)

        with monkeypatch.context() as patch:
            patch.setattr(Text, "draw", record)
            figure.canvas.draw()
        assert boxes
        for text, box in boxes.items():
            assert figure.bbox.padded(0.5).count_contains(box.corners()) == 4, text
        # The upright box of slanted text is mostly empty.
        level = [text for text in boxes if text.get_rotation() % 90 == 0]
        for a, b in combinations(level, 2):
            assert not boxes[a].fully_overlaps(boxes[b]), (a, b)
        return boxes

    return check
