"""The effect of a treatment, in a trial or in observed data."""

import warnings
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import special
from sklearn.exceptions import UndefinedMetricWarning

from skdtx._base.declared import declared, parameter
from skdtx._base.words import format_number
from skdtx._data.limits import MAX_TARGET
from skdtx._data.sample import Sample
from skdtx._data.schema import Schema
from skdtx._fit.settings import at_least
from skdtx._target.outcome import (
    Estimate,
    Outcome,
    as_records,
    read_columns,
    require_binary,
)
from skdtx.outcomes._cross_fitting import CrossFitter
from skdtx.outcomes._overlap import could_be_either, in_mixed_regions, report


@declared()
class Effect(Outcome):
    """How much a treatment raises the mean response.

    y has the columns ``treated`` (0 or 1) and ``response`` (a number, or 0 or 1), and
    may have ``propensity``, each row's known chance of treatment. Both the treatment
    and the response are taken less what the columns of X predict of them. An estimate
    holds:

    - ``effect``, the prediction: the slope of the one residual on the other;
    - ``treated_mean`` and ``control_mean``: the arms' mean responses, not adjusted;
    - ``n_treated`` and ``n_control``: their numbers of observations;
    - ``overlap``: the share of the rows that could have been in either arm. The effect
      is that of these rows alone.

    Parameters
    ----------
    min_samples_arm : int
        The fewest such rows that each side of a split must have in each arm.

    Examples
    --------
    >>> import pandas as pd
    >>> from skdtx import PChanceOutcomeTree
    >>> from skdtx.outcomes import Effect
    >>> y = pd.DataFrame({"treated": [0, 0, 1, 1], "response": [1, 3, 4, 6]})
    >>> root = PChanceOutcomeTree(Effect()).fit([[0]] * 4, y).estimates_[0]
    >>> round(root["effect"], 9), root["control_mean"], root["n_treated"]
    (3.0, 2.0, 2)
    """

    columns = "treated", "response"
    min_samples_arm: int = parameter(at_least(1), default=10, kw_only=False)

    def read(self, y: Any) -> np.ndarray:
        """Return the checked columns. An unknown ``propensity`` is NaN."""
        y = read_columns(y, self.columns, propensity=np.nan)
        require_binary(y, "treated", "0 for a control, 1 if treated")
        if abs(y["response"]).max(initial=0) > MAX_TARGET:
            raise ValueError(
                f"Column 'response' of y goes beyond {MAX_TARGET:g}; rescale it."
            )
        chance = y["propensity"]
        if (bad := (chance < 0) | (chance > 1) | (chance == 1 - y["treated"])).any():
            raise ValueError(
                "Column 'propensity' of y must be the chance of treatment, "
                "from 0 to 1, and leave the row's own arm possible. "
                f"Row {bad.argmax()} has {chance[bad][0]:g}, and its 'treated' is "
                f"{y['treated'][bad][0]:g}."
            )
        return y

    def scores(self, y: np.ndarray, weight: np.ndarray) -> np.ndarray:
        """Return the residual treatment, times what the rows' effect leaves over."""
        fit = Slope.of(y, weight)
        return fit.treatment * fit.error

    def estimate(
        self, y: np.ndarray, weight: np.ndarray, scores: np.ndarray
    ) -> Estimate:
        """Return the effect, both arms' means and sizes, and the overlap."""
        arm = y["treated"].astype(np.intp)
        totals = np.bincount(arm, weight, 2)
        sums = np.bincount(arm, weight * y["response"], 2)
        means = sums / np.where(totals > 0, totals, np.nan)
        sizes = np.bincount(arm, weight * y["per_weight"], 2).round(6)
        if not (sizes % 1).any():  # only frequency weights can make a fraction
            sizes = sizes.astype(int)
        return {
            "effect": Slope.of(y, weight).effect,
            "treated_mean": means[1],
            "control_mean": means[0],
            "n_treated": sizes[1],
            "n_control": sizes[0],
            "overlap": np.average(y["overlaps"], weights=weight),
        }

    def describe(self, estimate: Estimate) -> dict[str, float | str]:
        """Return the effect, each arm's size and mean, and any lack of overlap."""
        words = {"effect": estimate["effect"]}
        for arm in "treated", "control":
            size, mean = estimate[f"n_{arm}"], estimate[f"{arm}_mean"]
            words[f"{size:,.0f} {arm}:"] = f"mean {format_number(mean)}"
        if (lacking := 1 - estimate["overlap"]) >= 0.005:
            words["no overlap in"] = f"{lacking:.0%}"
        return words

    def evaluate(
        self, y: np.ndarray, weight: np.ndarray, predictions: np.ndarray
    ) -> float:
        """Return the R-score: the share of one common effect's loss that is saved."""
        fit = Slope.of(y, weight)
        if np.isnan(fit.effect):
            warnings.warn(
                "The score is undefined, as y has no treated and untreated rows that "
                "overlap.",
                UndefinedMetricWarning,
                stacklevel=2,
            )
            return np.nan
        error = fit.error - (predictions - fit.effect) * fit.treatment
        common, own = weight @ fit.error**2, weight @ error**2
        return 1 - own / common if common else float(not own)

    def row_effects(self, y: np.ndarray, weight: np.ndarray) -> np.ndarray:
        """Return noisy, doubly robust effects, whose mean in any group is its effect.

        A row that does not overlap gets 0.
        """
        fit, inside = Slope.of(y, weight), y["overlaps"] > 0
        variance = np.where(inside, y["propensity"] * (1 - y["propensity"]), 1.0)
        return inside * fit.effect + fit.treatment * fit.error / variance

    def _adjusted(
        self, y: np.ndarray, values: Any, schema: Schema, sample: Sample
    ) -> np.ndarray:
        """Add each row's propensity, its residual response, and whether it overlaps."""
        treated, known = y["treated"], y["propensity"]
        if estimated := np.isnan(known[0]):
            inside = in_mixed_regions(values, schema, replace(sample, y=treated))
        else:
            inside = (known > 0) & (known < 1)
        columns = {name: y[name] for name in ("treated", "response")}
        columns["propensity"] = treated if estimated else known
        columns["per_weight"] = sample.repeats / sample.weight
        adjusted = as_records(len(y), columns | {"overlaps": 0.0, "residual": 0.0})
        if not 0 < treated[inside].sum() < inside.sum():
            return adjusted

        own, y, sample = adjusted[inside], y[inside], sample.take(inside)
        fitter = CrossFitter(values[inside], schema, y, sample)
        treated, own["overlaps"] = y["treated"], True
        if estimated:
            own["propensity"] = fitter.predict(treated, binary=True)
        # The columns predict the response less a rough common effect. An error in the
        # propensity would otherwise count as many times as that effect is large.
        common, untreated = _less_common_effect(own, sample.weight)
        baseline = fitter.predict(untreated)
        if estimated and np.ptp(baseline):
            # What biases an effect is the part of the propensity that follows this.
            own["propensity"] = fitter.predict(treated, binary=True, hint=baseline)
        if estimated:
            share = np.average(treated, weights=sample.weight)
            own["overlaps"] = could_be_either(own["propensity"], share)
        own["residual"] = untreated - baseline + common * (treated - own["propensity"])
        adjusted[inside] = own
        return adjusted

    def _check_training(
        self, y: np.ndarray, values: Any, schema: Schema, sample: Sample
    ) -> None:
        """Refuse rows that allow no effect. Warn of those that lack overlap."""
        if not np.ptp(treated := y["treated"][sample.weight > 0]):
            raise ValueError(
                f"Column 'treated' of y is {treated[0]:g} in all {len(treated)} "
                "sample(s) that have weight. An effect needs both 0 and 1."
            )
        enough = (sample.repeats @ self._arm_sizes(y)).min() >= 1 - 1e-9
        report(y["overlaps"], values, schema, sample, enough)

    def _arm_sizes(self, y: np.ndarray) -> np.ndarray:
        arms = np.column_stack([1 - y["treated"], y["treated"]])
        return arms * (y["overlaps"] / self.min_samples_arm)[:, np.newaxis]

    def _log_tail(self, y: np.ndarray, sample: Sample, goes_left: np.ndarray) -> float:
        """Test a split by drawing the treatments again, while the errors stay.

        A side on which the rare arm happens to show no large error looks steadier than
        it is, both to the pooled variance and to its own.
        """
        inside = y["overlaps"] > 0
        y, sample, goes_left = y[inside], sample.take(inside), goes_left[inside]
        weight = sample.weight / sample.weight.max()
        fit = Slope.of(y, weight)
        share = np.average(goes_left, weights=weight * fit.treatment**2)
        loads = (goes_left - share) * fit.error
        loads = (loads - np.average(loads, weights=weight)) * weight / sample.repeats
        return log_tail(loads, y["treated"], y["propensity"], sample.repeats)

    def _variance(self, y: np.ndarray, sample: Sample) -> tuple[float, float]:
        """Return the largest variance: pooled, or the jackknife's by row or cluster."""
        weight = sample.weight / sample.weight.max() * y["overlaps"]
        fit = Slope.of(y, sample.weight)
        repeats, units = sample.repeats, sample.clusters
        for arm in 0, 1:
            own = (y["treated"] == arm) & (weight > 0)
            if repeats[own].sum() < 2 or (units is not None and not np.ptp(units[own])):
                return np.nan, np.nan  # one unit shows no variance
        loads = weight * fit.treatment / (weight @ fit.treatment**2)
        share, errors = loads * fit.treatment, loads * fit.error
        leverage = share + weight / weight.sum()
        pooled = (loads**2 / repeats).sum() * np.average(fit.error**2, weights=weight)
        variances = [pooled, _jackknife(errors, leverage, repeats)]
        if units is not None:
            units = np.unique(units, return_inverse=True)[1]
            share, errors, leverage = (
                np.bincount(units, part) for part in (share, errors, leverage)
            )
            repeats = np.ones(len(share))
            variances.append(_jackknife(errors, leverage, repeats))
        return max(variances), 1 / (share**2 / repeats).sum()


