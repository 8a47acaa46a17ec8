"""Runs `karajan verify` on commits of a checkout that is already set up, and prints each verdict.

It works in a copy, so the checkout is only read. The binary is $KARAJAN, or `karajan` on PATH.
A verdict's cost is its CPU time over that of one warm run of the test suite.
"""

import argparse
import json
import os
import resource
import shlex
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from checkout_copy import Copy, ReplayError, git

# A dry run needs some agent, and never calls it.
STAND_IN_AGENT = "roles.default = 'none'\nagents.none.command = ['true']\n"
SECONDS_TO_STOP = 15


@dataclass
class Ended:
    """A program that has run. `exit_code` is None if it was stopped at the time limit."""

    exit_code: int | None
    cpu_seconds: float
    stdout: str
    stderr: str

    def document(self) -> dict[str, Any]:
        """What it printed, if that is a JSON object."""
        with suppress(ValueError):
            if isinstance(value := json.loads(self.stdout), dict):
                return value
        return {}

    def last_words(self) -> str:
        if self.exit_code is None:
            return "stopped at the time limit"
        lines = str(self.document().get("error", "")).splitlines()[:1]
        return (lines or (self.stderr or self.stdout).strip().splitlines() or ["no output"])[-1]


@dataclass
class Verdict:
    """One row of the output. `outcome` is `accepted`, `rejected` or `no verdict`."""

    commit: str
    subject: str
    exit_code: int | None
    outcome: str
    reason: str
    cpu_seconds: float
    suite_runs: float | None

    def row(self) -> str:
        code = "-" if self.exit_code is None else self.exit_code
        cost = "-" if self.suite_runs is None else f"{self.suite_runs:.1f}"
        return (
            f"{self.commit:.8}  {self.subject:44.44}  {code:>4}  {self.cpu_seconds:6.1f}  "
            f"{cost:>6}  {self.outcome}: {self.reason}"
        )


HEADING = f"{'commit':8}  {'subject':44}  exit   CPU s  suites  verdict"


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def stop(child: subprocess.Popen[bytes]) -> None:
    """Interrupts first, so that Karajan can end its own children and remove its workspace."""
    with suppress(ProcessLookupError, subprocess.TimeoutExpired):
        os.killpg(child.pid, signal.SIGINT)
        child.wait(SECONDS_TO_STOP)
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, signal.SIGKILL)
    child.wait()


def run(command: list[str], copy: Copy, timeout: float, **variables: str) -> Ended:
    before = children_cpu_seconds()
    # Files, because a pipe would be held open by any process that a test leaves behind.
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        child = subprocess.Popen(
            command,
            cwd=copy.folder,
            env=copy.environment | variables,
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=stderr,
            start_new_session=True,
        )
        exit_code = None
        try:
            with suppress(subprocess.TimeoutExpired):
                exit_code = child.wait(timeout)
        finally:
            if exit_code is None:
                stop(child)
        stdout.seek(0)
        stderr.seek(0)
        printed = [stream.read().decode(errors="replace") for stream in (stdout, stderr)]
    return Ended(exit_code, children_cpu_seconds() - before, *printed)


def find_binary() -> str:
    name = os.environ.get("KARAJAN") or "karajan"
    if found := shutil.which(name):
        return os.path.abspath(found)
    raise ReplayError(f"cannot find `{name}`; put it on PATH, or set KARAJAN to its path")


def choose_commits(args: argparse.Namespace) -> list[str]:
    """Newest first, or as they were named. Each has a parent to be judged against."""
    if args.commits:
        for name in args.commits:
            try:
                git(args.path, "rev-parse", "--verify", "--end-of-options", f"{name}^^{{commit}}")
            except ReplayError:
                raise ReplayError(f"`{name}` is no commit with a parent in {args.path}") from None
        return [git(args.path, "rev-parse", f"{name}^{{commit}}") for name in args.commits]
    options = ["--first-parent", "--min-parents=1", f"--max-count={args.count}"]
    if commits := git(args.path, "rev-list", *options, "HEAD", "--").split():
        return commits
    raise ReplayError(f"no commit in {args.path} has a parent; if it is shallow, fetch more")


def detect_suites(binary: str, copy: Copy, timeout: float) -> list[str]:
    with tempfile.TemporaryDirectory() as config:
        Path(config, "karajan").mkdir()
        Path(config, "karajan/config.toml").write_text(STAND_IN_AGENT)
        dry_run = [binary, "run", "--dry-run", "--json", "Name the tests"]
        ended = run(dry_run, copy, timeout, XDG_CONFIG_HOME=config)
    if not (suites := ended.document().get("suites")):
        raise ReplayError(f"no test command was found ({ended.last_words()})")
    return [f"cd {shlex.quote(str(copy.root / it['dir']))} && {it['command']}" for it in suites]


