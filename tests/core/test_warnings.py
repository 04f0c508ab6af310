"""Input that reads well but was probably meant otherwise gets one warning."""

from io import StringIO

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from skdtx import PChanceTreeClassifier, PChanceTreeClassifierCV

pytestmark = pytest.mark.filterwarnings("error")

NUMBERS = [str(number) for number in range(20)]
PEOPLE = pd.DataFrame(
    {"age": [39, 50, 28, 61], "job": ["clerk", "cook"] * 2, "pay": [2.5, 3, 1, 4]}
)


def fit(X):
    X = X if isinstance(X, pd.DataFrame) else pd.DataFrame({"size": X})
    return PChanceTreeClassifier(maxpchance=1).fit(X, np.arange(len(X)) % 2)


def the_warning(call, *arguments):
    with pytest.warns(UserWarning) as caught:
        call(*arguments)
    (warning,) = caught
    assert warning.filename == __file__
    return str(warning.message)


@pytest.mark.parametrize(
    ("cells", "offender"),
    [
        ([*NUMBERS, "?"], "?"),
        ([*NUMBERS, *[" ?"] * 30], " ?"),
        ([*range(20), "none"], "none"),
        (["0", "1"] * 10 + ["-"], "-"),
        (["1", "2,5", "3,25"], "2,5"),
        (["900", "1,200.50"], "1,200.50"),
        (["$5", "$7"], "$5"),
        (["12%", "15%"], "12%"),
        (["(5)", "7"], "(5)"),
    ],
)
def test_numbers_as_text(cells, offender):
    message = the_warning(fit, cells)
    assert "'size' is nearly all numbers" in message
    assert repr(offender) in message


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y %H:%M"])
def test_dates_as_text(form):
    cells = pd.date_range("2024-01-01", periods=4).strftime(form)
    assert "'size' is dates written as text" in the_warning(fit, cells)


def test_integers_that_float64_merges():
    X = np.c_[[2**60, 2**60 + 1]]
    assert "'x0' holds integers" in the_warning(PChanceTreeClassifier().fit, X, [0, 1])
    assert "'size' holds integers" in the_warning(fit, pd.array([*X[:, 0], None]))


@pytest.mark.parametrize("other", ["Male", "male ", " male", "male."])
def test_two_spellings_in_fit(other):
    message = the_warning(fit, ["male", "female", other])
    assert f"'size' holds both 'male' and {other!r}" in message


@pytest.mark.parametrize("given", ["new york", " New York", "NewYork", "New York."])
def test_an_unseen_category_that_is_nearly_a_known_one(given):
    model = fit(["New York", "Bonn"])
    message = the_warning(model.predict, pd.DataFrame({"size": ["Bonn", given]}))
    assert f"'size' holds {given!r}" in message
    assert "'New York'" in message


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([">50K", ">50K.", "<=50K"], "both '>50K' and '>50K.'"),
        (["yes", "no", "yes "], "both 'yes' and 'yes '"),
        (["Y", "N", " Y"], "both ' Y' and 'Y'"),
        (["yes", "no", " ?"], "the label ' ?'"),
    ],
)
def test_doubtful_labels(y, message):
    assert message in the_warning(PChanceTreeClassifier().fit, np.c_[:3], y)


def test_scoring_against_labels_that_are_spelt_otherwise():
    model = PChanceTreeClassifier().fit(np.c_[:2], ["<=50K", ">50K"])
    message = the_warning(model.score, np.c_[:2], ["<=50K.", ">50K."])
    assert "'<=50K.', which differs from the class '<=50K'" in message


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        (PEOPLE.to_csv(), "index_col=0"),
        (PEOPLE.to_csv(index=False, header=False), "header=None"),
        ("5,1,1,2\n4,1,3,2\n6,2,1,1\n", "header=None"),
        (PEOPLE.to_csv(index=False, sep=";"), "wrong sep"),
        (PEOPLE.to_csv(index=False, sep="\t"), "wrong sep"),
    ],
)
def test_a_file_that_was_read_the_wrong_way(text, advice):
    assert advice in the_warning(fit, pd.read_csv(StringIO(text)))


@pytest.mark.parametrize(
    "X",
    [
        PEOPLE,
        ["1", "2", "3", "4+"],
        ["A/5 21171", "113803", "PC 17599", "373450"],
        [2**60, 2**61],
        ["a", "A", "b", "B"],
        ["Smith, J.", "Jones, K."],
        pd.Categorical(NUMBERS),
        pd.DataFrame(np.eye(3) * 9, columns=["0", "1", "2"]),
        pd.DataFrame(np.eye(3) * 9000, columns=["2019", "2020", "2021"]),
    ],
)
def test_sound_input_gets_no_warning(X):
    assert fit(X).get_n_leaves() > 1


def test_a_warning_points_at_the_users_line_through_any_wrapper():
    X, y = pd.DataFrame({"size": [*NUMBERS[1:], "?"]}), [0, 1] * 10
    assert "'?'" in the_warning(PChanceTreeClassifierCV(scoring="f1").fit, X, y)
    with pytest.warns(UserWarning, match="nearly all numbers") as caught:
        cross_val_score(make_pipeline(PChanceTreeClassifier()), X, y, cv=2)
    assert {warning.filename for warning in caught} == {__file__}
