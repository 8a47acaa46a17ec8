"""Installs the outside tools that the full tests run, at the versions pinned in this folder.

    .tools/agents/             the agent CLIs and nothing else, so tests can keep them off PATH
    .tools/bin/                launchers for every other program
    .tools/mcp/                the virtual environment with the Model Context Protocol's SDK
    .tools/node/node_modules/  jest, vitest, mocha, eslint, pnpm, typescript
    .tools/python/             the virtual environment with pytest
    .tools/style/node_modules/ prettier, biome, pyright

A part is installed again only when its pins change. No installed agent is started.
"""

import fcntl
import hashlib
import platform
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

PINS = Path(__file__).resolve().parent
# Resolved, so that worktrees which link to one folder do not each install it afresh.
TOOLS = (PINS.parent / ".tools").resolve()
CONDA = TOOLS / "conda"
MODULES = TOOLS / "node/node_modules"
# Collects garbage rarely, and not at all at the exit.
LESS_COLLECTING = "import atexit, gc; gc.set_threshold(500_000); atexit.register(gc.freeze)\n"

PROGRAMS = {
    CONDA / "bin": (
        "cargo-audit cargo-nextest cmake ctest go gofmt java javac osv-scanner rg shellcheck"
    ),
    TOOLS / "git-lfs/bin": "git-lfs",
    TOOLS / "workflows/bin": "actionlint jq",
    MODULES / ".bin": "eslint pnpm tsc",
    TOOLS / "style/node_modules/.bin": "biome prettier pyright",
    TOOLS / "black/bin": "black",
    TOOLS / "python/bin": "mypy pip pytest python python3 ruff uv",
    TOOLS / "scanners/bin": "bandit semgrep",
    TOOLS / "pip-audit/bin": "pip-audit",
}


def run(*command: str | Path, cwd: Path = TOOLS) -> str:
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def entries(pins: Path) -> list[str]:
    return [line for line in pins.read_text().splitlines() if line and not line.startswith("#")]


def part(name: str, pins: Iterable[Path], install: Callable[[Path], None]) -> None:
    """Fills `.tools/<name>` afresh, unless it was made from these very pins in this very place."""
    folder = TOOLS / name
    stamp = folder / ".installed"
    digest = hashlib.sha256(bytes(folder) + b"".join(pin.read_bytes() for pin in pins)).hexdigest()
    if stamp.exists() and stamp.read_text() == digest:
        return
    print(f"Installing .tools/{name}", file=sys.stderr)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    install(folder)
    stamp.write_text(digest)


def install_installer(folder: Path) -> None:
    run(sys.executable, "-m", "venv", folder)
    run(folder / "bin/pip", "install", "--quiet", "-r", PINS / "python/installer.txt")


def install_conda(pins: Path, folder: Path) -> None:
    python = TOOLS / "installer/bin/python"
    run(python, "-B", PINS / "conda_forge.py", folder, *entries(pins))


def install_venv(requirements: Path, folder: Path) -> None:
    uv = TOOLS / "installer/bin/uv"
    run(uv, "venv", "--quiet", "--python", CONDA / "bin/python3", folder)
    # The tests' homes are throwaway, and Aider takes many seconds to start without bytecode.
    run(uv, "pip", "sync", "--quiet", "--compile-bytecode", "--python", folder, requirements)


def speed_up_python(folder: Path) -> None:
    """Shortens the start of pytest and Aider, which the tests start thousands of times."""
    # A third of the standard library's bytecode is out of date as conda-forge ships it, and inside
    # Karajan's sandbox Python cannot save what it compiles.
    library = next(CONDA.glob("lib/python3.1?"))
    run(CONDA / "bin/python3", "-m", "compileall", "-q", "-x", "/(site-packages|tests?)/", library)
    for name in ["python", "aider"]:
        packages = next((TOOLS / name).glob("lib/python3*/site-packages"))
        (packages / "less-collecting.pth").write_text(LESS_COLLECTING)
    # pytest compiles its plugins by itself, at its first run.
    (folder / "test_first.py").write_text("def test_first(): pass\n")
    pytest = TOOLS / "python/bin/pytest"
    run("env", "-u", "PYTHONDONTWRITEBYTECODE", pytest, "-p", "no:cacheprovider", cwd=folder)


def install_node(folder: Path) -> None:
    shutil.copytree(PINS / folder.name, folder, dirs_exist_ok=True)
    # Not `npm ci`, which refuses a lock file that lacks another platform's optional packages.
    # No install scripts: they only put binaries in place, and OpenCode's would start it.
    run("npm", "install", "--ignore-scripts", "--no-audit", "--loglevel=error", cwd=folder)


def unpack_from_debian(
    pins: Path, keeps: Callable[[str], bool], folder: Path, release: str | None = None
) -> None:
    """Unpacks what `keeps` chooses of these packages and their dependencies, if there is an apt.

    They are of the system's own release, or else of `release`, from the system's Debian mirror.
    """
    if not shutil.which("apt-get"):
        return
    with tempfile.TemporaryDirectory() as scratch:
        state = Path(scratch)
        (state / "lists/partial").mkdir(parents=True)
        (state / "status").touch()
        # With an empty status file, apt lists what is needed whether or not the system has it.
        options = [f"Dir::State={state}", f"Dir::State::status={state}/status"]
        options += [f"Dir::Cache={state}", "APT::Sandbox::User=root", "Debug::NoLocking=true"]
        apt = ["apt-get", "-q", *(f"-o={option}" for option in options)]
        if release:
            targets = run(*apt, "indextargets", "--no-release-info", "--format=$(REPO_URI)").split()
            mirror = next(uri for uri in targets if uri.endswith("/debian/"))
            (state / "sources.list").write_text(f"deb {mirror} {release} main\n")
            apt += [f"-o=Dir::Etc::SourceList={state}/sources.list", "-o=Dir::Etc::SourceParts=-"]
        run(*apt, "update")
        wanted = entries(pins)
        plan = run(*apt, "install", "--simulate", "--no-install-recommends", *wanted)
        needed = [line.split()[1] for line in plan.splitlines() if line.startswith("Inst ")]
        run(*apt, "download", *filter(keeps, needed), cwd=state)
        for package in state.glob("*.deb"):
            run("dpkg", "--extract", package, folder)


