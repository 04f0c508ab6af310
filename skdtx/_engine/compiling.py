"""How kernels are compiled: on first use, without the GIL, and cached on disk.

Kernels allocate nothing, so reference counting is off. Under ``NUMBA_DISABLE_JIT=1``
they all run as plain Python.
"""

import gc
import hashlib
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.registry import cpu_target

from skdtx._engine.pipelines import EntryPipeline, compile_inner, raises
from skdtx._engine.structs import UNCOMPILED, Field

_ENGINE_DIGEST = hashlib.sha256(
    b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.rglob("*.py"))))
).digest()
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "fastmath": False}


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that only other kernels call."""
    return compile_inner(function, **_OPTIONS)


def inlined(function: Callable[..., Any]) -> Any:
    """Compile a function that is merged into each kernel that calls it."""
    return compile_inner(function, **_OPTIONS, forceinline=True)


def vectorized(function: Callable[..., Any]) -> Any:
    """Compile loops over finite numbers that may be added up in any order."""
    return compile_inner(
        function, **_OPTIONS | {"fastmath": {"reassoc", "nsz", "nnan"}}
    )


class Compiled:
    """A function of one signature, which Python calls, or a kernel by its address."""

    def __init__(
        self,
        function: Callable[..., Any],
        signature: Any,
        *,
        ours: bool,
        **options: Any,
    ) -> None:
        self.function, self._signature = function, signature
        self._ours, self._options = ours, options

    @cached_property
    def address(self) -> int:
        """Where the machine code starts. Asking compiles it, or loads it."""
        if UNCOMPILED:
            return 0
        result = self._result
        return result.library.get_pointer_to_function(result.fndesc.llvm_func_name)

    def __call__(self, *arguments: Any) -> Any:
        if not UNCOMPILED:
            return self._result.entry_point(*arguments)
        with np.errstate(all="ignore"):
            return self.function(*arguments)

    @cached_property
    def _result(self) -> Any:
        dispatcher = numba.njit(no_cfunc_wrapper=True, **self._options)(self.function)
        if self._ours:  # a user's function may read globals that change
            with suppress(RuntimeError):  # no folder can be written
                dispatcher._cache = _Cache(self.function)
        with _collector_paused():
            dispatcher.compile(self._signature)
        return dispatcher.overloads[self._signature.args]


class entry(Compiled):
    """A kernel that is compiled and cached by itself, with all that it calls.

    Its annotations are its signature. So a first fit compiles only the entries that it
    uses, and one kernel can be handed any of several entries as a ``Function``.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        *arguments, result = inspect.get_annotations(function).values()
        fields = [Field(annotation) for annotation in arguments]
        returns = numba.none if result is None else Field(result).numba_type
        signature = returns(*(field.numba_type for field in fields))
        options = _OPTIONS | {
            "no_rewrites": not raises(function),
            "pipeline_class": EntryPipeline,
        }
        super().__init__(function, signature, ours=True, **options)
        self._lowerings = [(i, f.lower) for i, f in enumerate(fields) if f.lower]

    def __call__(self, *arguments: Any) -> Any:
        passed = list(arguments)
        for i, lower in self._lowerings:
            if not UNCOMPILED:
                passed[i] = lower(passed[i])
            elif isinstance(passed[i], np.ndarray):
                lower(passed[i])  # for its checks
                passed[i] = passed[i].ravel()
        return (
            super().__call__(*passed)
            if UNCOMPILED
            else self._result.entry_point(*passed)
        )


class _Cache(FunctionCache):
    """numba's cache, with a file of its own for each version of the code and each CPU.

    numba does not notice a change in a callee's file, and takes no lock as it writes.
    A file that can only ever hold the same code is safe from both. Trouble with a file
    costs a compilation, and never the fit.
    """

    def __init__(self, function: Any) -> None:
        name = function.__qualname__
        function.__qualname__ = f"{name}_{_digest(Path(function.__code__.co_filename))}"
        try:
            super().__init__(function)
        finally:
            function.__qualname__ = name

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # unpickling a damaged file can raise almost anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(Exception):
            super().save_overload(signature, result)


def _digest(source: Path) -> str:
    machine = numba.__version__, cpu_target.target_context.codegen().magic_tuple()
    content = _ENGINE_DIGEST + source.read_bytes() + repr(machine).encode()
    return hashlib.sha256(content).hexdigest()[:12]


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Hold off garbage collection, which would be a tenth of the time to compile."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
