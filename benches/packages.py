"""The published packages on which a verdict is measured, one for each language."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import changes_go
import changes_javascript
import changes_python
import changes_rust
import downloads
from edits import Changes


@dataclass(frozen=True)
class Package:
    """A published package, with the tools that its tests need and the changes that are judged."""

    language: str
    download: Callable[[Path, Path], None]
    # The programs that it needs on PATH, besides a shell's usual ones.
    programs: Callable[[], list[str | Path]]
    # The plain suite, as a contributor runs it.
    suite: str
    # A pattern for the command line of any test run.
    runner: str
    can_list: bool
    changes: Changes
    # For a compiled language, the name that the compiler's wrapper logs for the package itself.
    compiled_as: str = ""
    # Karajan's `tests.command`, where the package's own script also runs other tools.
    command: str = ""


def rust_programs() -> list[str | Path]:
    """The toolchain's own programs, since rustup would look for them in the scratch home."""
    toolchain = Path(downloads.run("rustc", "--print", "sysroot", cwd=downloads.ROOT).strip())
    return ["as", "cc", "ld", *(toolchain / "bin").iterdir()]


PACKAGES = {
    "python": Package(
        language="Python",
        download=downloads.python,
        programs=list,
        suite=".venv/bin/python -m pytest",
        runner=r"[ /]pytest\b",
        can_list=True,
        changes=changes_python.CHANGES,
    ),
    "javascript": Package(
        language="JavaScript",
        download=downloads.javascript,
        programs=lambda: ["node", "npm"],
        suite="node --test",
        runner=r"\bnode\b.* --test\b",
        can_list=False,
        changes=changes_javascript.CHANGES,
        command="node --test",
    ),
    "go": Package(
        language="Go",
        download=downloads.go,
        programs=lambda: [downloads.pinned_tool("go")],
        suite="go test -count=1 ./...",
        runner=r"\bgo test\b",
        can_list=True,
        changes=changes_go.CHANGES,
        compiled_as="gopkg.in/square/go-jose.v2",
    ),
    "rust": Package(
        language="Rust",
        download=downloads.rust,
        programs=rust_programs,
        suite="cargo test",
        runner=r"\bcargo test\b",
        can_list=True,
        changes=changes_rust.CHANGES,
        compiled_as="url",
    ),
}