def install_maven_libraries(folder: Path) -> None:
    """Unpacks Debian's Maven repository where apt can fetch it. Elsewhere Maven works online."""
    unpack_from_debian(
        PINS / "maven/debian.txt",
        lambda name: name.endswith("-java") or name.startswith("junit"),
        folder,
    )


def install_git_crypt(folder: Path) -> None:
    """conda-forge has none. It uses the system's OpenSSL; without apt, it is the system's too."""
    unpack_from_debian(PINS / "git-crypt.txt", lambda name: name == "git-crypt", folder)


def install_old_gh(folder: Path) -> None:
    unpack_from_debian(PINS / "old-gh.txt", lambda name: name == "gh", folder)


def install_gitleaks(folder: Path) -> None:
    """Debian 12 has none, and runs that of Debian 13."""
    is_debian_12 = platform.freedesktop_os_release().get("VERSION_CODENAME") == "bookworm"
    release = "trixie" if is_debian_12 else None
    unpack_from_debian(PINS / "gitleaks.txt", lambda name: name == "gitleaks", folder, release)


def maven_command() -> list[str | Path]:
    command: list[str | Path] = ["env", f"JAVA_HOME={CONDA}/lib/jvm", CONDA / "bin/mvn"]
    repository = TOOLS / "maven/usr/share/maven-repo"
    if not repository.exists():
        return [*command, f"-Dmaven.repo.local={TOOLS}/maven/repository"]
    for plugin in sorted((repository / "org/apache/maven/plugins").glob("maven-*-plugin")):
        version = max(folder.name for folder in plugin.glob("[0-9]*[0-9]"))
        command.append(f"-D{plugin.name}.version={version}")
    return [*command, "--offline", f"-Dmaven.repo.local={repository}"]


def write_launcher(name: str, command: Iterable[str | Path], folder: str = "bin") -> None:
    """A script rather than a link, through which Python would not find its environment."""
    launcher = TOOLS / folder / name
    script = f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@"\n'
    if not launcher.exists() or launcher.read_text() != script:
        launcher.write_text(script)
        launcher.chmod(0o755)


def link_agent(name: str, pattern: str) -> None:
    # Where there is a choice, the shortest path is the plain build for this platform.
    target = min(TOOLS.glob(pattern), key=lambda path: len(str(path)), default=None)
    if target is None:
        sys.exit(f"error: the pinned {name} has no build for this platform")
    link = TOOLS / "agents" / name
    if link.resolve() != target.resolve():
        link.unlink(missing_ok=True)
        link.symlink_to(target)


def install_all() -> None:
    part("installer", [PINS / "python/installer.txt"], install_installer)
    for name in ["conda", "gh", "git-lfs", "nodejs", "old-git", "workflows"]:
        part(name, [PINS / f"{name}.txt"], partial(install_conda, PINS / f"{name}.txt"))
    for name in ["python", "aider", "scanners", "pip-audit", "mcp", "black"]:
        requirements = PINS / f"python/{name}.txt"
        part(name, [requirements, PINS / "conda.txt"], partial(install_venv, requirements))
    venvs = [PINS / "conda.txt", PINS / "python/python.txt", PINS / "python/aider.txt"]
    part("bytecode", venvs, speed_up_python)
    for name in ["node", "more-agents", "style"]:
        part(name, sorted(pin for pin in (PINS / name).iterdir() if pin.is_file()), install_node)
    part("maven", [PINS / "maven/debian.txt"], install_maven_libraries)
    part("git-crypt", [PINS / "git-crypt.txt"], install_git_crypt)
    part("old-gh", [PINS / "old-gh.txt"], install_old_gh)
    part("gitleaks", [PINS / "gitleaks.txt"], install_gitleaks)

    for folder, names in PROGRAMS.items():
        for name in names.split():
            write_launcher(name, [folder / name])
    write_launcher("mvn", maven_command())
    unpacked = shutil.which("git-crypt", path=TOOLS / "git-crypt/usr/bin")
    write_launcher("git-crypt", [unpacked or "/usr/bin/git-crypt"])
    link_agent("claude", "node/node_modules/@anthropic-ai/claude-code-*/claude")
    link_agent("codex", "node/node_modules/.bin/codex")
    link_agent("gemini", "node/node_modules/.bin/gemini")
    link_agent("opencode", "node/node_modules/opencode-*/bin/opencode")
    link_agent("aider", "aider/bin/aider")
    link_agent("copilot", "more-agents/node_modules/.bin/copilot")
    for name in ["qwen", "kimi"]:
        script = TOOLS / "more-agents/node_modules/.bin" / name
        write_launcher(name, [TOOLS / "nodejs/bin/node", script], "agents")


def main() -> None:
    if not shutil.which("npm"):
        sys.exit("error: npm is not on PATH: install Node.js 20 or later")
    for name in ["agents", "bin"]:
        (TOOLS / name).mkdir(parents=True, exist_ok=True)
    with (TOOLS / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            install_all()
        except subprocess.CalledProcessError as error:
            command = shlex.join(map(str, error.cmd))
            sys.exit(f"{error.stdout}error: `{command}` failed; what was installed is kept")


if __name__ == "__main__":
    main()