class Slope(NamedTuple):
    """The least-squares line of the residual response on the residual treatment."""

    effect: float  # NaN unless both arms have rows that overlap
    treatment: np.ndarray  # centred. Like the errors, 0 in a row that does not overlap
    error: np.ndarray

    @classmethod
    def of(cls, y: np.ndarray, weight: np.ndarray) -> Self:
        inside = y["overlaps"]
        weight = weight / weight.max() * inside
        if not (weight @ y["treated"] and weight @ (1 - y["treated"])):
            return cls(np.nan, 0 * weight, 0 * weight)
        treatment, response = (
            inside * (cells - np.average(cells, weights=weight))
            for cells in (y["treated"] - y["propensity"], y["residual"])
        )
        effect = (weight * treatment) @ response / (weight @ treatment**2)
        error = response - effect * treatment
        exact = abs(error).max() <= 1e-12 * abs(response).max()
        return cls(effect, treatment, error * (not exact))


def _less_common_effect(y: np.ndarray, weight: np.ndarray) -> tuple[float, np.ndarray]:
    """Return a rough effect for all the rows, and the centred response without it."""
    treated, treatment = y["treated"], y["treated"] - y["propensity"]
    centred = y["response"] - np.average(y["response"], weights=weight)
    contrast = weight * (treatment - np.average(treatment, weights=weight))
    common = contrast @ centred / (contrast @ treated or 1.0)
    untreated = centred - common * treated
    varies = np.ptp(untreated) > 1e-12 * np.ptp(centred)  # by more than rounding
    return common, untreated * varies


