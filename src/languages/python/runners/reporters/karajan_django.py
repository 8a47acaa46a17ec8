"""Makes Django's test runner, and any subclass of it, report each test."""

from __future__ import annotations

import os
import unittest
from typing import Any

from karajan_events import IS_REVERSED
from karajan_unittest import Loader, Runner


class DjangoRunner(Runner):
    """Leaves reversing to Django, which keeps the tests that empty the database for last."""

    reverses = False


# Django is not imported here, so its types have no names.
def attach(discover_runner: Any, nested: str) -> None:  # noqa: ANN401
    """Change the class. `nested` names the variable that is set while its tests run."""
    build_suite, run_suite = discover_runner.build_suite, discover_runner.run_suite

    def build(self: Any, *args: object, **kwargs: object) -> object:  # noqa: ANN401
        if nested not in os.environ:
            # Workers would send back copies of the tests, and nobody can answer a prompt.
            self.parallel, self.interactive, self.pdb = 1, False, False
            if IS_REVERSED:
                self.reverse = not self.reverse
            if self.test_loader is unittest.defaultTestLoader:
                self.test_loader = Loader()
                self.test_loader.testNamePatterns = unittest.defaultTestLoader.testNamePatterns
        return build_suite(self, *args, **kwargs)

    def run(self: Any, *args: object, **kwargs: object) -> object:  # noqa: ANN401
        if nested in os.environ:
            return run_suite(self, *args, **kwargs)
        self.test_runner = DjangoRunner
        os.environ[nested] = "1"
        try:
            return run_suite(self, *args, **kwargs)
        finally:
            os.environ.pop(nested, None)

    discover_runner.build_suite, discover_runner.run_suite = build, run
