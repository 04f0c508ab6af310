"""The nodes of a search space, which translate between draws and values."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
from hyperopt.pyll import Apply, Literal, as_apply, rec_eval, scope

from skdtx.model_selection._search.describe import describe, digest
from skdtx.model_selection._search.trial import Candidate, Draw

# Keeps a number off a boundary that rounding could push it across.
_MARGIN = 1e-9
# hyperopt's algorithms keep a count for each value of a randint, so a wider one is
# drawn as a rounded number.
_MAX_CATEGORIES = 10_000
_MAX_LOG = math.log(np.finfo(float).max)


class Node(ABC):
    """A part of a search space."""

    def graph(self) -> Apply:
        """Return what hyperopt draws this from; by default, what its one part is."""
        [part] = self.parts()
        return part.graph()

    @abstractmethod
    def value(self, draw: Draw) -> Any:
        """Return the value that a draw stands for."""

    @abstractmethod
    def locate(self, value: Any) -> Draw | None:
        """Return a draw that gives a value, or None if none is known to."""

    @abstractmethod
    def describe(self) -> Any:
        """Return JSON data for a checkpoint. Its layout is part of the file format."""

    def parts(self) -> list["Node"]:
        """Return the nodes directly inside this one."""
        return []

    def variables(self) -> Iterator["Variable"]:
        """Yield every variable inside this node."""
        for part in self.parts():
            yield from part.variables()


@dataclass
class Constant(Node):
    """A fixed value."""

    obj: Any

    def graph(self) -> Apply:
        return Literal(self.obj)

    def value(self, draw: Draw) -> Any:
        return self.obj

    def locate(self, value: Any) -> Draw | None:
        if isinstance(value, Real) and isinstance(self.obj, Real):
            return {} if value == self.obj else None
        return {} if digest(value) == digest(self.obj) else None

    def describe(self) -> Any:
        return describe(self.obj)


@dataclass
class Variable(Node):
    """One of hyperopt's distributions, with its arguments in positional order."""

    label: str
    kind: str
    args: dict[str, Any]

    def __post_init__(self) -> None:
        if fault := self._fault():
            raise ValueError(
                f"The variable {self.label!r} cannot be drawn: {fault}, but it is "
                f"{self.kind} with {self.args}."
            )
        low, high = self.bounds
        if low > high:
            raise ValueError(
                f"The space has no value for {self.label!r}: nothing lies within "
                f"{self.kind} with {self.args}."
            )

    def _fault(self) -> str | None:
        """Return the rule that the arguments break, if any."""
        args = self.args
        if self.kind == "categorical":
            *shares, last = args["p"]  # NumPy gives the last whatever remains
            valid = min([*shares, last]) >= 0 and max(sum(shares), last) <= 1 + 1e-12
            return None if valid else "its probabilities must add up to 1"
        if not all(isinstance(a, Real) and math.fabs(a) < 1e300 for a in args.values()):
            return "its arguments must be numbers between -1e300 and 1e300"
        if self.kind == "randint" and any(a != int(a) for a in args.values()):
            return "its bounds must be whole numbers"
        if args.get("q", 1) <= 0:
            return "q must be positive"
        if args.get("sigma", 0) < 0:
            return "sigma must not be negative"
        if "lognormal" in self.kind and args["mu"] + 6 * args["sigma"] > _MAX_LOG:
            return "mu and sigma must be those of its logarithm"
        return None

    @cached_property
    def is_categorical(self) -> bool:
        """Whether hyperopt draws it as one of several unordered values."""
        low, high = self.bounds
        narrow = high - low < _MAX_CATEGORIES and max(-low, high) < 2**62
        return self.kind == "categorical" or (self.kind == "randint" and narrow)

    @cached_property
    def bounds(self) -> tuple[float, float]:
        """The lowest and the highest value."""
        args = self.args
        if self.kind == "categorical":
            return 0, len(args["p"]) - 1
        if self.kind == "randint":
            low, high = (0, *args.values())[-2:]
            return int(low), int(high) - 1
        if args.get("sigma") == 0:
            only = math.exp(args["mu"]) if "log" in self.kind else args["mu"]
            only = round(only / args["q"]) * args["q"] if "q" in args else only
            return only, only
        if "normal" in self.kind:
            return (0 if "log" in self.kind else -math.inf), math.inf
        low, high = args["low"], args["high"]
        if "log" in self.kind:
            if high > _MAX_LOG:
                raise ValueError(
                    f"The bounds of {self.label!r} must be logarithms, such as "
                    f"np.log({high}), and not the values themselves."
                )
            low, high = math.exp(low), math.exp(high)
        if q := args.get("q"):
            # hyperopt rounds to the nearest multiple, even one outside the bounds.
            return math.ceil(low / q - _MARGIN) * q, math.floor(high / q + _MARGIN) * q
        return low, high

    @cached_property
    def _graph(self) -> Apply:
        """Built once, since hyperopt knows a shared variable by its identity."""
        kind, args, (low, high) = self.kind, self.args, self.bounds
        if self.is_categorical:
            if kind == "randint":
                args = {name: int(bound) for name, bound in args.items()}
        elif kind in ("quniform", "randint"):
            # Without half a step more, the two ends come up half as often as the rest.
            q = args.get("q", 1)
            reach = max(q * (0.5 - _MARGIN), math.ulp(max(-low, high)))
            kind, args = "quniform", {"low": low - reach, "high": high + reach, "q": q}
        elif args.get("sigma") == 0:  # TPE needs a spread; value() takes it out again
            args = args | {"sigma": 1}
        elif "low" in args and args["low"] == args["high"]:
            args = args | {"low": args["low"] - max(1, abs(args["low"]))}
        distribution = getattr(scope, kind)(*args.values())
        return scope.hyperopt_param(self.label, distribution)

    def graph(self) -> Apply:
        return self._graph

    def variables(self) -> Iterator["Variable"]:
        yield self

    def observed(self, number: float) -> float:
        """Return a drawn number as an algorithm can take it: a logarithm must exist."""
        if self.is_categorical:
            return self.value({self.label: number})
        if "log" in self.kind:
            least = math.exp(self.args["low"]) if "low" in self.args else 0
            # TPE would itself lift a rounded number to 1e-12 or to its lower bound.
            return max(number, least, 2e-12 if "q" in self.args else 1e-300)
        return float(number)

    def value(self, draw: Draw) -> float:
        low, high = self.bounds
        number = min(max(draw[self.label], low), high)
        q = 1 if self.kind in ("categorical", "randint") else self.args.get("q")
        if q is None:
            return float(number)
        return round(number) if q == int(q) else float(f"{number:.14g}") + 0.0

    def locate(self, value: Any) -> Draw | None:
        if not isinstance(value, Real) or ("log" in self.kind and value <= 0):
            return None
        number = self.value({self.label: float(value)}) if math.isfinite(value) else 0
        return {self.label: number} if math.isclose(number, value) else None

    def describe(self) -> Any:
        args = {name: np.float64(arg).tolist() for name, arg in self.args.items()}
        # A bound is often a logarithm, whose last digit depends on the platform.
        return {"label": self.label, self.kind: {k: _short(v) for k, v in args.items()}}


