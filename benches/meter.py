"""Runs one Karajan command, and tells from its trace where the CPU time went."""

import os
import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import isolation
from home import Home

Kind = Literal["tests", "listing", "analyser", "agent", "other"]

STARTED = re.compile(r"process::supervisor: started `(.*)` in .* pid=(\d+)")
ENDED = re.compile(r"process::supervisor: .*\bpid=(\d+) took=")
ASKED = re.compile(r": asked to run (.*), on tree")
ANALYSER = re.compile(r"\b(ruff|eslint|clippy|go vet)\b")
LISTING = re.compile(r" (--collect-only|--co|--list|-list)\b")


@dataclass
class Child:
    """A process that Karajan started under a keeper, with all its descendants."""

    kind: Kind
    label: str
    seconds: float = 0
    # The part of `seconds` that went to compilers.
    compiling: float = 0
    # The compiled packages, other than the project's own.
    dependencies: set[str] = field(default_factory=set)


@dataclass
class Cost:
    """The CPU time of a whole command, and of each of its children."""

    seconds: float
    children: list[Child]

    def of(self, kind: Kind) -> list[Child]:
        return [child for child in self.children if child.kind == kind]

    def compiling(self) -> float:
        """It leaves out what an analyser compiles, which counts as the analyser's time."""
        return sum(child.compiling for child in self.children if child.kind != "analyser")

    def dependencies(self) -> set[str]:
        return {name for child in self.children for name in child.dependencies}


class Meter:
    """A reader of a live trace.

    Karajan traces a child's end just after it has waited for the child's keeper. What the time of
    Karajan's ended children has grown by is then that child's.
    """

    def __init__(self, home: Home, pid: int) -> None:
        self.home, self.pid = home, pid
        self.children: list[Child] = []
        self.running: dict[str, Child] = {}
        self.request = "a test run"
        self.seconds = 0.0
        self.compiled = len(home.compiler_log.read_text().splitlines())

    def read(self, line: str) -> None:
        if asked := ASKED.search(line):
            self.request = asked[1]
        elif started := STARTED.search(line):
            if not self.running:
                # That time is git's.
                self.take_seconds()
            self.running[started[2]] = self.describe(started[1])
        elif (ended := ENDED.search(line)) and (child := self.running.pop(ended[1], None)):
            child.seconds = self.take_seconds()
            if child.kind != "agent":
                self.take_compilers(child)
            self.children.append(child)

    def describe(self, command: str) -> Child:
        if "agent.sh" in command:
            return Child("agent", "a scripted agent")
        if re.search(self.home.package.runner, command):
            return Child("listing" if LISTING.search(command) else "tests", self.request)
        if analyser := ANALYSER.search(command):
            return Child("analyser", analyser[1])
        return Child("other", command.replace(str(self.home.dir), "~")[:100])

    def take_seconds(self) -> float:
        fields = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()
        before = self.seconds
        self.seconds = (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")
        return self.seconds - before

    def take_compilers(self, child: Child) -> None:
        records = self.home.compiler_log.read_text().splitlines()[self.compiled :]
        self.compiled += len(records)
        own = re.compile(re.escape(self.home.package.compiled_as) + r"($|/|\.test$|_test$)")
        for user, system, *names in map(str.split, records):
            # A record with no name is a question about the compiler's version.
            child.compiling += float(user) + float(system) if names else 0
            child.dependencies.update(name for name in names if not own.match(name))


def measure(home: Home, command: list[str], trace: Path) -> tuple[int, str, Cost]:
    """The command's exit code, its output and its cost. Its trace is kept in a file."""
    env = home.environment() | {"KARAJAN_LOG": "debug"}
    before = isolation.cpu_of_descendants()
    with trace.with_suffix(".json").open("w+") as output, trace.open("w") as kept:
        with subprocess.Popen(
            command,
            cwd=home.checkout,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.PIPE,
            errors="replace",
        ) as karajan:
            meter = Meter(home, karajan.pid)
            for line in karajan.stderr or []:
                meter.read(line)
                kept.write(line)
        cost = Cost(isolation.cpu_of_descendants() - before, meter.children)
        output.seek(0)
        return karajan.returncode, output.read(), cost


def plain_suite(home: Home) -> float:
    """The CPU seconds of the package's own test command."""
    before = isolation.cpu_of_descendants()
    home.shell(home.package.suite)
    return isolation.cpu_of_descendants() - before
