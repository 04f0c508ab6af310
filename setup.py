"""Compile the Cython modules. All else about the package is in pyproject.toml.

With SKDTX_CHECKED=1, every index of a memoryview is checked, and the code is built for
the address and undefined-behaviour sanitizers.
"""

import os
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

CHECKED = os.environ.get("SKDTX_CHECKED") == "1"
BUILD = "build/checked" if CHECKED else "build"
SHARED = "skdtx._base._cyutility"  # Cython's code for memoryviews, built only once
CLONED = "vectors", "sorting", "predict", "shap"  # see `vectorized` in machine.h
N_JOBS = os.cpu_count() or 1

DIRECTIVES = {
    "language_level": 3,
    "boundscheck": CHECKED,
    "initializedcheck": CHECKED,
    "wraparound": False,
    "cdivision": True,
    "cpow": True,
    "infer_types": True,
    "auto_pickle": False,
}

# For GCC and Clang. MSVC's defaults give the same trees, without the wider vectors.
FLAGS = ["-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math", "-fno-wrapv"]
FAST = ["-O3", "-g0", "-finline-limit=1500"]
UNROLL = ["-funroll-loops"]  # except where most loops are over a few rows
SHORT_LOOPS = (
    "builder",
    "cutter",
    "judge",
    "records",
    "screen",
    "searcher",
    "statistics",
)
ANY_ORDER = ["-fassociative-math", "-fno-signed-zeros", "-ffinite-math-only"]
ANY_ORDER += ["-fvariable-expansion-in-unroller"]  # several sums, so that none waits
ANY_ORDER += ["--param=max-variable-expansions-in-unroller=3"]
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
SLOW = [*SANITIZERS, "-O0", "-g1"]


class BuildEngine(build_ext):
    """Translates to C only when it compiles, so that an sdist holds no C."""

    def build_extensions(self) -> None:
        translated = cythonize(
            self.extensions,
            nthreads=N_JOBS,
            build_dir=f"{BUILD}/cython",
            shared_utility_qualified_name=SHARED,
            compiler_directives=DIRECTIVES,
        )
        sources = {module.name: module.sources for module in translated}
        for module in self.extensions:
            module.sources = sources[module.name]
            if self.compiler.compiler_type != "msvc":
                module.extra_compile_args = FLAGS + (SLOW if CHECKED else FAST)
                module.extra_compile_args += ANY_ORDER * module.name.endswith("vectors")
                if not module.name.endswith(SHORT_LOOPS):
                    module.extra_compile_args += UNROLL
                module.extra_link_args = SANITIZERS * CHECKED
        self.parallel = N_JOBS
        super().build_extensions()


def extension(source: Path) -> Extension:
    return Extension(
        ".".join(source.with_suffix("").parts),
        [source.as_posix()],
        include_dirs=["skdtx/_engine"],
        depends=["skdtx/_engine/machine.h"],
        define_macros=[("SKDTX_CLONES", None)] * (source.stem in CLONED),
    )


if __name__ == "__main__":  # Cython's worker processes may import this file
    modules = map(extension, sorted(Path("skdtx").rglob("*.pyx")))
    setup(
        ext_modules=[Extension(SHARED, []), *modules],
        cmdclass={"build_ext": BuildEngine},
        options={"build": {"build_base": BUILD}},
    )
