"""A pytest plugin that reports each test under its node id."""

from __future__ import annotations

import inspect
from collections.abc import Iterator
from pathlib import Path

import pytest
from karajan_events import (
    IS_REVERSED,
    ONLY_LISTS,
    PICKED_IDS,
    STOPS_AT_A_FAILURE,
    emit,
    is_picked,
    is_selected,
)

MOST_WORKERS = Path(__file__).with_name("most-workers")


def name_of(node_id: str) -> str:
    return node_id.split("::", 1)[-1].partition("[")[0].rpartition("::")[2]


PICKED_FUNCTIONS = {name_of(node_id).partition("@")[0] for node_id in PICKED_IDS}


def is_always_skipped(item: pytest.Item) -> bool:
    """Whether a mark skips the test. A condition in a string is evaluated only when it runs."""
    for mark in item.iter_markers("skipif"):
        conditions = [mark.kwargs["condition"]] if "condition" in mark.kwargs else mark.args
        if not conditions or (mark.kwargs.get("reason") and any(it is True for it in conditions)):
            return True
    owners = [getattr(item, name, None) for name in ("cls", "function")]
    by_unittest = any(getattr(owner, "__unittest_skip__", False) is True for owner in owners)
    return by_unittest or item.get_closest_marker("skip") is not None


def has_other_ids_in_workers(session: pytest.Session) -> bool:
    """Whether xdist, which takes no part in a listing, would rename or repeat tests."""
    mode = getattr(session.config.option, "dist", "no")
    has_groups = any(item.get_closest_marker("xdist_group") for item in session.items)
    return mode == "each" or (mode == "loadgroup" and has_groups)


class Reporter:
    """Folds the reports of a test's set-up, call, subtests and tear-down into one result."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.session: pytest.Session | None = None
        self.unfinished: set[str] = set()
        self.results: dict[str, tuple[str, str]] = {}

    def file_of(self, node_id: str) -> str:
        return str(self.root / node_id.partition("::")[0])

    def emit_case(self, node_id: str, status: str, message: str) -> None:
        name = name_of(node_id)
        emit("case", message, id=node_id, name=name, file=self.file_of(node_id), status=status)
        # `--maxfail` would also stop at a file that does not load.
        if status == "failed" and STOPS_AT_A_FAILURE and self.session:
            self.session.shouldfail = "stopping at the first failure"

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            emit("load_error", report.longreprtext, file=self.file_of(report.nodeid))
        elif report.skipped:
            self.emit_case(report.nodeid, "skipped", "")

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self.session = session
        self.unfinished.update(item.nodeid for item in session.items)
        if session.items:
            emit("start")

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Iterator[None]:
        """List the tests, and leave none to a plugin that would run them in a loop of its own."""
        if ONLY_LISTS:
            if self.session is None or has_other_ids_in_workers(session):
                emit("error", "the tests cannot be listed, because a plugin collects them itself")
            for item in session.items:
                self.emit_case(item.nodeid, "skipped" if is_always_skipped(item) else "listed", "")
            self.unfinished.clear()
            session.items.clear()
        yield

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: list[str]) -> None:
        self.unfinished.update(ids)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "setup":
            self.results.pop(report.nodeid, None)
        status, message = self.results.get(report.nodeid, ("", ""))
        is_subtest = hasattr(report, "context")
        if "rerun" in (report.outcome, status):
            status = "rerun"
        elif report.failed and report.when not in ("setup", "call", "teardown"):
            # How xdist reports a worker's death.
            emit("error", f"the worker that ran {report.nodeid} died", kind="killed")
        elif report.failed:
            status, message = "failed", message or report.longreprtext
        elif report.skipped:
            status = status or "skipped"
        elif report.when == "call" and status != "failed" and not is_subtest:
            status = "skipped" if hasattr(report, "wasxfail") else "passed"
        self.results[report.nodeid] = (status, message)
        # An attempt that will be repeated is marked so, or its outcome is not reported at all.
        if report.when == "teardown" and self.results.pop(report.nodeid)[0] not in ("", "rerun"):
            self.unfinished.discard(report.nodeid)
            self.emit_case(report.nodeid, status, message)

    def pytest_sessionfinish(self, exitstatus: int) -> None:
        if self.unfinished:
            emit("error", f"{min(self.unfinished)} was collected but did not finish")
        elif exitstatus in (pytest.ExitCode.INTERRUPTED, pytest.ExitCode.INTERNAL_ERROR):
            emit("error", "the session was cut short")
        emit("end")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config, args: list[str]) -> None:
    """Turn pytest-cov off: it leaves files behind, and a selection would miss its threshold."""
    if hasattr(early_config.known_args_namespace, "no_cov"):
        early_config.known_args_namespace.no_cov = True
        args.append("--no-cov")
    # xdist would start a worker for each core, however few tests are picked.
    if hasattr(early_config.known_args_namespace, "maxprocesses") and MOST_WORKERS.exists():
        args.insert(0, f"--maxprocesses={MOST_WORKERS.read_text()}")


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makeitem(
    collector: pytest.Module | pytest.Class, name: str, obj: object
) -> list[pytest.Item] | None:
    """Make no items for a test function that is not picked: it may have thousands of parameters."""
    is_wanted = name in PICKED_FUNCTIONS or is_picked("", name)
    is_unwanted_test = not is_wanted and inspect.isfunction(obj) and collector.funcnamefilter(name)
    return [] if is_unwanted_test else None


@pytest.hookimpl(hookwrapper=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> Iterator[None]:
    """Reverse first and pick last, so that the project's own ordering and filters still hold."""
    if IS_REVERSED:
        items.reverse()
    yield
    items[:] = [item for item in items if is_picked(item.nodeid, name_of(item.nodeid))]


def pytest_configure(config: pytest.Config) -> None:
    """Report from the main process only: xdist's workers send their results there."""
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(Reporter(config.rootpath))


# Before pytest 7 the hook had another signature; there, a selection runs everything.
if hasattr(pytest, "version_tuple"):

    def pytest_ignore_collect(collection_path: Path) -> bool | None:
        """Select by leaving out: pytest collects a file that is named even if it is no test."""
        is_module = collection_path.is_file() and collection_path.name != "__init__.py"
        return True if is_module and not is_selected(str(collection_path)) else None
