"""numba's compiler, less the work that kernels do not need.

numba would optimize a kernel that only others call, and turn it into machine code, by
itself and again inside each caller up the chain. Leaving that to the entry halves the
first fit. Kernels also have no closures, contexts or reference counts to work on.
"""

import dis
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numba
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

from skdtx._engine.structs import UNCOMPILED

_NEEDLESS_PASSES = "inline_closure_likes", "inline_overloads", "with_lifting"


def compile_inner(function: Callable[..., Any], **options: Any) -> Any:
    """Return a function that other kernels can call, and that Python cannot."""
    if UNCOMPILED:
        return function
    dispatcher = numba.njit(
        no_cpython_wrapper=True,
        no_cfunc_wrapper=True,
        no_rewrites=not raises(function),
        pipeline_class=_InnerPipeline,
        **options,
    )(function)
    resolve = dispatcher.get_call_template

    def resolve_once(arguments: Any, keywords: Any) -> Any:
        """Do not compile the function anew for each constant that it is given."""
        return resolve(tuple(map(numba.types.unliteral, arguments)), keywords)

    dispatcher.get_call_template = resolve_once
    return dispatcher


def raises(function: Callable[..., Any]) -> bool:
    """Say whether a function needs numba's rewriting passes: only ``raise`` does."""
    return dis.opmap["RAISE_VARARGS"] in function.__code__.co_code[::2]


class _OptimizedOnce(JITCodeLibrary):
    """Code that skips the passes which prepare the pruning of reference counts."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class _Unfinished(_OptimizedOnce):
    """Code that can be linked into a caller's, and is never run where it is."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0

    @property
    def codegen(self) -> Any:
        return SimpleNamespace(set_env=lambda name, environment: None)


class EntryPipeline(Compiler):
    """Compiles an entry, with all that it calls."""

    _library: Any = _OptimizedOnce

    def define_pipelines(self) -> Any:
        """Return numba's usual passes, but for the needless ones."""
        self.state.library = self._library(self.state.targetctx.codegen(), "kernel")
        self.state.library.enable_object_caching()
        (manager,) = super().define_pipelines()
        manager.passes = [
            step for step in manager.passes if step[0].name() not in _NEEDLESS_PASSES
        ]
        manager.finalize()
        return [manager]


class _InnerPipeline(EntryPipeline):
    _library = _Unfinished