class Distribution(Node):
    """A SciPy distribution, searched by quantile so that near draws are near values."""

    def __init__(self, label: str, distribution: Any) -> None:
        self.level = Variable(label, "uniform", {"low": _MARGIN, "high": 1 - _MARGIN})
        self.distribution = distribution
        self.quantile = getattr(distribution, "ppf", None) or distribution.icdf
        with np.errstate(invalid="ignore"):
            median = self.quantile(0.5)
        if np.ndim(median) or np.isnan(median):
            raise ValueError(f"The distribution of {label!r} has invalid arguments.")
        self.discrete = hasattr(distribution, "pmf") and distribution.pmf(median) > 0

    def parts(self) -> list[Node]:
        return [self.level]

    def value(self, draw: Draw) -> float:
        number = float(self.quantile(self.level.value(draw)))
        return int(number) if self.discrete and number.is_integer() else number

    def locate(self, value: Any) -> Draw | None:
        low, high = self.quantile(0), self.quantile(1)
        if not isinstance(value, Real) or not low <= value <= high:
            return None
        mass = self.distribution.pmf(value) if self.discrete else 0
        return self.level.locate(self.distribution.cdf(value) - mass / 2)

    def describe(self) -> Any:
        levels = np.array([0.001, 0.1, 0.25, 0.5, 0.75, 0.9, 0.999])
        return {"quantiles": _short(self.quantile(levels).tolist())}


