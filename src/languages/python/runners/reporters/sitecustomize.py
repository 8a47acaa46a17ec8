"""Loaded with the interpreter. Attaches the reporter when Django's test runner is imported."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import module_from_spec
from types import ModuleType

# Set once the tests run, so that a runner which a test starts reports nothing.
NESTED = "KARAJAN_DJANGO_TESTS"


class Loader(SourceFileLoader):
    """Loads `django.test.runner`, then changes its runner."""

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        from karajan_django import attach

        attach(module.DiscoverRunner, NESTED)


class Finder:
    """Leaves every other module to the usual finders."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path, target) if name == "django.test.runner" else None
        if spec and spec.origin:
            spec.loader = Loader(name, spec.origin)
        return spec


def run_hidden_module() -> None:
    """Run the `sitecustomize` that the interpreter would have found without this one."""
    here = os.path.realpath(os.path.dirname(__file__))
    others = [folder for folder in sys.path if os.path.realpath(folder) != here]
    spec = PathFinder.find_spec("sitecustomize", others)
    if spec and spec.loader:
        spec.loader.exec_module(module_from_spec(spec))


if NESTED not in os.environ:
    sys.meta_path.insert(0, Finder())
run_hidden_module()
