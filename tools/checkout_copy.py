"""A copy of a checkout that is already set up, in which the tests run the copy's own code.

The history is cloned, so that nothing in the copy leads back to the original's git folder. Every
untracked file is copied. Installers write the checkout's absolute path into launchers, links and
editable installs, so that path is replaced in text files, in links and in the environment.
"""

import os
import re
import shutil
import subprocess
from pathlib import Path

# Bytecode holds the old paths and is made again at no cost. The other is the state of runs.
NOT_COPIED = {"__pycache__", ".karajan"}


class ReplayError(Exception):
    """A reason to stop, in words for the user."""


def git(folder: Path, *args: str) -> str:
    command = ["git", "-c", f"core.hooksPath={os.devnull}", "-C", str(folder), *args]
    result = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, check=False)
    if result.returncode != 0:
        reason = result.stderr.decode(errors="replace").strip()
        raise ReplayError(f"`git {args[0]}` failed in {folder}: {reason}")
    return os.fsdecode(result.stdout).removesuffix("\n")


def submodules(root: Path) -> dict[str, str]:
    """The path of each submodule that is checked out, and the commit that the index wants there."""
    entries = re.findall(r"(?:^|\0)160000 (\w+) \d\t([^\0]+)", git(root, "ls-files", "-z", "-s"))
    return {path: commit for commit, path in entries if (root / path / ".git").exists()}


class Relocation:
    """The folders that move, each by every name that a file may know it under."""

    def __init__(self, moves: dict[Path, Path]) -> None:
        self.moves = {os.fsencode(old): os.fsencode(new) for old, new in moves.items()}
        names = b"|".join(map(re.escape, sorted(self.moves, key=len, reverse=True)))
        # Whole paths only: /a/b is not a part of /a/b-old or of /c/a/b.
        self.pattern = re.compile(rb"(?<![\w.-])(?:" + names + rb")(?![\w.-])")

    def in_bytes(self, content: bytes) -> bytes:
        if not any(old in content for old in self.moves):
            return content
        return self.pattern.sub(lambda found: self.moves[found[0]], content)

    def in_text(self, text: str) -> str:
        return os.fsdecode(self.in_bytes(os.fsencode(text)))

    def copy(self, source: Path, target: Path) -> None:
        """Copies a link, a folder or a file. Sockets and pipes are left out."""
        if source.name in NOT_COPIED:
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        if source.is_symlink():
            target.symlink_to(self.link_for(source))
        elif source.is_dir():
            target.mkdir(exist_ok=True)
            for child in source.iterdir():
                self.copy(child, target / child.name)
        elif source.is_file():
            self.copy_file(source, target)

    def link_for(self, link: Path) -> str:
        text = os.readlink(link)
        absolute = os.path.normpath(link.parent / text)
        moved = self.in_text(absolute)
        # A relative link stays relative only if what it points to moves with it.
        return text if moved != absolute and not os.path.isabs(text) else moved

    def copy_file(self, source: Path, target: Path) -> None:
        with source.open("rb") as reader, target.open("wb") as writer:
            start = reader.read(8192)
            if b"\0" in start:
                writer.write(start)
                shutil.copyfileobj(reader, writer)
            else:
                writer.write(self.in_bytes(start + reader.read()))
        shutil.copystat(source, target)


class Copy:
    """The copy, made under `scratch`. `folder` is anywhere in the original."""

    def __init__(self, folder: Path, scratch: Path) -> None:
        original = Path(git(folder, "rev-parse", "--show-toplevel"))
        self.root = scratch / "checkout" / original.name
        self.folder = self.root / git(folder, "rev-parse", "--show-prefix")
        moves = {original: self.root}
        as_typed = Path(os.path.abspath(folder / git(folder, "rev-parse", "--show-cdup")))
        if as_typed.resolve() == original:
            moves[as_typed] = self.root
        outside = outside_virtualenvs(original)
        for number, (virtualenv, names) in enumerate(outside.items()):
            moves |= dict.fromkeys([virtualenv, *names], scratch / f"virtualenv-{number}")
        relocation = Relocation(moves)
        for virtualenv in outside:
            relocation.copy(virtualenv, moves[virtualenv])
        copy_repository(original, self.root, relocation)
        self.environment = {name: relocation.in_text(value) for name, value in os.environ.items()}

    def switch_to(self, commit: str) -> None:
        switch(self.root, commit)


def outside_virtualenvs(root: Path) -> dict[Path, list[Path]]:
    """Those that are active or linked from the checkout, each with its other names.

    They are copied too, because an editable install in one points at the original.
    """
    names = [link.parent / os.readlink(link) for link in root.iterdir() if link.is_symlink()]
    if active := os.environ.get("VIRTUAL_ENV"):
        names.append(Path(active))
    found: dict[Path, list[Path]] = {}
    for name in names:
        if (name / "pyvenv.cfg").is_file() and not name.resolve().is_relative_to(root):
            found.setdefault(name.resolve(), []).append(Path(os.path.abspath(name)))
    return found


def copy_repository(original: Path, root: Path, relocation: Relocation) -> None:
    git(original, "clone", "--quiet", "--no-checkout", "--no-hardlinks", ".", str(root))
    git(root, "remote", "remove", git(root, "remote"))
    git(root, "checkout", "--quiet", "--detach", git(original, "rev-parse", "HEAD"))
    untracked = git(original, "ls-files", "-z", "--others", "--directory").split("\0")[:-1]
    for path in untracked:
        # A file that is only unstaged for removal is in the clone already.
        if not os.path.lexists(root / path):
            relocation.copy(original / path, root / path)
    # They are the set-up and no part of any change, whatever an old commit's .gitignore says.
    patterns = ["/" + re.sub(r"[][*?\\ ]", r"\\\g<0>", path) for path in untracked]
    own = original / git(original, "rev-parse", "--git-path", "info/exclude")
    excludes = [own.read_bytes() if own.is_file() else b"", *map(os.fsencode, patterns), b""]
    (root / ".git/info").mkdir(exist_ok=True)
    (root / ".git/info/exclude").write_bytes(b"\n".join(excludes))
    for path in submodules(original):
        copy_repository(original / path, root / path, relocation)
        git(root, "submodule", "--quiet", "init", "--", path)


def switch(root: Path, commit: str) -> None:
    git(root, "checkout", "--quiet", "--force", "--detach", commit)
    git(root, "clean", "--quiet", "--force", "-d")
    for path, wanted in submodules(root).items():
        switch(root / path, wanted)
