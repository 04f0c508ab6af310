"""HyperoptSearchCV on a real Dask cluster of worker processes."""

import os
import signal

import pytest
from distributed import Client, LocalCluster
from joblib import parallel_config
from numpy.testing import assert_array_equal
from scipy import stats
from sklearn.datasets import load_diabetes
from sklearn.linear_model import Ridge

from skdtx.model_selection import HyperoptSearchCV

X, y = load_diabetes(return_X_y=True)  # large enough that joblib would scatter it


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            processes=True,
            host="127.0.0.1",
            protocol="tcp://",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


def search(scoring, **options):
    space = {"alpha": stats.loguniform(1e-4, 10)}
    options |= {"n_iter": 16, "cv": 3, "random_state": 0}
    return HyperoptSearchCV(Ridge(), space, scoring=scoring, **options).fit(X, y)


def assert_equals_a_serial_search(results):
    serial = search("r2").cv_results_
    assert results["params"] == serial["params"]
    assert_array_equal(results["mean_test_score"], serial["mean_test_score"])


def test_fits_run_on_the_workers_and_give_the_serial_result(client):
    def scoring(model, X, y):
        return {"score": model.score(X, y), "pid": os.getpid()}

    with parallel_config(backend="dask"):
        results = search(scoring, refit="score", n_jobs=-1).cv_results_
    assert_equals_a_serial_search(results)
    assert set(results["split0_test_pid"]) <= set(client.run(os.getpid).values())


@pytest.mark.parametrize("n_lost", [1, 2])
def test_the_loss_of_workers_changes_nothing(client, tmp_path, n_lost):
    """With both gone, no copy of any data that was left on the workers survives."""
    client.wait_for_workers(2, timeout=120)
    victims = sorted(client.run(os.getpid).values())[:n_lost]
    checkpoint = tmp_path / "search.jsonl"

    def scoring(model, X, y):
        if os.getpid() in victims and len(checkpoint.read_text().splitlines()) > 5:
            (tmp_path / f"{os.getpid()}.lost").touch()
            os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
        return model.score(X, y)

    with parallel_config(backend="dask"):
        results = search(scoring, checkpoint=checkpoint, n_jobs=-1).cv_results_
    assert sorted(int(file.stem) for file in tmp_path.glob("*.lost")) == victims
    assert_equals_a_serial_search(results)