def _jackknife(errors: np.ndarray, leverage: np.ndarray, repeats: np.ndarray) -> float:
    left_out = errors / np.maximum(1 - leverage / repeats, 0.01)
    return float((left_out**2 / repeats).sum())


def log_tail(
    loads: np.ndarray, treated: np.ndarray, propensity: np.ndarray, repeats: np.ndarray
) -> float:
    """Return the log of a two-sided p-value of ``sum(loads * (treated - propensity))``.

    It is the saddlepoint approximation of Barndorff-Nielsen, and never above Chernoff's
    bound. A row stands for ``repeats`` draws, each of which has its load. The
    treatments are independent, but not normal.
    """
    if not (largest := abs(loads).max()):
        return 0.0
    loads = loads / largest
    loads = loads * np.sign((repeats * loads) @ (treated - propensity))
    observed, odds = (repeats * loads) @ treated, special.logit(propensity)
    tilt, low, high = 0.0, 0.0, np.inf
    for _ in range(50):  # Newton's steps, within a bracket
        tilted = special.expit(odds + tilt * loads)
        gap = observed - (repeats * loads) @ tilted
        variance = (repeats * loads**2) @ (tilted * (1 - tilted))
        if gap**2 <= 1e-14 * variance or variance < 1e-200:
            break
        low, high = (tilt, high) if gap > 0 else (low, tilt)
        tilt = min(tilt + gap / variance, 4 * tilt + 10)
        tilt = tilt if low < tilt < high else (low + high) / 2
    cumulant = repeats @ (np.logaddexp(0, odds + tilt * loads) - np.logaddexp(0, odds))
    if (rate := tilt * observed - cumulant) < 0.01:
        return 0.0
    root = np.sqrt(2 * rate)
    z = root + np.log(max(tilt * np.sqrt(variance), 1e-300) / root) / root
    return min(np.log(2) + min(special.log_ndtr(-z), -rate), 0.0)
