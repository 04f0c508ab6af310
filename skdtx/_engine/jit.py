"""How kernels are compiled: serial, without the GIL, and cached on disk.

Kernels allocate nothing, so reference counting is off. That saves two atomic operations
for each array in each call, and much compile time.
"""

import gc
import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False}
_NO_WRAPPERS = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that only other kernels call."""
    return numba.njit(**_OPTIONS, **_NO_WRAPPERS)(function)


def inlined(function: Callable[..., Any]) -> Any:
    """Compile a function that is merged into each kernel that calls it."""
    return numba.njit(**_OPTIONS, **_NO_WRAPPERS, forceinline=True)(function)


def spliced(function: Callable[..., Any]) -> Any:
    """Merge a large function into its one caller first, so it is optimised once."""
    return numba.njit(**_OPTIONS, **_NO_WRAPPERS, inline="always")(function)


def plugged(function: Callable[..., Any]) -> Any:
    """Compile a function that a kernel is handed: only fits that use it wait for it."""
    return _cached_by_source(function)


def entry(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls, and cache it with all that it calls."""
    return _cached_by_source(function, no_cfunc_wrapper=True)


def cached(function: Callable[..., Any], **options: Any) -> Any:
    """Compile a function lazily, with a disk cache if any folder can be written."""
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:
        return numba.njit(**options)(function)


@contextmanager
def collector_paused() -> Iterator[None]:
    """Hold off garbage collection, which would be a tenth of the time to compile."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@intrinsic
def address_of(typing_context: Any, value: Any) -> Any:
    """In a kernel, return a pointer ``p`` to a copy of a value, which ``p[0]`` reads.

    A tuple of arrays is otherwise passed as a hundred separate words.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = cgutils.alloca_once(builder, context.get_data_type(value))
        context.pack_value(builder, value, arguments[0], pointer)
        return pointer

    return numba.types.CPointer(value)(value), generate


@intrinsic
def prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    """In a kernel, start to bring ``array[index]`` into the cache."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        pointer = builder.bitcast(builder.gep(data, arguments[1:]), cgutils.voidptr_t)
        call = [pointer, *map(cgutils.int32_t, (0, 3, 1))]  # to read, soon, as data
        kind = ir.FunctionType(ir.VoidType(), [word.type for word in call])
        fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch")
        builder.call(fetch, call)

    return numba.types.none(array, index), generate


def _cached_by_source(function: Callable[..., Any], **options: Any) -> Any:
    # numba does not notice when a callee in another file changes; the name does.
    function.__qualname__ = f"{function.__name__}_{_source_digest()}"
    return cached(function, **_OPTIONS, **options)


@cache
def _source_digest() -> str:
    sources = sorted(Path(__file__).parent.glob("*.py"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()[:8]
