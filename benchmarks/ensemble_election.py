"""The out-of-bag search on the county election data of Harvard's CS109A (2019)."""

import time

import pandas as pd
from _common import data_parser, show
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import train_test_split

from skdtx.ensemble import PChanceForestRegressor
from skdtx.model_selection import OOBGridSearch

GRID = {"n_estimators": [400, 600, 800], "max_features": [0.2, 0.4, 0.6, 0.8]}


def search_with(forest, X_train, X_test, y_train, y_test):
    start = time.perf_counter()
    search = OOBGridSearch(forest(random_state=0), GRID).fit(X_train, y_train)
    seconds = time.perf_counter() - start
    importances = search.best_estimator_.feature_importances_
    return {
        "forest": forest.__name__,
        **search.best_params_,
        "OOB R²": search.best_score_,
        "test R²": search.score(X_test, y_test),
        "top column": X_train.columns[importances.argmax()],
        "seconds": seconds,
    }


if __name__ == "__main__":
    folder = data_parser(__doc__).parse_args().data
    counties = pd.read_csv(folder / "cs109a" / "county_level_election.csv")
    X, y = counties.loc[:, "population":"cancer"], counties["votergap"]
    parts = train_test_split(X, y, test_size=0.2, random_state=0)
    forests = PChanceForestRegressor, RandomForestRegressor
    show([search_with(forest, *parts) for forest in forests])
