import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def loans():
    """Make a table with a strong column, its near copy, a weak one, and noise."""

    def make(n=600, seed=0):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame({"income": rng.normal(50, 10, n).round(1)})
        X["wage"] = X["income"] + rng.normal(0, 5, n)
        X["town"] = rng.choice(list("abcd"), n)
        X["noise"] = np.where(rng.random(n) < 0.1, np.nan, rng.normal(size=n))
        risk = (
            2.0 * (X["income"] < 45) + X["town"].isin(["a", "c"]) + rng.normal(size=n)
        )
        return X, np.where(risk > 1.5, "bad", "good"), risk.to_numpy()

    return make
