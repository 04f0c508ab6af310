"""The xgboost estimators, boosting_cv and the ready-made space on MNIST, one thread."""

import time

import numpy as np
import xgboost
from _common import data_parser, show
from sklearn.metrics import confusion_matrix, f1_score
from sklearn.model_selection import StratifiedKFold, cross_val_score, train_test_split

from skdtx.ensemble import EarlyStoppingXGBClassifier
from skdtx.model_selection import HyperoptSearchCV, boosting_cv, xgboost_space

ROUNDS = 10
SEARCH_ROWS = 3_000
CV_ROWS = 6_000
FOLDS = StratifiedKFold(3, shuffle=True, random_state=0)
TUNED = {
    "colsample_bytree": 0.7,
    "learning_rate": 0.4825,
    "gamma": 0.5067,
    "max_depth": 10,
    "min_child_weight": 2,
    "subsample": 0.9,
}


def model(**params):
    """Return a classifier that runs all its rounds on all its rows."""
    return EarlyStoppingXGBClassifier(
        n_estimators=ROUNDS, n_iter_no_change=None, n_jobs=1, random_state=0, **params
    )


def subsample(X, y, n_rows):
    X, _, y, _ = train_test_split(X, y, train_size=n_rows, stratify=y, random_state=0)
    return X, y


def weighted(X, X_test, y, y_test):
    """Balanced class weights, and a rate that falls by a twentieth each round."""
    fitted = model(class_weight="balanced", learning_rate=lambda i: 0.5 * 0.95**i)
    predicted = fitted.fit(X, y).predict(X_test)
    print(confusion_matrix(y_test, predicted))
    print("F1 of each digit", f1_score(y_test, predicted, average=None).round(4))
    print(f"macro F1 {f1_score(y_test, predicted, average='macro'):.4f}")
    print(f"accuracy {np.mean(predicted == y_test):.4f} (target: at least 0.9122)")


def tuned(X, X_test, y, y_test):
    """Tuned parameters, beside plain xgboost (target: an error of at most 0.046)."""

    def ours():
        return model(**TUNED).fit(X, y).predict(X_test)

    def plain():
        task = {"objective": "multi:softmax", "num_class": 10, "nthread": 1}
        booster = xgboost.train(TUNED | task, xgboost.DMatrix(X, y, nthread=1), ROUNDS)
        return booster.predict(xgboost.DMatrix(X_test, nthread=1))

    rows = []
    for name, work in {"skdtx": ours, "xgboost.train": plain}.items():
        start = time.process_time()
        error = np.mean(work() != y_test)
        cpu = time.process_time() - start
        rows.append({"model": name, "test error": error, "CPU seconds": cpu})
    show(rows)


def search(X, X_test, y, y_test):
    """30 trials of the ready-made space on a subsample, beside the defaults."""
    X, y = subsample(X, y, SEARCH_ROWS)
    coarse = model(xgb_params={"max_bin": 16})  # a third of the time of 256 bins
    found = HyperoptSearchCV(
        coarse, xgboost_space(), n_iter=30, cv=FOLDS, random_state=0
    ).fit(X, y)
    print(f"{SEARCH_ROWS} rows:", found.best_params_)
    default = cross_val_score(coarse, X, y, cv=FOLDS).mean()
    scores = {
        "default": (default, coarse.fit(X, y).score(X_test, y_test)),
        "searched": (found.best_score_, found.score(X_test, y_test)),
    }
    show([{"model": k, "CV": cv, "test": test} for k, (cv, test) in scores.items()])


def rounds(X, X_test, y, y_test):
    """boosting_cv of the tuned parameters on a subsample."""
    errors = boosting_cv(model(**TUNED), *subsample(X, y, CV_ROWS), cv=FOLDS)
    print(f"{CV_ROWS} rows:\n{errors.round(4).to_string()}")


def main():
    parts = {part.__name__: part for part in (weighted, tuned, search, rounds)}
    parser = data_parser(__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    args = parser.parse_args()
    with np.load(args.data / "mnist.npz") as mnist:
        split = train_test_split(mnist["X"], mnist["y"], test_size=0.25, random_state=0)
    print("xgboost", xgboost.__version__)
    for name in args.parts:
        print(f"\n{name}: {parts[name].__doc__}")
        start = time.process_time()
        parts[name](*split)
        print(f"({time.process_time() - start:.0f} CPU seconds)", flush=True)


if __name__ == "__main__":
    main()
