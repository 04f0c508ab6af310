"""How kernels are compiled: serial, without the GIL, and cached on disk.

Kernels allocate nothing, so reference counting is off. That saves two atomic operations
for each array in each call, and much compile time.
"""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba

_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False}
_NO_WRAPPERS = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that only other kernels call."""
    return numba.njit(**_OPTIONS, **_NO_WRAPPERS)(function)


def inlined(function: Callable[..., Any]) -> Any:
    """Compile a function that is merged into each kernel that calls it."""
    return numba.njit(**_OPTIONS, **_NO_WRAPPERS, forceinline=True)(function)


def entry(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls, and cache it with all that it calls."""
    # numba does not notice when a callee in another file changes; the name does.
    function.__qualname__ = f"{function.__name__}_{_source_digest()}"
    return cached(function, **_OPTIONS, no_cfunc_wrapper=True)


def cached(function: Callable[..., Any], **options: Any) -> Any:
    """Compile a function lazily, with a disk cache if any folder can be written."""
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:
        return numba.njit(**options)(function)


@cache
def _source_digest() -> str:
    sources = sorted(Path(__file__).parent.glob("*.py"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()[:8]
