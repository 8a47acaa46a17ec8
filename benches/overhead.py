"""What Karajan adds to instant agents and instant tests. `docs/benchmarks.md` has the method."""

import shutil
import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path

import loads
from project import KARAJAN, Project


def median(measure: Callable[[], float], times: int) -> float:
    return statistics.median(measure() for _ in range(times))


def small(parent: Path) -> str:
    return f"{median(Project(parent).time_run, 21):.3f} s"


def beside_floor(parent: Path, files: int, times: int) -> str:
    project = Project(parent, files)
    pairs = [(project.time_floor(), project.time_run()) for _ in range(times)]
    floor, ours = (statistics.median(column) for column in zip(*pairs, strict=True))
    return f"{ours:.3f} s; floor {floor:.3f} s; {ours / floor:.1f} times the floor"


def calls(parent: Path) -> str:
    project = Project(parent)
    project.time_run()
    notes = project.home / ".cache"
    count, runs = (len((notes / n).read_text().split()) for n in ["calls", "suites"])
    size = (notes / "prompts").stat().st_size
    return f"{count} agent calls; {size} bytes of prompts; {runs} starts of the test command"


def memory(parent: Path) -> str:
    project = Project(parent)
    plain = project.peak_memory()
    project.configure({"fake": "yes 'a line of output' | head -c 500000000"})
    return f"{plain:.1f} MB; {project.peak_memory():.1f} MB with an agent that prints 500 MB"


def version(parent: Path) -> str:
    project = Project(parent)
    return f"{1000 * median(lambda: project.time([KARAJAN, '--version']), 101):.1f} ms"


def suite(parent: Path) -> str:
    small, large = (median(Project(parent, tests=n).time_run, 3) for n in [5_000, 50_000])
    return f"5,000 tests {small:.2f} s; 50,000 tests {large:.2f} s"


def listing(parent: Path) -> str:
    project = Project(parent)
    project.time_run()
    first = next((project.dir / ".karajan/runs").iterdir())
    times = []
    for number in range(2, 1001):
        shutil.copytree(first, f"{first}-{number}")
        if number in (100, 1000):
            times.append(median(lambda: project.time([KARAJAN, "list"]), 5))
    return f"100 runs {times[0]:.3f} s; 1,000 runs {times[1]:.3f} s"


def race(parent: Path) -> str:
    project = Project(parent)
    project.configure({"right": "sleep 3", "wrong": "sleep 2; exit"})
    seconds = project.time_run("--race", "wrong,right", "--max-iterations", "1")
    return f"{seconds:.2f} s for a wrong coder of 2 s and a right one of 3 s"


MEASUREMENTS: dict[str, Callable[[Path], str]] = {
    "small": small,
    "20k": lambda parent: beside_floor(parent, 20_000, 5),
    "200k": lambda parent: beside_floor(parent, 200_000, 3),
    "calls": calls,
    "memory": memory,
    "version": version,
    "suite": suite,
    "list": listing,
    "race": race,
    "loads": lambda parent: loads.measure_all(parent, loads.LOADS),
    "edges": lambda parent: loads.measure_all(parent, loads.EDGES),
}


def measure(names: list[str]) -> None:
    for name in names:
        with tempfile.TemporaryDirectory(prefix="karajan-bench-") as parent:
            print(f"{name:8} {MEASUREMENTS[name](Path(parent))}", flush=True)
