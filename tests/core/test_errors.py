"""Bad input gets an error that names the place and the cause."""

import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from skdtx import PChanceTreeClassifier, PChanceTreeRegressor

X, Y = np.c_[:3], [0, 1, 1]
DAYS = pd.date_range("2024-01-01", periods=3)


def column(cells):
    return pd.DataFrame({"age": cells})


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (column([1, 2, -np.inf]), "'age' holds infinity, first in row 2"),
        (np.array([[1, 2], [3, np.inf], [5, 6]]), "'x1' holds infinity"),
        (sparse.csr_array([[0], [np.inf], [0]]), "'x0' holds infinity"),
        (column([1j, 2, 3]), "Complex.*'age'"),
        (column([[1], [2], [3]]), "'age' cannot be read"),
        (pl.DataFrame({"age": [[1], [2], [3]]}), "'age' cannot be read"),
        (pl.LazyFrame({"age": [1, 2, 3]}), "collect"),
        (
            column([dt.datetime(2024, 1, 1), *DAYS[1:].tz_localize("UTC")]),
            "'age' mixes",
        ),
        (
            pd.DataFrame(np.eye(3), columns=list("aba")),
            "more than one column named 'a'",
        ),
        (column([]), "at least one row"),
        ([1, 2, 3], "2D array"),
        (pd.Series([1, 2, 3]), "2-dimensional"),
    ],
)
def test_bad_x(X, message):
    with pytest.raises((ValueError, TypeError), match=message):
        PChanceTreeClassifier().fit(X, Y)


@pytest.mark.parametrize("Tree", [PChanceTreeClassifier, PChanceTreeRegressor])
@pytest.mark.parametrize(
    "y",
    [
        [0, np.nan, 1],
        ["a", None, "b"],
        ["a", np.nan, "b"],
        ("a", np.nan, "b"),
        pd.Series([0, None, 1], dtype="Int64"),
        pd.Categorical(["a", None, "b"]),
        pl.Series(["a", None, "b"]),
        np.ma.masked_equal([0, -1, 1], -1),
    ],
)
def test_a_missing_target(Tree, y):
    with pytest.raises(ValueError, match=r"missing value in 1 row.*first in row 1"):
        Tree().fit(X, y)


@pytest.mark.parametrize(
    ("Tree", "y", "message"),
    [
        (PChanceTreeClassifier, [0.5, 1.5, 2], "continuous"),
        (PChanceTreeClassifier, pd.Series([1, "a", 1]), "mixes int and str"),
        (PChanceTreeClassifier, [1, "a", 1], "mixes int and str"),
        (PChanceTreeClassifier, [0, 1], "3 and 2"),
        (PChanceTreeClassifier, np.ones((3, 2, 2)), "dim 3"),
        (PChanceTreeClassifier, None, "y is None"),
        (PChanceTreeRegressor, ["1", "2,5", "3"], "finite numbers.*2,5"),
        (PChanceTreeRegressor, [1, np.inf, 3], "infinity"),
        (PChanceTreeRegressor, [1, 1e200, 3], "rescale"),
        (PChanceTreeRegressor, DAYS, "dates or durations"),
    ],
)
def test_bad_y(Tree, y, message):
    with pytest.raises(ValueError, match=message):
        Tree().fit(X, y)


@pytest.mark.parametrize(
    ("weight", "message"),
    [
        ([1, -1, 1], "row 1 the weight -1"),
        ([1, 1, np.nan], "row 2 the weight nan"),
        ([np.inf, 1, 1], "row 0 the weight inf"),
        ([1e308, 1e308, 1], "rescale"),
        ([0, 0, 0], "every weight at zero"),
        ([1, 1], r"shape \(2,\), but X has 3 rows"),
        (["a", "b", "c"], "must hold numbers"),
    ],
)
def test_bad_weights(weight, message):
    with pytest.raises(ValueError, match=f"sample_weight.*{message}"):
        PChanceTreeClassifier().fit(X, Y, weight)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"class_weight": {0: -1}}, "class_weight gives row 0"),
        ({"class_weight": {0: 0, 1: 0}}, "class_weight leaves every weight at zero"),
        ({"class_weight": {"0": 2}}, "not in class_weight"),
        ({"categorical_features": ["Age"]}, r"\['Age'\], which X lacks"),
        ({"categorical_features": [1]}, r"\[1\], which X lacks"),
        ({"categorical_features": [True, False]}, "mask of 2 entries"),
    ],
)
def test_parameters_that_do_not_fit_the_data(params, message):
    with pytest.raises(ValueError, match=message):
        PChanceTreeClassifier(**params).fit(column([1, 2, 3]), Y)


@pytest.mark.parametrize(
    ("fitted", "given", "message"),
    [
        ([1, 2, 3], ["1", "?"], r"held numbers.*\?"),
        ([1, 2, 3], DAYS, "held numbers in fit, but now holds dates"),
        ([1, 2, 3], [np.inf], "holds infinity"),
        (list("abc"), [1, 2], "held text values"),
        ([True, False, True], ["yes"], "held non-text values"),
        (DAYS - DAYS[0], ["5"], "held durations.*without a unit"),
        (DAYS, [1, 2], "held dates in fit, but now holds numbers"),
        (DAYS, ["01/02/2024"], "held dates.*01/02/2024"),
        (DAYS, DAYS.tz_localize("UTC"), "held naive dates"),
        (DAYS.tz_localize("UTC"), DAYS, "held time-zone-aware dates"),
    ],
)
def test_a_column_that_changed_its_kind(fitted, given, message):
    model = PChanceTreeClassifier().fit(column(fitted), Y)
    with pytest.raises(ValueError, match=f"'age' {message}"):
        model.predict(column(given))


@pytest.mark.parametrize(
    ("fitted", "given", "message"),
    [
        (["a", "b"], ["a"], "missing:\n- b"),
        (["a", "b"], ["a", "b", "c"], "unseen at fit time:\n- c"),
        (["a", "b"], ["b", "a"], "same order"),
        ([0, 1], [1, 0], "but fit had them as"),
        ([0, 1], [0], "expecting 2 features"),
    ],
)
def test_wrong_columns(fitted, given, message):
    model = PChanceTreeClassifier().fit(pd.DataFrame(1, range(3), fitted), Y)
    with pytest.raises(ValueError, match=message):
        model.predict(pd.DataFrame(1, range(3), given))


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (np.broadcast_to(0.0, (2 * 10**9, 1)), "rows, and the limit is"),
        (np.broadcast_to(0.0, (10**6, 10**5)), "cells, and the limit is"),
        (sparse.coo_array((2 * 10**9, 1)), "rows, and the limit is"),
    ],
    ids=["rows", "cells", "sparse"],
)
def test_a_huge_table_is_refused_from_its_shape(X, message):
    with pytest.raises(ValueError, match=message):
        PChanceTreeClassifier().fit(X, Y)


def test_too_many_classes():
    with pytest.raises(ValueError, match=r"10,001 classes.*use a regressor"):
        PChanceTreeClassifier().fit(np.c_[:10_001], np.arange(10_001))
