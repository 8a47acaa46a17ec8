"""Changes to a package, as edits that name their place and so need no copy of its code."""

import sys
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Edit:
    """Lines that go before, or in place of, the one line that contains `place`.

    With no place, they go at the end of the file. The first line break of `text` is left out.
    """

    path: str
    text: str
    place: str = ""
    replaces: bool = False

    def applied_to(self, old: str) -> str:
        lines = old.splitlines(keepends=True)
        found = [n for n, line in enumerate(lines) if self.place in line]
        if self.place and len(found) != 1:
            sys.exit(f"error: {len(found)} lines of {self.path} contain `{self.place}`")
        start = found[0] if self.place else len(lines)
        lines[start : start + self.replaces] = [self.text.removeprefix("\n")]
        return "".join(lines)


@dataclass(frozen=True)
class Change:
    """A task, with the edits that a coder and a test writer would make for it."""

    task: str
    source: list[Edit]
    tests: list[Edit]


@dataclass(frozen=True)
class Changes:
    """A package's changes: to old behaviour, of a new feature, and to source with no test."""

    first: Change
    second: Change
    untested: Change
    # What begins a comment in the package's language.
    comment: str = "//"


def write(edits: list[Edit], checkout: Path, folder: Path) -> None:
    """Writes the checkout's edited files into `folder`, which may be the checkout itself."""
    texts = {edit.path: (checkout / edit.path).read_text() for edit in edits}
    for edit in edits:
        texts[edit.path] = edit.applied_to(texts[edit.path])
    for path, text in texts.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
