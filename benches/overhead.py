"""What Karajan adds to instant agents and instant tests. `docs/benchmarks.md` has the method."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

KARAJAN = str(Path(sys.argv[1]).resolve())
RUN = [KARAJAN, "run", "--task", "Add mul", "--quiet"]

AGENT = """
cat >>"$HOME/prompts"; echo "$KARAJAN_ROLE" >>"$HOME/calls"
case $KARAJAN_ROLE in
  triage) echo '{"route": "simple_fix"}' ;;
  test-writer) echo 'test -e src/mul.sh' >tests/test_mul.sh ;;
  coder) eval "${1:-}"; echo 'echo $(($1 * $2))' >src/mul.sh ;;
  *) echo '{"verdict": "approve"}' ;;
esac
"""

TESTS = """
echo run >>"$HOME/suites"
{ echo '<testsuite>'; [ ! -e cases.xml ] || cat cases.xml
  for file in tests/test_*.sh; do
    echo "<testcase name='$file' file='$file'>"; . "./$file" || { echo '<failure/>'; code=1; }
    echo '</testcase>'
  done; echo '</testsuite>'; } >"$1"
exit "${code:-0}"
"""

# The least that any tool must do for the same calls. Tests: baseline, red, green, red again.
FLOOR = """
dir=$HOME/floor-$$
git worktree add --quiet -b "floor-$$" "$dir"; cd "$dir"
ask() { echo prompt | KARAJAN_ROLE=$1 sh "$HOME/agent.sh" >/dev/null; }
tests() { sh run-tests.sh "$HOME/report.xml" || true; }
tests; ask triage; ask test-writer; tests; ask coder; tests; tests; ask reviewer
git add --all; git commit --quiet --message 'Add mul'
cd - >/dev/null; git worktree remove --force "$dir"
"""


class Project:
    """A repository with a home of its own, on a PATH that has no real agent."""

    def __init__(self, parent: Path, files: int = 0, tests: int = 0) -> None:
        self.home = Path(tempfile.mkdtemp(dir=parent))
        self.dir = self.home / "repo"
        self.write("../agent.sh", AGENT)
        identity = "[user]\nname = Bench\nemail = bench@example.com\n[gc]\nauto = 0\n"
        self.write("../.gitconfig", identity + "[maintenance]\nauto = false\n")
        (self.home / "bin").mkdir()
        for name in ["cat", "git", "head", "sh", "sleep", "yes"]:
            (self.home / "bin" / name).symlink_to(str(shutil.which(name)))
        self.write("run-tests.sh", TESTS)
        self.write("src/add.sh", "echo $(($1 + $2))\n")
        self.write("tests/test_add.sh", "test -e src/add.sh\n")
        self.configure({"fake": ""})
        for number in range(files):
            self.write(f"data/{number // 100}/{number}.txt", f"{number}\n")
        if tests:
            self.write("cases.xml", "".join(f"<testcase name='t{n}'/>\n" for n in range(tests)))
        self.time(["sh", "-ec", "git init -q -b main; git add -A; git commit -qm Start; git gc -q"])
        # Until its index is a second younger than its files, git reads them all at every look.
        self.time(["sh", "-ec", "sleep 1; git update-index --refresh"])

    def write(self, path: str, text: str) -> None:
        file = (self.dir / path).resolve()
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)

    def configure(self, coders: dict[str, str]) -> None:
        """Each agent's name, and what it runs as the coder before it writes the right code."""
        lines = ["tests.command = 'sh run-tests.sh {report}'", "limits.keep_runs = 9999"]
        lines.append(f"roles.default = '{next(iter(coders))}'")
        for name, script in coders.items():
            command = json.dumps(["sh", str(self.home / "agent.sh"), script])
            lines.append(f"agents.{name}.command = {command}")
        self.write("../.config/karajan/config.toml", "\n".join(lines))

    def start(self, command: list[str]) -> "subprocess.Popen[bytes]":
        env = {"HOME": str(self.home), "PATH": str(self.home / "bin")}
        return subprocess.Popen(command, cwd=self.dir, env=env, stdout=subprocess.DEVNULL)

    def time(self, command: list[str]) -> float:
        start = time.perf_counter()
        if self.start(command).wait() != 0:
            sys.exit(f"error: {command} failed in {self.dir}")
        return time.perf_counter() - start

    def time_floor(self) -> float:
        os.sync()
        return self.time(["sh", "-ec", FLOOR])

    def time_run(self, *flags: str) -> float:
        shutil.rmtree(self.dir / ".karajan", ignore_errors=True)
        shutil.rmtree(self.dir / ".git/karajan-runs", ignore_errors=True)
        # Or the run's first sync would wait for what was written before it.
        os.sync()
        return self.time([*RUN, *flags])

    def peak_memory(self) -> float:
        """In MB, of Karajan's own process. It reads /proc, so it needs Linux."""
        run, peak = self.start(RUN), 0
        while run.poll() is None:
            status = Path(f"/proc/{run.pid}/status").read_text().splitlines()
            peak = next((int(line.split()[1]) for line in status if "VmHWM" in line), peak)
            time.sleep(0.001)
        return peak * 1024 / 1e6


def median(measure: Callable[[], float], times: int) -> float:
    return statistics.median(measure() for _ in range(times))


def beside_floor(parent: Path, files: int, times: int) -> str:
    project = Project(parent, files)
    pairs = [(project.time_floor(), project.time_run()) for _ in range(times)]
    floor, ours = (statistics.median(column) for column in zip(*pairs, strict=True))
    return f"{ours:.3f} s; floor {floor:.3f} s; {ours / floor:.1f} times the floor"


def calls(parent: Path) -> str:
    project = Project(parent)
    project.time_run()
    count, runs = (len((project.home / n).read_text().split()) for n in ["calls", "suites"])
    size = (project.home / "prompts").stat().st_size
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
    "small": lambda parent: beside_floor(parent, 0, 21),
    "20k": lambda parent: beside_floor(parent, 20_000, 5),
    "200k": lambda parent: beside_floor(parent, 200_000, 3),
    "calls": calls,
    "memory": memory,
    "version": version,
    "suite": suite,
    "list": listing,
    "race": race,
}


def main() -> None:
    names = sys.argv[2:] or list(MEASUREMENTS)
    if unknown := [name for name in names if name not in MEASUREMENTS]:
        sys.exit(f"error: no measurement {unknown[0]}; choose from {', '.join(MEASUREMENTS)}")
    for name in names:
        with tempfile.TemporaryDirectory(prefix="karajan-bench-") as parent:
            print(f"{name:8} {MEASUREMENTS[name](Path(parent))}", flush=True)


if __name__ == "__main__":
    main()
