"""A tree of depth 8 from Parquet files, on two Dask workers of 2 GB each."""

import argparse
import contextlib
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
FAR_ROWS, FAR_WORKERS, LINK_MB_A_SECOND = 1e9, 50, 125  # for the estimate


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


def classifier(files, verbose=0):
    model = PChanceTreeClassifier(max_depth=DEPTH, max_bins=255, verbose=verbose)
    return model.fit(*read(files, "label"))


def regressor(files, verbose=0):
    model = PChanceTreeRegressor(max_depth=DEPTH, max_bins=255, verbose=verbose)
    return model.fit(*read(files, "amount"))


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


def measured(client, name, target, fit, files, *arguments):
    """Fit, and return the time and the peak memory. The scheduler is in the client."""
    processes, done = [psutil.Process(), *worker_processes(client)], threading.Event()
    peaks = np.zeros(len(processes))

    def watch():
        while not done.wait(0.05):
            np.maximum(peaks, [each.memory_info().rss for each in processes], out=peaks)

    (watcher := threading.Thread(target=watch)).start()
    start, cpu = time.perf_counter(), cpu_seconds(processes)
    try:
        model = fit(files, *arguments)
    finally:
        done.set()
    seconds, cpu = time.perf_counter() - start, cpu_seconds(processes) - cpu
    watcher.join()
    return {
        "fit": name,
        "rows": len(files) * FILE_ROWS,
        "seconds": seconds,
        "client CPU s": cpu[0],
        "workers' CPU s": cpu[1:].sum(),
        "client GB": peaks[0] / 1e9,
        "worker GB": peaks[1:].max() / 1e9,
        "score": held_out_score(model, target),
    }


class Passes:
    """Stands in for the standard output, and notes the costs at each line of a fit."""

    def __init__(self, client):
        self.client, self.rows = client, []
        self.processes = [psutil.Process(), *worker_processes(client)]
        self.last = self.totals()

    def totals(self):
        sent = self.client.run(
            lambda dask_worker: dask_worker.transfer_outgoing_bytes_total
        )
        cpu = cpu_seconds(self.processes)
        return np.array([time.time(), cpu[0], cpu[1:].sum(), sum(sent.values()) / 1e6])

    def write(self, line):
        if line.strip():
            now, names = self.totals(), ["seconds", "client CPU s", "CPU s", "MB sent"]
            costs, self.last = dict(zip(names, now - self.last, strict=True)), now
            costs["MB of sums"] = float(line.rpartition(", ")[2].split()[0])
            self.rows.append({"pass": line.partition(":")[0], **costs})

    def flush(self):
        pass


def estimate(passes, n_files):
    """Scale the passes to a far larger table and cluster, with files of this size.

    The workers' CPU time is shared evenly. All the client's is taken to grow with the
    files, and each file's sums to cross the network once. Nothing overlaps.
    """
    total, far_files = pd.DataFrame(passes).sum(), FAR_ROWS / FILE_ROWS
    sent = total["MB of sums"] * far_files
    seconds = {
        "workers s": total["CPU s"] * far_files / n_files / FAR_WORKERS,
        "client s": total["client CPU s"] * far_files / n_files,
        "network s": sent / FAR_WORKERS / LINK_MB_A_SECOND,
    }
    return {"GB sent": sent / 1e3, **seconds, "seconds": sum(seconds.values())}


def with_passes(client, name, target, fit, files):
    with contextlib.redirect_stdout(passes := Passes(client)):
        row = measured(client, name, target, fit, files, 1)
    show(passes.rows)
    print(f"An estimate for {FAR_ROWS:,.0f} rows on {FAR_WORKERS} workers:")
    show([estimate(passes.rows, len(files))])
    return row


def main(client, folder, n_files, repeats):
    files = [str(folder / f"{i:04}.parquet") for i in range(n_files)]
    client.gather(client.map(write, files, range(n_files)))
    tenth, rows = files[: n_files // 10], []
    for fit, target in (classifier, "label"), (regressor, "amount"):
        fit(files[:4]), peer(files[:2], target)  # to import and to compile
        for _ in range(repeats):
            rows.append(measured(client, fit.__name__, target, fit, tenth))
            rows.append(measured(client, "xgboost", target, peer, tenth, target))
        rows.append(with_passes(client, fit.__name__, target, fit, files))
        show(rows)
        rows.clear()


def local_cluster():
    return LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        memory_limit="2GB",
        host="127.0.0.1",
        protocol="tcp://",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=50_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    asked = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        local_cluster() as cluster,
        Client(cluster) as client,
    ):
        main(client, Path(folder), asked.rows // FILE_ROWS, asked.repeats)
