import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

PLUGIN = Path(__file__).parents[2] / "example_plugin" / "skdtx_example_plugin.py"


def draw_patients(n_rows=600, seed=0):
    """Return a raw table, and whole-numbered times of which a third are censored."""
    rng = np.random.default_rng(seed)
    age, stage = rng.integers(30, 90, n_rows), rng.choice(["I", "II", "III"], n_rows)
    hazard = 0.01 * 4.0 ** (age > 60) * 3.0 ** (stage == "III")
    failure, end = rng.exponential(1 / hazard), rng.uniform(0, 120, n_rows)
    X = pd.DataFrame({"age": age, "stage": stage, "noise": rng.normal(size=n_rows)})
    y = {"time": np.ceil(np.minimum(failure, end)), "event": 1 * (failure <= end)}
    return X.mask(rng.random(X.shape) < 0.02), pd.DataFrame(y)


@pytest.fixture
def draw():
    return draw_patients


@pytest.fixture
def patients():
    return draw_patients()


@pytest.fixture
def trial():
    """A treatment that helps only the old, beside a column that only predicts."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"age": rng.integers(30, 90, 2000), "fitness": rng.random(2000)})
    treated = rng.random(2000) < 0.3
    response = X["fitness"] + 2.0 * treated * (X["age"] > 60) + rng.normal(size=2000)
    return X, pd.DataFrame({"treated": treated, "response": response})


@pytest.fixture(scope="session")
def uplift():
    return runpy.run_path(str(PLUGIN))["Uplift"]()
