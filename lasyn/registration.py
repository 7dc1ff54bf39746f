"""Registers LaSyn whenever fairseq is imported, before or after us.

Importing fairseq here would cost `lasyn translate` and `lasyn --help` seconds.
"""

import sys
from importlib import import_module
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType
from typing import Any


class _AfterFairseq(MetaPathFinder):
    busy = False

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name != "fairseq" or self.busy:
            return None
        self.busy = True
        try:
            spec = find_spec(name)
        finally:
            self.busy = False
        if spec and spec.loader:
            run = spec.loader.exec_module

            def run_and_register(module: ModuleType) -> None:
                run(module)
                import_module("lasyn.fairseq_ext.plugin")

            vars(spec.loader)["exec_module"] = run_and_register
        return spec


def register() -> None:
    if "fairseq" in sys.modules:
        import_module("lasyn.fairseq_ext.plugin")
    else:
        sys.meta_path.insert(0, _AfterFairseq())
