"""The rows of the leading table: what each one does to the checkout, and what it must end in."""

import json
import shutil
import subprocess
import sys
from collections.abc import Iterator
from typing import Any

import edits
import meter
from edits import Change, Edit
from home import Home
from meter import Cost
from project import KARAJAN

ROWS = {
    "first": "`verify`, at first use",
    "warm": "`verify`, on an unseen base",
    "known": "`verify`, on a known base",
    "run": "A one-step run, on an unseen base",
    "next": "The next run, after that one is merged",
    "reject": "`verify` rejects source with no test",
}


class Session:
    """A user's commands in a restored checkout, one after the other."""

    def __init__(self, home: Home) -> None:
        self.home = home

    def costs(self, rows: list[str]) -> Iterator[tuple[str, Cost]]:
        """Measures the rows, and also each earlier row that they need."""
        changes = self.home.package.changes
        yield "first", self.verify("first", changes.first)
        if "known" in rows:
            self.home.shell("git switch -q main; git merge -q --ff-only change")
            yield "known", self.verify("known", changes.second)
        if "warm" in rows:
            self.commit_unseen_base("warm")
            yield "warm", self.verify("warm", changes.first)
        if "run" in rows or "next" in rows:
            self.commit_unseen_base("run")
            yield "run", self.run("run", changes.first)
        if "next" in rows:
            yield "next", self.run("next", changes.second)
        if "reject" in rows:
            self.commit_unseen_base("reject")
            yield "reject", self.verify("reject", changes.untested)

    def commit_unseen_base(self, row: str) -> None:
        readme = next(self.home.checkout.glob("README*"), self.home.checkout / "README.md").name
        self.home.shell(f"git switch -q -C main release; echo 'For the row {row}.' >>{readme}")
        self.home.shell("git add -A; git commit -qm 'Edit the README'")

    def marked(self, row: str, plain: list[Edit]) -> list[Edit]:
        """Ends each file with a comment, so that no compiler has it cached from an earlier row."""
        comment = f"{self.home.package.changes.comment} Edited for the row {row}.\n"
        return plain + [Edit(path, comment) for path in {edit.path for edit in plain}]

    def verify(self, row: str, change: Change) -> Cost:
        checkout = self.home.checkout
        self.home.shell("git switch -q -C change main")
        edits.write(self.marked(row, change.source + change.tests), checkout, checkout)
        self.home.shell("git commit -qam Change")
        code, output, cost = self.measure(row, "verify", "--base", "main")
        verdict = json.loads(output or "{}")
        if change.tests:
            self.expect(row, code == 0 and is_proved(verdict), "accepted, with all proved")
        else:
            faults = {objection["fault"] for objection in verdict.get("objections", [])}
            is_untested = bool(faults) and faults <= {"no_tests", "never_red"}
            self.expect(row, code == 1 and is_untested, "rejected for lack of a red test")
        return cost

    def run(self, row: str, change: Change) -> Cost:
        """Also merges the run's branch."""
        home = self.home
        shutil.rmtree(home.dir / "edits", ignore_errors=True)
        for role, plain in [("test-writer", change.tests), ("coder", change.source)]:
            edits.write(self.marked(row, plain), home.checkout, home.dir / "edits" / role)
        code, _, cost = self.measure(row, "run", "--task", change.task)
        self.expect(row, code == 0, "accepted")
        command = [KARAJAN, "status", "--json"]
        status = json.loads(
            subprocess.check_output(command, cwd=home.checkout, env=home.environment())
        )
        self.expect(row, is_proved(status), "accepted, with all proved")
        self.expect(row, status["usage"]["calls"] <= 4, "accepted at the first attempt")
        home.shell(f"git merge -q --ff-only {status['branch']}")
        return cost

    def measure(self, row: str, *arguments: str) -> tuple[int, str, Cost]:
        trace = self.home.folder / f"{row}.trace"
        code, output, cost = meter.measure(self.home, [KARAJAN, *arguments, "--json"], trace)
        is_read = code != 0 or bool(cost.of("tests"))
        self.expect(row, is_read, "traced in the words that benches/meter.py knows")
        return code, output, cost

    def expect(self, row: str, holds: bool, what: str) -> None:
        if not holds:
            kept = self.home.folder / row
            sys.exit(f"error: the row `{row}` was not {what}; see {kept}.json and {kept}.trace")


def is_proved(verdict: dict[str, Any]) -> bool:
    has_pieces = bool(verdict.get("pieces") and verdict["pieces"]["proved"])
    return verdict.get("proof") == "red_green" and has_pieces and verdict["unproved"] == []
