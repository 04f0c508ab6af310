"""Times to an event, with censoring and late entry, and Harrell's C."""

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import UndefinedMetricWarning

from skdtx._target.outcome import Estimate, Outcome, read_columns, require_binary

_ROUNDING = 1.5e-8  # the square root of the precision, within which R too merges times


class Survival(Outcome):
    """Times to an event, some of them censored.

    y has the columns ``time`` and ``event``, which is 1 if the event happened then and
    0 if the row was censored. scikit-survival's array, of a boolean and a time, may
    have any names. With a column ``entry``, a row is at risk only after that time, or
    from the start if it is 0. Times that differ only by rounding are tied.

    The scores are the log-rank test's. An estimate holds:

    - ``risk``, the prediction: the node's observed events, divided by the number
      expected at the hazard of all the rows;
    - ``median_survival``: the first time at which survival is at most a half, or
      infinity if there is none;
    - ``events``: their number, or their weight;
    - ``time`` and ``survival``: the Kaplan-Meier curve, at each time of an event and
      at the end of follow-up.

    Examples
    --------
    >>> import pandas as pd
    >>> from skdtx import PChanceOutcomeTree
    >>> from skdtx.outcomes import Survival
    >>> y = pd.DataFrame({"time": [2, 3, 5, 8], "event": [1, 0, 1, 0]})
    >>> root = PChanceOutcomeTree(Survival()).fit([[0]] * 4, y).estimates_[0]
    >>> root["time"], root["survival"]
    (array([2., 5., 8.]), array([0.75 , 0.375, 0.375]))
    """

    columns = "time", "event"
    curve_label = "Kaplan\N{EN DASH}Meier survival"
    log_scale = True

    def read(self, y: Any) -> np.ndarray:
        """Return the checked ``time``, ``event`` and ``entry``, by default 0."""
        y = read_columns(_with_our_names(y), self.columns, entry=0.0)
        y["time"], y["entry"] = _tied(np.stack([y["time"], y["entry"]]))
        time, event, entry = y["time"], y["event"], y["entry"]
        for name in "time", "entry":
            if (bad := y[name] < 0).any():
                raise ValueError(
                    f"Column {name!r} of y is negative in {bad.sum()} row(s), first in "
                    f"row {bad.argmax()} ({y[name][bad][0]:g}). Count it from the "
                    "start of follow-up."
                )
        require_binary(y, "event", "0 if censored, 1 for the event")
        if (bad := (entry > time) | (entry == time) & (event * time > 0)).any():
            raise ValueError(
                f"Column 'entry' of y is not before 'time' in {bad.sum()} row(s), "
                f"first in row {bad.argmax()} ({entry[bad][0]:g} and "
                f"{time[bad][0]:g}). Count both from the same origin."
            )
        return y

    def scores(self, y: np.ndarray, weight: np.ndarray) -> np.ndarray:
        """Return martingale residuals: the event minus the hazard that a row ran."""
        _, hazard, first, last = _hazards(y, weight)
        cumulative = np.append(0.0, hazard.cumsum())
        return y["event"] - (cumulative[last + 1] - cumulative[first])

    def variances(
        self, y: np.ndarray, weight: np.ndarray, scores: np.ndarray
    ) -> np.ndarray:
        """Return a third of the observed events plus two thirds of the expected ones.

        The log-rank test takes the expected ones alone. This mix makes the statistic
        agree with the Poisson likelihood ratio to a higher order, for few events.
        """
        return y["event"] - scores * (2 / 3)

    def estimate(
        self, y: np.ndarray, weight: np.ndarray, scores: np.ndarray
    ) -> Estimate:
        """Return the risk, the median, the events and the Kaplan-Meier curve."""
        time, hazard, _, _ = _hazards(y, weight)
        is_step = hazard > 0
        is_step[-1] = True  # the end of follow-up
        steps = is_step.nonzero()[0]
        time, survival = time[steps], (1 - hazard[steps]).cumprod()
        halved = time[survival <= 0.5 + 1e-12]
        events, expected = weight.dot(y["event"]), weight.dot(y["event"] - scores)
        return {
            # Rows that all left before the first event say nothing about their risk.
            "risk": events / expected if expected > 0 else 1.0,
            "median_survival": halved[0] if len(halved) else np.inf,
            "events": events,
            "time": time,
            "survival": survival,
        }

    def describe(self, estimate: Estimate) -> dict[str, float | str]:
        """Return the numbers, with words for a median that is not reached."""
        words = super().describe(estimate)
        if estimate["median_survival"] == np.inf:
            words["median survival"] = "not reached"
        return words

    def curve(self, estimate: Estimate) -> tuple[np.ndarray, np.ndarray]:
        """Return the corners of the Kaplan-Meier curve."""
        time = np.append(0.0, estimate["time"])
        survival = np.append(1.0, estimate["survival"])
        return time.repeat(2)[1:], survival.repeat(2)[:-1]

    def survival_at(self, estimate: Estimate, times: np.ndarray) -> np.ndarray:
        """Return the Kaplan-Meier curve at some times."""
        steps = estimate["time"]
        # Between whole numbers there is no rounding to allow for.
        passed = (steps - _slack(steps)).searchsorted(times + _slack(times), "right")
        return np.append(1.0, estimate["survival"])[passed]

    def evaluate(
        self, y: np.ndarray, weight: np.ndarray, predictions: np.ndarray
    ) -> float:
        """Return Harrell's C."""
        return _concordance(y, predictions, weight)