def measure_suite(binary: str, copy: Copy, args: argparse.Namespace) -> float | None:
    """The CPU time of the second of two runs, so that compilers' caches are warm."""
    try:
        seconds = 0.0
        for script in [args.suite] if args.suite else detect_suites(binary, copy, args.timeout):
            for _ in range(2):
                ended = run(["sh", "-c", script], copy, args.timeout, CI="true")
                # The shell's codes for a command that it could not start.
                if ended.exit_code in (None, 126, 127):
                    raise ReplayError(f"the suite did not run ({ended.last_words()})")
            shown = script.replace(str(copy.root), ".").removeprefix("cd . && ")
            failure = f", but it exits {ended.exit_code}" if ended.exit_code else ""
            print(f"A warm run of `{shown}` takes {ended.cpu_seconds:.2f} s of CPU{failure}.")
            seconds += ended.cpu_seconds
    except ReplayError as error:
        print(f"Costs are unknown: {error}. Name the command with --suite.")
        return None
    return seconds or None


def read_verdict(ended: Ended) -> tuple[str, str]:
    """The outcome and its reason. Only a verdict that agrees with the exit code counts."""
    report = ended.document()
    if ended.exit_code == 0 and report.get("accepted") is True:
        pieces = report.get("pieces") or {}
        score = f", {pieces['proved']} of {pieces['total']} pieces" if pieces.get("total") else ""
        return "accepted", f"{report['proof']}{score}"
    if ended.exit_code == 1 and report.get("accepted") is False:
        faults = Counter(objection["fault"] for objection in report["objections"])
        checks = [*report["quality"], *report["security"]]
        reasons = [fault if count == 1 else f"{fault} x{count}" for fault, count in faults.items()]
        reasons += [check["name"] for check in checks if check["status"] == "fail"]
        return "rejected", ", ".join(reasons)
    return "no verdict", ended.last_words()


def keep(folder: Path, verdict: Verdict, ended: Ended) -> None:
    log = ended.stderr
    with suppress(OSError):
        log += Path(ended.document().get("log") or os.devnull).read_text(errors="replace")
    (folder / f"{verdict.commit:.12}.json").write_text(ended.stdout)
    (folder / f"{verdict.commit:.12}.log").write_text(log)
    with (folder / "verdicts.jsonl").open("a") as rows:
        print(json.dumps(asdict(verdict)), file=rows)


def judge(binary: str, copy: Copy, commit: str, args: argparse.Namespace) -> Ended:
    copy.switch_to(commit)
    if not copy.folder.is_dir():
        return Ended(2, 0, "", f"{args.path} is not in this commit")
    base = git(copy.root, "rev-parse", f"{commit}^")
    return run([binary, "verify", "--json", "--base", base], copy, args.timeout)


def summary(verdicts: list[Verdict]) -> str:
    counts = Counter(verdict.outcome for verdict in verdicts)
    text = f"{counts['accepted']} accepted, {counts['rejected']} rejected, "
    text += f"{counts['no verdict']} with no verdict."
    if costs := [it.suite_runs for it in verdicts if it.suite_runs and it.outcome != "no verdict"]:
        text += f" A verdict costs {statistics.median(costs):.1f} suite runs at the median"
        text += f" ({min(costs):.1f} to {max(costs):.1f})."
    return text


def replay(args: argparse.Namespace, scratch: Path) -> None:
    binary, commits = find_binary(), choose_commits(args)
    if args.keep:
        args.keep.mkdir(parents=True, exist_ok=True)
        (args.keep / "verdicts.jsonl").write_text("")
    copy = Copy(args.path, scratch)
    suite_seconds = None if args.no_cost else measure_suite(binary, copy, args)
    print(HEADING, flush=True)
    verdicts = []
    for commit in commits:
        ended = judge(binary, copy, commit, args)
        subject = git(copy.root, "log", "-1", "--no-show-signature", "--format=%s", commit)
        cost = ended.cpu_seconds / suite_seconds if suite_seconds else None
        outcome, reason = read_verdict(ended)
        verdict = Verdict(
            commit, subject, ended.exit_code, outcome, reason, ended.cpu_seconds, cost
        )
        print(verdict.row(), flush=True)
        verdicts.append(verdict)
        if args.keep:
            keep(args.keep, verdict, ended)
    print(summary(verdicts))


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"`{text}` is not a whole number above 0")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/replay", description=__doc__)
    add = parser.add_argument
    add("path", metavar="PATH", type=Path, help="the checkout, or a project's folder in it")
    add("count", metavar="N", type=positive, nargs="?", help="first-parent commits (default: 10)")
    add("--commits", metavar="COMMIT", nargs="+", help="these commits instead of the last N")
    add("--keep", metavar="DIR", type=Path, help="keep each verdict's JSON and log here")
    add("--suite", metavar="COMMAND", help="the suite that costs are measured in, if not detected")
    add("--no-cost", action="store_true", help="do not run the suite to measure it")
    add(
        "--timeout", metavar="SECONDS", type=positive, default=1800, help="for each (default: 1800)"
    )
    args = parser.parse_args()
    if args.commits and args.count:
        parser.error("give N or --commits, not both")
    args.count = args.count or 10
    return args


def main() -> int:
    args = parse_arguments()
    # So that a request to end stops the child and removes the copy, as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        # Inherited from a hook, these would turn the copy's git commands on the original.
        for name in git(args.path, "rev-parse", "--local-env-vars").split():
            os.environ.pop(name, None)
        with tempfile.TemporaryDirectory(prefix="replay-") as scratch:
            replay(args, Path(scratch).resolve())
    except (ReplayError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
