"""Right-censored times to an event."""

from typing import Any

import numpy as np

from skdtx._core.outcome import Estimate, Outcome
from skdtx.outcomes._concordance import concordance


class Survival(Outcome):
    """Times to an event, some of them censored.

    y has the columns ``time`` and ``event``, which is 1 if the event happened then and
    0 if the row was censored. scikit-survival's array, of a boolean and a time, may
    have any names. The scores are the log-rank test's. An estimate holds:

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
        """Return the checked ``time`` and ``event``, and each time's ``rank``."""
        y = super().read(_with_our_names(y))
        time, event = y["time"], y["event"]
        if (bad := time < 0).any():
            raise ValueError(
                f"Column 'time' of y is negative in {bad.sum()} row(s), first in row "
                f"{bad.argmax()} ({time[bad][0]:g}). Count it from the start of "
                "follow-up."
            )
        if (bad := (event != 0) & (event != 1)).any():
            raise ValueError(
                f"Column 'event' of y must be 0 or 1 (0 if censored, 1 for the event), "
                f"but row {bad.argmax()} holds {event[bad][0]:g}."
            )
        table = np.empty(
            len(y), [("time", float), ("event", float), ("rank", np.int64)]
        )
        table["time"], table["event"] = time, event
        table["rank"] = np.unique(time, return_inverse=True)[1]
        return table

    def scores(self, y: np.ndarray, weight: np.ndarray) -> np.ndarray:
        """Return martingale residuals: the event minus the cumulative hazard."""
        order, expected = _by_time(y), np.empty(len(y))
        _, hazard, starts = _hazards(y, weight, order)
        expected[order] = hazard.cumsum().repeat(np.diff(starts, append=len(y)))
        return y["event"] - expected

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
        time, hazard, _ = _hazards(y, weight, _by_time(y))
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

    def evaluate(
        self, y: np.ndarray, weight: np.ndarray, predictions: np.ndarray
    ) -> float:
        """Return Harrell's C."""
        return concordance(y["time"], y["event"] == 1, predictions, weight)


def _with_our_names(y: Any) -> Any:
    """Rename the fields of scikit-survival's array, which go by their order."""
    names = y.dtype.names if isinstance(y, np.ndarray) else None
    if names is None or len(names) != 2 or y.dtype[0].kind != "b":
        return y
    return y.astype([("event", bool), ("time", y.dtype[1])])


def _by_time(y: np.ndarray) -> np.ndarray:
    """Return the rows' order by time. Sorting packed integers beats an argsort."""
    keys = y["rank"] << 32 | np.arange(len(y))
    keys.sort()
    return keys & 0xFFFFFFFF


def _hazards(
    y: np.ndarray, weight: np.ndarray, order: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the distinct times, their hazards, and where each starts in ``order``.

    A row that is censored at the time of an event was still at risk of it.
    """
    y, weight = y.take(order), weight[order]  # indexing is slow on structured arrays
    time = y["time"]
    starts = np.concatenate([[True], time[1:] != time[:-1]]).nonzero()[0]
    at_risk = weight[::-1].cumsum()[::-1][starts]
    hazard = np.add.reduceat(weight * y["event"], starts) / at_risk
    return time[starts], np.minimum(hazard, 1.0), starts