class Sampler(Node):
    """An object that offers only ``rvs``. All that can be drawn is its seed."""

    def __init__(self, label: str, sampler: Any) -> None:
        self.seed = Variable(label, "uniform", {"low": 0, "high": 2**31})
        self.sampler = sampler

    def parts(self) -> list[Node]:
        return [self.seed]

    def value(self, draw: Draw) -> Any:
        seed = int(self.seed.value(draw))
        return self.sampler.rvs(random_state=np.random.RandomState(seed))

    def locate(self, value: Any) -> None:
        return None

    def describe(self) -> Any:
        return {"samples": [digest(self.value({self.seed.label: n})) for n in range(9)]}


@dataclass
class Choice(Node):
    """One of several nodes. The variables of the others are inactive."""

    index: Node
    options: list[Node]

    def graph(self) -> Apply:
        if all(isinstance(option, Constant) for option in self.options):
            return self.index.graph()  # TPE would walk a long list for every trial
        graphs = [option.graph() for option in self.options]
        return scope.switch(scope.int(self.index.graph()), *graphs)

    def parts(self) -> list[Node]:
        return [self.index, *self.options]

    def value(self, draw: Draw) -> Any:
        return self.options[self.index.value(draw)].value(draw)

    def locate(self, value: Any) -> Draw | None:
        draws = [
            (self.index.locate(position) or {}) | draw
            for position, option in enumerate(self.options)
            if (draw := option.locate(value)) is not None
        ]
        return max(draws, key=len, default=None)

    def describe(self) -> Any:
        options = [option.describe() for option in self.options]
        return {"index": self.index.describe(), "options": options}


@dataclass
class Call(Node):
    """A function of hyperopt's scope: arithmetic, a container, or the user's own."""

    name: str
    args: list[Node]
    kwargs: dict[str, Node]

    def graph(self) -> Apply:
        kwargs = [(key, node.graph()) for key, node in self.kwargs.items()]
        return Apply(self.name, [node.graph() for node in self.args], kwargs)

    def parts(self) -> list[Node]:
        return [*self.args, *self.kwargs.values()]

    def value(self, draw: Draw) -> Any:
        args = [Literal(node.value(draw)) for node in self.args]
        kwargs = [(key, Literal(node.value(draw))) for key, node in self.kwargs.items()]
        return rec_eval(Apply(self.name, args, kwargs), print_node_on_error=False)

    def locate(self, value: Any) -> Draw | None:
        return self.args[0].locate(value) if self.name in ("int", "float") else None

    def describe(self) -> Any:
        kwargs = {key: node.describe() for key, node in self.kwargs.items()}
        return {self.name: [node.describe() for node in self.args], **kwargs}


@dataclass
class Setting(Node):
    """One parameter. Its value is a candidate that sets only this parameter."""

    name: str
    node: Node

    def parts(self) -> list[Node]:
        return [self.node]

    def value(self, draw: Draw) -> Candidate:
        return {self.name: self.node.value(draw)}

    def locate(self, value: Candidate) -> Draw | None:
        return self.node.locate(value[self.name]) if self.name in value else None

    def describe(self) -> Any:
        return {self.name: self.node.describe()}


@dataclass
class Group(Node):
    """Nodes whose values are candidates, merged into one."""

    members: list[Node]

    def graph(self) -> Apply:
        return as_apply([member.graph() for member in self.members])

    def parts(self) -> list[Node]:
        return self.members

    def value(self, draw: Draw) -> Candidate:
        candidate: Candidate = {}
        for member in self.members:
            part = member.value(draw)
            if twice := sorted(candidate.keys() & part.keys()):
                raise ValueError(f"The space sets {twice} twice in one candidate.")
            candidate |= part
        return candidate

    def locate(self, value: Candidate) -> Draw | None:
        draw: Draw = {}
        for member in self.members:
            if (part := member.locate(value)) is None:
                return None
            draw |= part
        return draw

    def describe(self) -> Any:
        return [member.describe() for member in self.members]


def _short(numbers: float | list[float]) -> Any:
    if isinstance(numbers, list):
        return [_short(number) for number in numbers]
    return describe(float(f"{numbers:.10g}"))
