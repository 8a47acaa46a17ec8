"""`python -m unittest`, with each result also written where printed text cannot pose as one."""

from __future__ import annotations

import os
import sys
import unittest
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from karajan_events import IS_REVERSED, STOPS_AT_A_FAILURE, emit, is_picked, is_selected


class Loader(unittest.TestLoader):
    """Discovers the selected files only."""

    def _match_path(self, path: str, full_path: str, pattern: str) -> bool:
        return super()._match_path(path, full_path, pattern) and is_selected(full_path)


class ThoroughLoader(Loader):
    """Also looks into the test folders that are not packages."""

    def discover(
        self, start_dir: str, pattern: str = "test*.py", top_level_dir: str | None = None
    ) -> unittest.TestSuite:
        suite = super().discover(start_dir, pattern, top_level_dir)
        if start_dir == "." and top_level_dir is None:
            for folder in folders_that_discovery_misses(pattern):
                # Two such folders may each hold a module of the same name.
                for file in folder.glob(pattern):
                    sys.modules.pop(file.stem, None)
                suite.addTest(Loader().discover(str(folder), pattern, str(folder)))
        return suite


def folders_that_discovery_misses(pattern: str) -> list[Path]:
    """Test folders with no `__init__.py`, which a project's first tests often land in."""
    files = [file for name in ("tests", "test") for file in Path(name).rglob(pattern)]
    folders = {file.parent for file in files if not {"fixtures", "data"} & set(file.parts)}
    return sorted(folder for folder in folders if not (folder / "__init__.py").exists())


def leaves(test: unittest.TestSuite | unittest.TestCase) -> Iterator[unittest.TestCase]:
    if isinstance(test, unittest.TestSuite):
        for child in test:
            yield from leaves(child)
    else:
        yield test


def name_of(test: unittest.TestCase) -> str:
    return test.id().rpartition(".")[2]


def arrange(suite: unittest.TestSuite, *, reverse: bool) -> None:
    """Keep the picked tests. The suites stay, since one may prepare something for its tests."""
    kept: list[Any] = []
    for child in suite:
        if isinstance(child, unittest.TestSuite):
            arrange(child, reverse=reverse)
        elif type(child).__name__ != "_FailedTest" and not is_picked(child.id(), name_of(child)):
            continue
        kept.append(child)
    suite._tests = kept[::-1] if reverse else kept


def file_of(module: str) -> str | None:
    """Where a module is, even if it failed to import."""
    loaded = getattr(sys.modules.get(module), "__file__", None)
    stems = [os.path.join(folder, *module.split(".")) for folder in sys.path]
    guesses = (stem + end for stem in stems for end in (".py", "/__init__.py"))
    return loaded or next(filter(os.path.isfile, guesses), None)


def emit_case(test: unittest.TestCase, status: str, message: str = "") -> None:
    emit("case", message, id=test.id(), name=name_of(test), file=FILES.get(id(test)), status=status)


# Both are keyed by identity: tests of the same class and method compare equal.
FILES: dict[int, str | None] = {}
UNFINISHED: dict[int, unittest.TestCase] = {}
# The tests of each module and of each class, by its dotted name.
MEMBERS: dict[str, list[unittest.TestCase]] = {}


class Result(unittest.TextTestResult):
    """Reports a test when it stops, from what the base class recorded while it ran."""

    passed = False
    running: unittest.TestCase | None = None
    seen = (0, 0, 0)

    def startTest(self, test: unittest.TestCase) -> None:
        super().startTest(test)
        self.passed, self.running = False, test
        self.new_problems()

    def addSuccess(self, test: unittest.TestCase) -> None:
        super().addSuccess(test)
        self.passed = True

    def stopTest(self, test: unittest.TestCase) -> None:
        super().stopTest(test)
        UNFINISHED.pop(id(test), None)
        self.running = None
        problems, passed, self.passed = self.new_problems(), self.passed, False
        if type(test).__name__ == "_FailedTest":
            module = test.id().partition("_FailedTest.")[2]
            emit("load_error", "\n".join(problems), file=file_of(module))
        elif type(test).__name__ == "ModuleSkipped":
            module = test.id().partition("ModuleSkipped.")[2]
            emit("case", id=module, name=module, file=file_of(module), status="skipped")
        elif problems:
            emit_case(test, "failed", "\n".join(problems))
            # `failfast` would also stop at a file that does not load.
            if STOPS_AT_A_FAILURE:
                self.stop()
        else:
            emit_case(test, "passed" if passed else "skipped")

    # The type of `err` has a name only in the type stubs.
    def addError(self, test: unittest.TestCase, err: Any) -> None:  # noqa: ANN401
        super().addError(test, err)
        if not isinstance(test, unittest.TestCase):
            self.settle_fixture(test, "failed", "\n".join(self.new_problems()))
        elif self.running is None:
            # Django prepares a test's database before the test starts.
            UNFINISHED.pop(id(test), None)
            emit_case(test, "failed", "\n".join(self.new_problems()))

    def addSkip(self, test: unittest.TestCase, reason: str) -> None:
        super().addSkip(test, reason)
        if not isinstance(test, unittest.TestCase):
            self.settle_fixture(test, "skipped", "")

    def new_problems(self) -> list[str]:
        failures, errors, surprises = self.seen
        self.seen = (len(self.failures), len(self.errors), len(self.unexpectedSuccesses))
        problems = [text for _, text in self.failures[failures:] + self.errors[errors:]]
        return problems + ["unexpected success" for _ in self.unexpectedSuccesses[surprises:]]

    def settle_fixture(self, fixture: unittest.TestCase, status: str, message: str) -> None:
        """Give the outcome of `setUpClass (module.Class)` to the tests it kept from running."""
        owner = fixture.id().partition("(")[2].rstrip(")")
        blocked = [test for test in MEMBERS.get(owner, []) if id(test) in UNFINISHED]
        for test in blocked or [fixture]:
            UNFINISHED.pop(id(test), None)
            emit_case(test, status, message)


class Runner(unittest.TextTestRunner):
    """Knows what was loaded, so that it can tell when a test never finished."""

    reverses = IS_REVERSED

    def _makeResult(self) -> Result:
        return Result(self.stream, self.descriptions, self.verbosity)

    def run(self, test: unittest.TestSuite | unittest.TestCase) -> unittest.TextTestResult:
        emit("start")
        if isinstance(test, unittest.TestSuite):
            arrange(test, reverse=self.reverses)
        tests = list(leaves(test))
        for leaf in tests:
            module = type(leaf).__module__
            for owner in (module, f"{module}.{type(leaf).__qualname__}"):
                MEMBERS.setdefault(owner, []).append(leaf)
        UNFINISHED.update((id(leaf), leaf) for leaf in tests)
        files = {module: file_of(module) for module in {type(leaf).__module__ for leaf in tests}}
        FILES.update((id(leaf), files[type(leaf).__module__]) for leaf in tests)
        self.failfast = False
        result = super().run(test)
        for leaf in list(UNFINISHED.values())[:1]:
            emit("error", f"{leaf.id()} was loaded but did not finish")
        emit("end")
        return result


if __name__ == "__main__":
    program = unittest.main(
        module=None, testRunner=Runner, testLoader=ThoroughLoader(), exit=False, verbosity=2
    )
    sys.exit(not program.result.wasSuccessful())
