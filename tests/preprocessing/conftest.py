import numpy as np
import pandas as pd
import pytest

from skdtx.preprocessing import (
    CategoryCollapser,
    PChanceDiscretizer,
    SupervisedBinarizer,
    SupervisedTrinarizer,
)

CUTTERS = [SupervisedBinarizer, SupervisedTrinarizer, PChanceDiscretizer]


@pytest.fixture(params=CUTTERS)
def cutter(request):
    return request.param


@pytest.fixture(params=[*CUTTERS, CategoryCollapser])
def binner(request):
    return request.param


@pytest.fixture
def passengers():
    """A made-up table with the columns and the flaws of the raw Titanic data."""
    rng, n = np.random.default_rng(0), 400
    female, age = rng.random(n) < 0.4, rng.integers(1, 70, n).astype(float)
    cabins = pd.Series([f"{rng.choice(list('ABC'))}{rng.integers(60)}" for _ in age])
    X = pd.DataFrame(
        {
            "Id": np.arange(n),
            "Pclass": rng.integers(1, 4, n),
            "Name": [f"Passenger, no. {i}" for i in range(n)],
            "Sex": np.where(female, "female", "male"),
            "Age": np.where(rng.random(n) < 0.2, np.nan, age),
            "Fare": rng.lognormal(3, size=n).round(4),
            "Cabin": cabins.where(rng.random(n) < 0.25),
            "Embarked": pd.Series(rng.choice(list("SCQ"), n)).where(np.arange(n) > 1),
        }
    )
    return X, (rng.random(n) < np.where(female | (age < 12), 0.9, 0.1)).astype(int)
