"""Compile a user's function of statistics, with the values that it reads today.

numba turns keyword arguments, globals and closure variables into constants. So compiled
code is reused only while all of those are what they were.
"""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache, partial
from inspect import signature
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.extending import is_jitted

from skdtx._engine.compiling import Compiled

_STATISTICS = object()  # holds their place among a function's arguments


@dataclass(frozen=True)
class _Call:
    """A function and its other arguments. Equal calls compile to the same code."""

    fingerprint: Hashable
    function: Any = field(compare=False)
    before: tuple[Any, ...] = field(compare=False)
    after: tuple[Any, ...] = field(compare=False)
    helpers: list[Any] = field(compare=False)  # the user's own jitted functions


def signature_of(n_arrays: int) -> Any:
    """Return the type of a function from some arrays of statistics to a number."""
    return numba.float64(*[numba.float64[::1]] * n_arrays)


def compile_function(function: Callable[..., float], n_arrays: int) -> Compiled:
    """Compile a function, or a ``partial`` of one, that is given so many arrays."""
    given: tuple[Any, ...] = ()
    keywords: dict[str, Any] = {}
    while isinstance(function, partial):
        given, keywords = function.args + given, function.keywords | keywords
        function = function.func
    bound = signature(function).bind(*given, *[_STATISTICS] * n_arrays, **keywords)
    bound.apply_defaults()
    values = tuple(map(_constant, bound.arguments.values()))
    before, after = values[: len(given)], values[len(given) + n_arrays :]
    reader = _Reader()
    plain = getattr(function, "py_func", function)
    fingerprint = reader.function(function), reader.value((before, after))
    return _compile(_Call(fingerprint, plain, before, after, reader.helpers), n_arrays)


def _constant(value: Any) -> Any:
    """numba has no constant lists, and a caller may change an array later."""
    return np.array(value) if isinstance(value, list | np.ndarray) else value


@lru_cache(maxsize=64)
def _compile(call: _Call, n_arrays: int) -> Compiled:
    for helper in call.helpers:
        helper.recompile()  # it holds the globals of its own first call
    function = call.function
    if call.before or call.after:
        function = _with_arguments(call, n_arrays)
    compiled = Compiled(function, signature_of(n_arrays), ours=False, boundscheck=True)
    compiled.address  # noqa: B018 (this compiles it)
    return compiled


def _with_arguments(call: _Call, n_arrays: int) -> Callable[..., float]:
    """Return a function of the statistics alone."""
    before, after = call.before, call.after
    # numba takes every argument by position, and a default would have another type.
    code = call.function.__code__
    code = code.replace(
        co_argcount=code.co_argcount + code.co_kwonlyargcount, co_kwonlyargcount=0
    )
    plain = FunctionType(
        code, call.function.__globals__, closure=call.function.__closure__
    )
    inner = numba.njit(boundscheck=True)(plain)
    if n_arrays == 1:
        return lambda stats: inner(*(before + (stats,) + after))  # noqa: RUF005
    return lambda left, right: inner(*(before + (left, right) + after))  # noqa: RUF005


class _Reader:
    """Follows all that a function reads, and makes a hashable record of it."""

    def __init__(self) -> None:
        self.helpers: list[Any] = []  # callees first
        self._seen: set[Hashable] = set()

    def function(self, function: Any) -> Hashable:
        plain = getattr(function, "py_func", function)
        if plain in self._seen:
            return plain.__code__
        self._seen.add(plain)
        names = tuple(sorted(set(_names(plain.__code__))))
        read = [plain.__globals__.get(name) for name in names]
        read += [cell.cell_contents for cell in plain.__closure__ or ()]
        record = plain.__code__, self.value((*read, plain.__defaults__), names)
        if is_jitted(function):
            self.helpers.append(function)
        return record

    def value(self, value: Any, names: tuple[str, ...] = ()) -> Any:
        """Record a value. Of a module, only the attributes in ``names`` can matter."""
        if is_jitted(value):
            return self.function(value)
        if isinstance(value, tuple):
            return type(value), *(self.value(item, names) for item in value)
        if isinstance(value, np.ndarray):
            return value.dtype, value.shape, value.tobytes()
        if isinstance(value, ModuleType) and (value, names) not in self._seen:
            self._seen.add((value, names))
            return value, self.value(tuple(map(vars(value).get, names)), names)
        return type(value), repr(value)  # unlike ==, this tells 0.0 from -0.0


def _names(code: CodeType) -> Iterator[str]:
    """Yield the globals and attributes that some code, or code within it, names."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
