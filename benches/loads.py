"""Large inputs, each under a cap on memory. `docs/benchmarks.md` has the method."""

import os
import resource
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from project import KARAJAN, RUN, Project

# No one process, Karajan's or git's, may have more than this resident.
CAP_MB = 300
# Allocating fails past this, so that a regression cannot take the machine with it.
HARD_CAP_MB = 1500
MIB = 1 << 20


@dataclass
class Load:
    name: str
    exit_code: int
    # What the coder runs. With `verify`, it runs in the checkout before the clock starts.
    script: str = ""
    tests: int = 0
    verify: bool = False


def table(numbers: int) -> str:
    digits = f"yes 1, | head -n {numbers} | tr -d '\\n'"
    return f"{{ printf 'export default ['; {digits}; echo ']'; }} >table.js"


def binary(size: int) -> str:
    return f"dd if=/dev/null of=model.bin bs=1 seek={size} 2>/dev/null"


def files(count: int) -> str:
    inner = "j=0; while [ $j -lt 1000 ]; do echo $i $j >made/$i/$j.txt; j=$((j + 1)); done"
    # A file with no content takes no block, which keeps the largest load quick to make.
    inner = inner if count <= 50_000 else inner.replace("echo $i $j", ":")
    return f"for i in $(seq {count // 1000}); do mkdir -p made/$i; {inner}; done"


LOADS = [
    Load("3.8 MB of JavaScript", 0, table(1_900_000)),
    Load("38 MB of JavaScript", 0, table(19_000_000)),
    Load("200,000 tests", 0, tests=200_000),
    Load("2,000,000 tests", 2, tests=2_000_000),
    Load("a binary of 300 MB", 1, binary(300_000_000)),
    Load("a binary of 3 GB", 1, binary(3_000_000_000)),
    Load("50,000 added files", 1, files(50_000), verify=True),
    Load("500,000 added files", 1, files(500_000), verify=True),
]

CODE = "yes 'export function f(a) { return g(a, 1) + a.b }' | head -n"

EDGES = [
    Load("a binary of 99 MiB", 0, f"head -c {99 * MIB} /dev/urandom >model.bin"),
    Load("a text of 99 MiB", 0, f"seq 99999999 | head -c {99 * MIB} >rows.csv"),
    Load("20 texts of 4 MB", 0, "for i in $(seq 20); do seq $i 580000 >$i.csv; done"),
    Load("a table of 399,000 nodes", 0, table(199_500)),
    Load("16 MB of code", 0, f"for i in $(seq 1000); do {{ echo //$i; {CODE} 350; }} >$i.js; done"),
    Load("24,000 added files", 0, files(24_000)),
    Load("249,000 tests", 0, tests=249_000),
]


def limit_memory() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (HARD_CAP_MB * 10**6, HARD_CAP_MB * 10**6))


def prepare(parent: Path, load: Load) -> Project:
    project = Project(parent)
    if load.tests:
        case = "<testcase classname='tests.test_generated.Cases' name='test_case_number_%.0f'/>"
        project.write("more-cases.sh", f'seq -f "{case}" {load.tests}\n')
        project.time(["sh", "-ec", "git add -A; git commit -qm Cases"])
    if load.verify:
        project.time(["sh", "-ec", load.script])
    else:
        project.configure({"fake": load.script})
    return project


def measure(parent: Path, load: Load) -> tuple[str, bool]:
    """A line of the result, and whether the load ended as it should, under the cap."""
    project = prepare(parent, load)
    command = [KARAJAN, "verify", "--quiet"] if load.verify else RUN
    with (project.home / "output").open("w+") as output:
        start = time.perf_counter()
        child = subprocess.Popen(
            command,
            cwd=project.dir,
            env=project.environment(),
            stdout=output,
            stderr=output,
            preexec_fn=limit_memory,
        )
        _, status, usage = os.wait4(child.pid, 0)
        seconds, peak = time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6
        child.returncode = os.waitstatus_to_exitcode(status)
        line = f"{load.name:26} exit {child.returncode}; {seconds:6.2f} s; {peak:4.0f} MB"
        if child.returncode != load.exit_code:
            output.seek(0)
            return f"{line}; FAILED: expected exit {load.exit_code}\n{output.read(2000)}", False
    return (line, True) if peak <= CAP_MB else (f"{line}; FAILED: over {CAP_MB} MB", False)


def measure_all(parent: Path, loads: list[Load]) -> str:
    """`LOAD` picks those with that text in their names."""
    picked = [load for load in loads if os.environ.get("LOAD", "") in load.name]
    failures = 0
    for load in picked:
        line, is_good = measure(parent, load)
        print(f"         {line}", flush=True)
        failures += not is_good
    if failures or not picked:
        sys.exit(f"error: {failures} of {len(picked)} loads failed")
    return f"{len(picked)} loads under {CAP_MB} MB"