def _with_our_names(y: Any) -> Any:
    """Rename the fields of scikit-survival's array, which go by their order."""
    names = y.dtype.names if isinstance(y, np.ndarray) else None
    if names is None or len(names) != 2 or y.dtype[0].kind != "b":
        return y
    return y.astype([("event", bool), ("time", y.dtype[1])])


def _slack(times: np.ndarray) -> np.ndarray:
    return np.where(times == np.rint(times), 0.0, _ROUNDING * times)


def _tied(times: np.ndarray) -> np.ndarray:
    """Give times that differ only by rounding one value: 0, or else their lowest."""
    distinct, position = np.unique(np.append(times, 0.0), return_inverse=True)
    # A short time may be the difference of two long ones, and have their error.
    size = np.maximum(abs(distinct), np.quantile(distinct, 0.5, method="higher"))
    whole = distinct == np.rint(distinct)
    apart = (np.diff(distinct) > _ROUNDING * size[1:]) | (whole[1:] & whole[:-1])
    group = np.append(0, apart.cumsum())[position]
    lowest = distinct[np.append(True, apart)]
    lowest[group[-1]] = 0.0
    return lowest[group[:-1]].reshape(times.shape)


def _hazards(y: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return the distinct times, their hazards, and each row's first and last at risk.

    A row is at risk of an event at the time of its censoring, but not of its entry.
    """
    time, last = np.unique(y["time"], return_inverse=True)
    first, size = np.zeros(len(y), np.intp), len(time) + 1
    late = y["entry"] > 0
    first[late] = time.searchsorted(y["entry"][late], "right")
    change = np.bincount(last + 1, weight, size) - np.bincount(first, weight, size)
    at_risk = change[:0:-1].cumsum()[::-1]
    events = np.bincount(last, weight * y["event"])
    hazard = np.divide(events, at_risk.clip(events), out=0 * events, where=events > 0)
    return time, hazard, first, last


def _concordance(y: np.ndarray, risk: np.ndarray, weight: np.ndarray) -> float:
    """Return the share of pairs in which the row that fails first has the higher risk.

    A pair is an event and a row that was at risk then and outlasted it, as one censored
    at the same time did. It weighs the product of their weights. Tied risks count half.
    The pairs are never listed.
    """
    # A row that enters late is taken out of the earlier pairs by a negative twin, which
    # is censored at its entry.
    late = y["entry"] > 0
    time, risk = np.append(y["time"], y["entry"][late]), np.append(risk, risk[late])
    event = np.append(y["event"] == 1, np.zeros(late.sum(), bool))
    weight = np.append(weight, -weight[late])
    turn = 2 * np.unique(time, return_inverse=True)[1] + ~event
    rank = np.unique(risk, return_inverse=True)[1]
    weight, span = weight / weight.max(), turn.max() + 1

    def pairs(groups: np.ndarray, first: np.ndarray, second: np.ndarray) -> float:
        """Weigh the pairs within groups, each role by its own weights."""
        order = np.argsort(key := groups * span + turn)
        key, before = key[order], np.append(0.0, second[order].cumsum())
        start = key.searchsorted(key, side="right")
        stop = key.searchsorted((groups[order] + 1) * span)
        return (first * event)[order] @ (before[stop] - before[start])

    total = pairs(np.zeros_like(rank), weight, weight)
    if total <= 1e-12 * (weight @ event) * -weight[weight < 0].sum():  # but rounding
        warnings.warn(
            "Harrell's C is undefined, as y has no event that another row outlives.",
            UndefinedMetricWarning,
            stacklevel=2,
        )
        return np.nan
    agreeing = pairs(rank, weight, weight) / 2
    # Two unequal ranks agree down to some bit, at which the higher one has a 1.
    for bit in range(int(rank.max()).bit_length()):
        higher = (rank >> bit) & 1
        agreeing += pairs(rank >> (bit + 1), weight * higher, weight * (1 - higher))
    return float(agreeing / total)
