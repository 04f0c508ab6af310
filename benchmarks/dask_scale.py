"""A tree of depth 8 from Parquet files, on two Dask workers of 2 GB each."""

import argparse
import tempfile
import threading
import time
from pathlib import Path

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import psutil
from _common import show
from distributed import Client, LocalCluster, get_client
from sklearn.metrics import accuracy_score, r2_score

from skdtx import PChanceTreeClassifier, PChanceTreeRegressor

COLUMNS = [f"x{j}" for j in range(20)]
FILE_ROWS, DEPTH = 500_000, 8


def table(seed, n_rows=FILE_ROWS):
    """Return rows whose targets depend on half of the columns."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(len(COLUMNS), n_rows))
    amount = x[:8].sum(axis=0) / 2 + x[8] * x[9] + rng.normal(size=n_rows)
    columns = dict(zip(COLUMNS, x, strict=True))
    return pd.DataFrame(columns | {"amount": amount, "label": (amount > 0) * 1})


def write(path, seed):
    table(seed).to_parquet(path, index=False, use_dictionary=False)


def read(files, target):
    rows = dd.read_parquet(files)
    return rows[COLUMNS], rows[target]


def ours(files, target):
    Tree = PChanceTreeClassifier if target == "label" else PChanceTreeRegressor
    return Tree(max_depth=DEPTH, max_bins=255).fit(*read(files, target))


def peer(files, target):
    from xgboost import dask as xgboost
    from xgboost.collective import Config

    client, local = get_client(), Config(tracker_host_ip="127.0.0.1")
    objective = "binary:logistic" if target == "label" else "reg:squarederror"
    settings = {"objective": objective, "max_depth": DEPTH, "max_bin": 255, "eta": 1}
    # Tuning would give X and y unlike partitions, which xgboost refuses.
    with dask.config.set({"optimization.tune.active": False}):
        rows = xgboost.DaskQuantileDMatrix(client, *read(files, target), max_bin=255)
    return xgboost.train(client, settings, rows, num_boost_round=1, coll_cfg=local)


def held_out_score(model, target):
    """Return the accuracy or R² on new rows, to show that the trees are alike."""
    rows = table(10**6, 100_000)
    if isinstance(model, dict):
        predicted = model["booster"].inplace_predict(rows[COLUMNS])
    else:
        predicted = model.predict(rows[COLUMNS])
    if target == "label":
        return accuracy_score(rows[target], predicted > 0.5)
    return r2_score(rows[target], predicted)


def worker_processes(client):
    return [psutil.Process(pid) for pid in client.run(_pid).values()]


def _pid():
    return psutil.Process().pid


def cpu_seconds(processes):
    return np.array([sum(process.cpu_times()[:2]) for process in processes])


def measured(client, fit, files, target):
    """Fit, and return the time and the peak memory. The scheduler is in the client."""
    processes, done = [psutil.Process(), *worker_processes(client)], threading.Event()
    peaks = np.zeros(len(processes))

    def watch():
        while not done.wait(0.05):
            np.maximum(peaks, [each.memory_info().rss for each in processes], out=peaks)

    (watcher := threading.Thread(target=watch)).start()
    start, cpu = time.perf_counter(), cpu_seconds(processes)
    try:
        model = fit(files, target)
    finally:
        done.set()
    seconds, cpu = time.perf_counter() - start, cpu_seconds(processes) - cpu
    watcher.join()
    return {
        "fit": fit.__name__,
        "target": target,
        "rows": len(files) * FILE_ROWS,
        "seconds": seconds,
        "client CPU s": cpu[0],
        "workers' CPU s": cpu[1:].sum(),
        "client GB": peaks[0] / 1e9,
        "worker GB": peaks[1:].max() / 1e9,
        "score": held_out_score(model, target),
    }


def main(client, folder, n_files, fits):
    files = [str(folder / f"{i:04}.parquet") for i in range(n_files)]
    client.gather(client.map(write, files, range(n_files)))
    for fit in fits:
        fit(files[:2], "label")  # so that the workers have made their imports
        show([measured(client, fit, files, target) for target in ("label", "amount")])


def local_cluster(memory):
    return LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        memory_limit=memory,
        host="127.0.0.1",
        protocol="tcp://",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--alone", action="store_true", help="leave xgboost out")
    asked = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        local_cluster("2GB" if asked.alone else "4GB") as cluster,  # xgboost needs more
        Client(cluster) as client,
    ):
        fits = [ours] if asked.alone else [ours, peer]
        main(client, Path(folder), asked.rows // FILE_ROWS, fits)
