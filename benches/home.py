"""A scratch home folder with a package's checkout in it, which can be put back as installed."""

import fcntl
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import downloads
from packages import Package

# No agent CLI and no scanner is among them.
PROGRAMS = """awk basename bash cat chmod cp cut dirname env find git grep head ln ls mkdir mktemp
    mv readlink rm sed sh sleep sort tail tee touch tr uname wc xargs""".split()  # noqa: SIM905

AGENT = """
cat >/dev/null
case $KARAJAN_ROLE in
  triage) echo '{"route": "simple_fix"}' ;;
  test-writer | coder) cp -R "$HOME/edits/$KARAJAN_ROLE/." . ;;
  *) echo '{"verdict": "approve"}' ;;
esac
"""

# Logs a compiler's CPU time and what it compiled. Go links its tests in a warm suite too.
WRAPPER = """
[[ $1 != */link ]] || exec "$@"
TIMEFORMAT="%3U %3S ${CARGO_PKG_NAME:-${TOOLEXEC_IMPORTPATH%% *}}"
exec {stderr}>&2
{ time "$@" 2>&"$stderr"; } 2>>"$LOG"
"""

SETTINGS = {
    ".gitconfig": "[user]\nname = Bench\nemail = bench@example.com\n[gc]\nauto = 0\n"
    "[maintenance]\nauto = false\n",
    ".config/go/telemetry/mode": "off",
    "agent.sh": AGENT,
}
IGNORED = "/.cache/\n/.venv/\n/node_modules/\n/target/\n__pycache__/\n"


def kept_folder() -> Path:
    """Not under a hidden folder, which would move Karajan's workspaces, nor under a project."""
    folder = Path(os.environ.get("BENCH_DIR") or f"/var/tmp/karajan-bench-{os.getuid()}")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if folder.lstat().st_uid != os.getuid():
        sys.exit(f"error: {folder} is another user's; name a folder of your own in BENCH_DIR")
    return folder.resolve()


class Home:
    """A package's home folder. It always has the same path, so that the caches in it stay valid."""

    def __init__(self, name: str, package: Package) -> None:
        self.package = package
        self.folder = kept_folder() / name
        self.dir = self.folder / "home"
        self.checkout = self.dir / "checkout"
        # The sandbox lets a test run write there.
        self.compiler_log = self.dir / ".cache/compilers"
        self.folder.mkdir(exist_ok=True)
        self.lock = (self.folder / "lock").open("w")
        try:
            fcntl.flock(self.lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            print(f"Waiting for another benchmark in {self.folder}", file=sys.stderr)
            fcntl.flock(self.lock, fcntl.LOCK_EX)
        pins = [Path(downloads.__file__), *sorted(downloads.PINS.iterdir())]
        digest = hashlib.sha256(b"".join(pin.read_bytes() for pin in pins)).hexdigest()
        self.installed = self.folder / f"installed-{digest[:12]}"

    def write(self, path: str, text: str) -> None:
        (self.dir / path).parent.mkdir(parents=True, exist_ok=True)
        (self.dir / path).write_text(text)

    def environment(self) -> dict[str, str]:
        return {
            "HOME": str(self.dir),
            "PATH": str(self.dir / "bin"),
            "LANG": "C.UTF-8",
            "RUSTC_WRAPPER": str(self.dir / "timed"),
            "GOFLAGS": f"-toolexec={self.dir / 'timed'}",
        }

    def shell(self, script: str) -> None:
        """Runs a script in the checkout, and ends the benchmark if it fails."""
        command, env = ["sh", "-ec", script], self.environment()
        done = subprocess.run(
            command, cwd=self.checkout, env=env, stdin=subprocess.DEVNULL, capture_output=True
        )
        if done.returncode != 0:
            output = (done.stdout + done.stderr).decode(errors="replace")[-4000:]
            sys.exit(f"{output}\nerror: `{script}` failed in {self.checkout}")

    def download(self) -> None:
        """The only step that needs the network. It does nothing if the package is installed."""
        if self.installed.exists():
            return
        print(f"Downloading the {self.package.language} package", file=sys.stderr)
        for old in [self.dir, *self.folder.glob("installed-*")]:
            shutil.rmtree(old, ignore_errors=True)
        self.dir.mkdir()
        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            self.package.download(Path(scratch), self.checkout)

    def configure(self) -> None:
        """Writes all that is not downloaded: the settings, the scripts and the folder on PATH."""
        for path, text in SETTINGS.items():
            self.write(path, text)
        self.write(".cache/compilers", "")
        self.write("timed", f"#!{shutil.which('bash')}\nLOG='{self.compiler_log}'{WRAPPER}")
        (self.dir / "timed").chmod(0o755)
        agent = json.dumps(["sh", str(self.dir / "agent.sh")])
        settings = f"roles.default = 'scripted'\nagents.scripted.command = {agent}\n"
        # It is a limit on the clock, which a loaded machine would reach with pieces left to try.
        settings += "limits.proof_time = '20m'\n"
        if self.package.command:
            settings += f"tests.command = '{self.package.command}'\n"
        self.write(".config/karajan/config.toml", settings)
        shutil.rmtree(self.dir / "bin", ignore_errors=True)
        (self.dir / "bin").mkdir()
        for program in [*PROGRAMS, *self.package.programs()]:
            found = shutil.which(program) or sys.exit(f"error: {program} is not on PATH")
            (self.dir / "bin" / Path(program).name).symlink_to(found)

    def install(self) -> None:
        """Commits the download with the tag `release`, warms its suite, and keeps a copy of all."""
        if self.installed.exists():
            return
        print(f"Warming the {self.package.language} package's suite", file=sys.stderr)
        self.configure()
        self.shell("git init -q -b main")
        self.write("checkout/.git/info/exclude", IGNORED)
        self.shell(f"git add -A; git commit -qm Release; git tag release; {self.package.suite}")
        partial = self.folder / "installed-partly"
        downloads.run("cp", "-a", self.dir, partial, cwd=self.folder)
        partial.rename(self.installed)

    def restore(self) -> None:
        """Leaves a warm checkout that Karajan has never seen."""
        shutil.rmtree(self.dir, ignore_errors=True)
        downloads.run("cp", "-aT", self.installed, self.dir, cwd=self.folder)
        self.configure()
        self.shell("git update-index -q --refresh")
