"""The few machine operations that kernels need and numba lacks.

Each comes with the plain Python that does the same, for running uncompiled.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from skdtx._engine.structs import UNCOMPILED


def _in_place_of(plain: Callable[..., Any]) -> Callable[[Any], Any]:
    return lambda definition: plain if UNCOMPILED else intrinsic(definition)


@_in_place_of(lambda function, *arguments: function(*arguments))
def call(typing_context: Any, function: Any, *arguments: Any) -> Any:
    """Run a ``Function`` that returns a float. Integers are passed as int64."""
    given = types.StarArgTuple.from_types(arguments)
    kinds = [types.int64 if isinstance(a, types.Integer) else a for a in arguments]

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        convention, unpacked = (
            context.call_conv,
            cgutils.unpack_tuple(builder, values[1]),
        )
        kind = convention.get_function_type(types.float64, kinds)
        callee = builder.inttoptr(values[0], kind.as_pointer())
        passed = [
            context.cast(builder, *triple)
            for triple in zip(unpacked, arguments, kinds, strict=True)
        ]
        status, result = convention.call_function(
            builder, callee, types.float64, kinds, passed
        )
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return result

    return types.float64(function, given), generate


@_in_place_of(lambda buffer, size: buffer[:size])
def as_array(typing_context: Any, buffer: Any, size: Any) -> Any:
    """Return the start of a buffer of floats as an array, for a criterion."""
    kind = types.float64[::1]

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        array, step = context.make_array(kind)(context, builder), cgutils.intp_t(8)
        context.populate_array(
            array,
            data=values[0],
            shape=values[1:],
            strides=[step],
            itemsize=step,
            meminfo=None,
        )
        return array._getvalue()

    return kind(buffer, types.intp), generate


def _add_pair(buffer: np.ndarray, i: int, first: float, second: float) -> None:
    buffer[i] += first
    buffer[i + 1] += second


@_in_place_of(_add_pair)
def add_pair(typing_context: Any, buffer: Any, i: Any, first: Any, second: Any) -> Any:
    """Add to ``buffer[i]`` and ``buffer[i + 1]`` with one instruction."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        kind = ir.VectorType(ir.DoubleType(), 2)
        pair = kind(ir.Undefined)
        for lane, value in enumerate(values[2:]):
            pair = builder.insert_element(pair, value, cgutils.int32_t(lane))
        place = builder.bitcast(builder.gep(values[0], values[1:2]), kind.as_pointer())
        builder.store(builder.fadd(builder.load(place, align=8), pair), place, align=8)

    return types.none(buffer, types.intp, types.float64, types.float64), generate


@_in_place_of(lambda buffer, i: None)
def prefetch(typing_context: Any, buffer: Any, i: Any) -> Any:
    """Start to bring ``buffer[i]`` into the cache."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        place = builder.bitcast(builder.gep(values[0], values[1:]), cgutils.voidptr_t)
        words = [place, *map(cgutils.int32_t, (0, 3, 1))]  # to read, soon, as data
        kind = ir.FunctionType(ir.VoidType(), [word.type for word in words])
        fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch")
        builder.call(fetch, words)

    return types.none(buffer, types.intp), generate


@_in_place_of(lambda: None)
def check_signals(typing_context: Any) -> Any:
    """Run Python's signal handlers, and pass on what they raise, such as Ctrl-C."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        python, kind = (
            context.get_python_api(builder),
            ir.FunctionType(ir.IntType(32), []),
        )
        check = cgutils.get_or_insert_function(
            builder.module, kind, "PyErr_CheckSignals"
        )
        lock = python.gil_ensure()
        failed = builder.call(check, [])
        python.gil_release(lock)
        with cgutils.if_unlikely(builder, cgutils.is_not_null(builder, failed)):
            context.call_conv.return_exc(builder)

    return types.none(), generate


@_in_place_of(lambda exponent: 2.0**exponent)
def power_of_two(typing_context: Any, exponent: Any) -> Any:
    """Return ``2.0 ** exponent``, within the normal range, by writing its bits."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        word = ir.IntType(64)
        bits = builder.shl(builder.add(values[0], word(1023)), word(52))
        return builder.bitcast(bits, ir.DoubleType())

    return types.float64(types.int64), generate
