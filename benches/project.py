"""A repository with instant agents and instant tests, for the benchmarks to run in."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

KARAJAN = str(Path(sys.argv[1]).resolve())
RUN = [KARAJAN, "run", "--task", "Add mul", "--quiet"]
PROGRAMS = ["cat", "dd", "git", "head", "mkdir", "seq", "sh", "sleep", "tr", "yes"]

AGENT = """
cat >>"$HOME/.cache/prompts"; echo "$KARAJAN_ROLE" >>"$HOME/.cache/calls"
case $KARAJAN_ROLE in
  triage) echo '{"route": "simple_fix"}' ;;
  test-writer) echo 'test -e src/mul.sh' >tests/test_mul.sh ;;
  coder) eval "${1:-}"; echo 'echo $(($1 * $2))' >src/mul.sh ;;
  *) echo '{"verdict": "approve"}' ;;
esac
"""

TESTS = """
echo run >>"$HOME/.cache/suites"
{ echo '<testsuite>'; [ ! -e cases.xml ] || cat cases.xml
  [ ! -e more-cases.sh ] || . ./more-cases.sh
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
        # The scripts keep their notes there, since the sandbox lets them write it.
        (self.home / ".cache").mkdir()
        (self.home / "bin").mkdir()
        for name in PROGRAMS:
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

    def environment(self) -> dict[str, str]:
        return {"HOME": str(self.home), "PATH": str(self.home / "bin")}

    def start(self, command: list[str]) -> "subprocess.Popen[bytes]":
        env = self.environment()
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
        for folder in [".karajan", ".git/karajan-runs", ".git/karajan-baselines"]:
            shutil.rmtree(self.dir / folder, ignore_errors=True)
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
