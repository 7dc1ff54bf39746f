"""Builds the optional kernels. The metadata lives in pyproject.toml."""

import platform
from pathlib import Path

from setuptools import Extension, setup

SOURCES = Path("lasyn/models/kernels")
KERNELS = Extension(
    "_lasyn_kernels_2",  # as lasyn/models/kernels/library.py names it
    sorted(map(str, SOURCES.glob("*.c"))),
    depends=sorted(map(str, SOURCES.glob("*.h"))),
    # Without contraction, every path rounds alike. Python's own -fwrapv would slow the loops.
    extra_compile_args=["-O3", "-mavx2", "-mfma", "-fopenmp", "-ffp-contract=off", "-fno-wrapv"],
    extra_link_args=["-fopenmp"],
    libraries=["m"],
    optional=True,  # without a compiler, torch does their work
)

setup(ext_modules=[KERNELS] * ((platform.system(), platform.machine()) == ("Linux", "x86_64")))
