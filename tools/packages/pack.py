"""Packs a built binary for npm and for pip: `pack.py BINARY FOLDER`.

It writes the main npm package, the npm package of the binary's platform, and a wheel. The same
binary always gives the same bytes. Nothing is compiled, run or published.
"""

import base64
import gzip
import hashlib
import io
import json
import re
import stat
import sys
import tarfile
import zipfile
from pathlib import Path

from executable import PackError, Platform, platform_of

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
PLATFORMS = ["darwin-arm64", "darwin-x64", "linux-arm64", "linux-x64"]
# On PyPI, `karajan` and `karajan-cli` are other projects, with which an upgrade would replace ours.
WHEEL_NAME = "karajan-bin"
# The first day that a zip file can hold, as seconds since 1970 and as a date.
TIME, DATE = 315532800, (1980, 1, 1, 0, 0, 0)

# The contents of an archive by path. The files in a folder `bin` or `scripts` are executable.
Files = dict[str, bytes]


def crate(key: str) -> str:
    """A value of Cargo.toml's first table. Python 3.10 has no reader for TOML."""
    found = re.search(rf'^{key} = "(.*)"$', (ROOT / "Cargo.toml").read_text(), re.MULTILINE)
    if not found:
        raise PackError(f"Cargo.toml has no {key}")
    return found[1]


def licences() -> Files:
    return {file.name: file.read_bytes() for file in sorted(ROOT.glob("LICENSE-*"))}


def mode(path: str) -> int:
    return 0o755 if Path(path).parent.name in ("bin", "scripts") else 0o644


def npm_file(name: str) -> str:
    return f"{name}-{crate('version')}.tgz"


def write_npm_package(folder: Path, name: str, fields: dict[str, object], program: bytes) -> Path:
    shared = {key: crate(key) for key in ["version", "description", "license"]}
    manifest = json.dumps({"name": name, **shared, **fields}, indent=2) + "\n"
    files = {"package.json": manifest.encode(), "bin/karajan": program, **licences()}
    target = folder / npm_file(name)
    with (
        gzip.GzipFile(target, "wb", compresslevel=6, mtime=TIME) as compressed,
        tarfile.open(fileobj=compressed, mode="w", format=tarfile.USTAR_FORMAT) as archive,
    ):
        for path, content in files.items():
            entry = tarfile.TarInfo(f"package/{path}")
            entry.size, entry.mode, entry.mtime = len(content), mode(path), TIME
            archive.addfile(entry, io.BytesIO(content))
    return target


def write_main_package(folder: Path) -> Path:
    names = [f"karajan-{platform}" for platform in PLATFORMS]
    fields: dict[str, object] = {
        # It works only beside the other files, so npm must refuse to publish it.
        "private": True,
        "bin": {"karajan": "bin/karajan"},
        "os": ["darwin", "linux"],
        # Files beside this package. A version would be looked up in a registry, where anybody can
        # take these names.
        "optionalDependencies": {name: f"file:{npm_file(name)}" for name in names},
    }
    launcher = (HERE / "launcher.sh").read_text().replace("@VERSION@", crate("version"))
    return write_npm_package(folder, "karajan", fields, launcher.encode())


def write_platform_package(folder: Path, platform: Platform, binary: bytes) -> Path:
    fields: dict[str, object] = {"os": [platform.os], "cpu": [platform.cpu]}
    if platform.os == "linux":
        fields["libc"] = ["glibc"]
    return write_npm_package(folder, f"karajan-{platform.os}-{platform.cpu}", fields, binary)


def python_version() -> str:
    """The crate's version as Python spells it: `1.0.0rc1` for `1.0.0-rc.1`."""
    found = re.fullmatch(r"(\d+\.\d+\.\d+)(?:-(a|b|rc)(?:lpha|eta)?\.?(\d+))?", crate("version"))
    if not found:
        raise PackError("a wheel's version may end only in -alpha.N, -beta.N or -rc.N")
    return "".join(found.groups(""))


def headers(*lines: str) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()


def record_line(path: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
    return f"{path},sha256={digest.decode()},{len(content)}"


def write_wheel(folder: Path, platform: Platform, binary: bytes) -> Path:
    stem = f"{WHEEL_NAME.replace('-', '_')}-{python_version()}"
    info, tag = f"{stem}.dist-info", f"py3-none-{platform.wheel_tag()}"
    files = {
        # The binary itself is the command, so no Python process stands between it and the user.
        f"{stem}.data/scripts/karajan": binary,
        f"{info}/METADATA": headers(
            "Metadata-Version: 2.4",
            f"Name: {WHEEL_NAME}",
            f"Version: {python_version()}",
            f"Summary: {crate('description')}",
            f"License-Expression: {crate('license')}",
            *(f"License-File: {name}" for name in licences()),
        ),
        f"{info}/WHEEL": headers(
            "Wheel-Version: 1.0", "Generator: karajan", "Root-Is-Purelib: false", f"Tag: {tag}"
        ),
        **{f"{info}/licenses/{name}": text for name, text in licences().items()},
    }
    record = [record_line(path, content) for path, content in files.items()]
    files[f"{info}/RECORD"] = headers(*record, f"{info}/RECORD,,")
    target = folder / f"{stem}-{tag}.whl"
    with zipfile.ZipFile(target, "w") as archive:
        for path, content in files.items():
            entry = zipfile.ZipInfo(path, DATE)
            entry.external_attr = (stat.S_IFREG | mode(path)) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return target


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit("usage: scripts/packages BINARY FOLDER")
    source, folder = map(Path, sys.argv[1:])
    try:
        binary = source.read_bytes()
        platform = platform_of(binary)
        folder.mkdir(parents=True, exist_ok=True)
        print(write_wheel(folder, platform, binary))
        print(write_platform_package(folder, platform, binary))
        print(write_main_package(folder))
    except (OSError, PackError) as error:
        sys.exit(f"error: {source} cannot be packed: {error}")


if __name__ == "__main__":
    main()
