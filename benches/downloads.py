"""Downloads each published package into a checkout, with its dependencies, and checks it.

Each language's own client does the download, with this machine's settings. Nothing here runs a
package's tests.
"""

import hashlib
import json
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PINS = ROOT / "benches/pins"

PYTHON = ("more-itertools", "10.8.0")
PYTHON_SHA256 = "f638ddf8a1a0d134181275fb5d58b086ead7c6a72429ad725c67503f13ba30bd"
JAVASCRIPT = ("fast-json-stringify", "6.0.1")
JAVASCRIPT_SHA256 = "1ed9762502f1527a118a891c29658d57ad3240abd507064056c0deafc6d1ed4b"
RUST = ("url", "2.5.7")
RUST_SHA256 = "08bc136a29a3d1758e07a9cca267be308aeebf5cfd5a10f3f67ab2097683ef5b"


def run(*command: str | Path, cwd: Path) -> str:
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"{done.stdout}{done.stderr}error: `{' '.join(map(str, command))}` failed")
    return done.stdout


def pinned_tool(name: str) -> Path:
    """One of the programs that `scripts/install-tools` installs, without its launcher."""
    program = ROOT / ".tools/conda/bin" / name
    if not program.exists():
        run(ROOT / "scripts/install-tools", cwd=ROOT)
    return program.resolve()


def check(name: str, found: str, pinned: str) -> None:
    if found != pinned:
        sys.exit(f"error: {name} has the SHA-256 {found}, and not {pinned}")


def checked_file(folder: Path, pattern: str, sha256: str) -> Path:
    (file,) = folder.glob(pattern)
    check(file.name, hashlib.sha256(file.read_bytes()).hexdigest(), sha256)
    return file


def unpack(archive: Path, checkout: Path) -> None:
    checkout.mkdir()
    run("tar", "--strip-components=1", "--no-same-owner", "-xf", archive, cwd=checkout)


def python(scratch: Path, checkout: Path) -> None:
    name, version = PYTHON
    interpreter = pinned_tool("python3")
    run(interpreter, "-m", "venv", "downloader", cwd=scratch)
    pip = scratch / "downloader/bin/pip"
    run(pip, "download", "--no-deps", "--no-binary", name, f"{name}=={version}", cwd=scratch)
    unpack(checked_file(scratch, "*.tar.gz", PYTHON_SHA256), checkout)
    run(interpreter, "-m", "venv", ".venv", cwd=checkout)
    run(checkout / ".venv/bin/pip", "install", "--no-deps", "-r", PINS / "python.txt", cwd=checkout)


def javascript(scratch: Path, checkout: Path) -> None:
    name, version = JAVASCRIPT
    run("npm", "pack", f"{name}@{version}", cwd=scratch)
    unpack(checked_file(scratch, "*.tgz", JAVASCRIPT_SHA256), checkout)
    for pin in PINS.glob("package*.json"):
        shutil.copy(pin, scratch)
    run("npm", "ci", "--ignore-scripts", "--no-audit", cwd=scratch)
    shutil.move(scratch / "node_modules", checkout)
    # The package is one of its own development dependencies.
    (checkout / "node_modules" / name).symlink_to("..")


def go(scratch: Path, checkout: Path) -> None:
    """Takes the modules from Debian, as `scripts/install-tools` does for Maven's libraries.

    The dependencies lie outside the checkout at one path, as they would in Go's module cache.
    """
    lines = (PINS / "go.txt").read_text().splitlines()
    pins = [line.split() for line in lines if not line.startswith("#")]
    (scratch / "lists/partial").mkdir(parents=True)
    options = [f"Dir::State={scratch}", f"Dir::Cache={scratch}", "APT::Sandbox::User=root"]
    apt = ["apt-get", "-o=Debug::NoLocking=true", *(f"-o={option}" for option in options)]
    run(*apt, "update", cwd=scratch)
    run(*apt, "download", *(package for _, _, package, _ in pins), cwd=scratch)
    manifest = f"module {pins[0][0]}\n\ngo 1.17\n"
    for number, (module, version, package, sha256) in enumerate(pins):
        archive = checked_file(scratch, f"{package.split('=')[0]}_*.deb", sha256)
        run("dpkg", "--extract", archive, "files", cwd=scratch)
        folder = checkout.parent / "modules" / module if number else checkout
        shutil.copytree(scratch / "files/usr/share/gocode/src" / module, folder)
        if number:
            # Its own manifest asks for further modules, which nothing here imports.
            (folder / "go.mod").write_text(f"module {module}\n\ngo 1.17\n")
            manifest += f"\nrequire {module} {version}\n\nreplace {module} => {folder}\n"
    # This release of the package has no manifest.
    (checkout / "go.mod").write_text(manifest)


def rust(scratch: Path, checkout: Path) -> None:
    """The crate ships a lock file, which pins its dependencies and has their checksums."""
    name, version = RUST
    manifest = "[workspace]\n[package]\nname = 'user'\n[lib]\npath = 'lib.rs'\n[dependencies]\n"
    (scratch / "Cargo.toml").write_text(f"{manifest}{name} = '={version}'\n")
    vendor = ["cargo", "vendor", "--respect-source-config"]
    run(*vendor, cwd=scratch)
    shutil.move(scratch / "vendor" / name, checkout)
    checksums = checkout / ".cargo-checksum.json"
    check(name, json.loads(checksums.read_text())["package"], RUST_SHA256)
    checksums.unlink()
    settings = run(*vendor, "--locked", checkout.parent / "crates", cwd=checkout)
    (checkout.parent / ".cargo").mkdir()
    (checkout.parent / ".cargo/config.toml").write_text(settings)
