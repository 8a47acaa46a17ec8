"""Writes the events that `events.rs` reads. Karajan copies this file to a scratch folder."""

from __future__ import annotations

import os
import re
import sys
from json import dumps, loads
from pathlib import Path

_HERE = Path(__file__).parent
_KEPT_FROM_EACH_END = 4000

# Opened at import, before a test can replace the file system with a fake one.
_EVENTS = (_HERE / "events.jsonl").open("ab", buffering=0)


def emit(event: str, message: str = "", **fields: str | None) -> None:
    """Append one event. It is unbuffered, so that it survives a sudden exit."""
    if len(message) > 2 * _KEPT_FROM_EACH_END:
        message = f"{message[:_KEPT_FROM_EACH_END]}\n...\n{message[-_KEPT_FROM_EACH_END:]}"
    line = dumps({"event": event, "message": message, **fields}, ensure_ascii=False)
    _EVENTS.write(f"{line}\n".encode(errors="replace"))


def _read_selection() -> set[str] | None:
    files = loads((_HERE / "selection.json").read_bytes())
    return None if files is None else {os.path.realpath(file) for file in files}


_SELECTION = _read_selection()
_HINTS = loads((_HERE / "hints.json").read_bytes())
PICKED_IDS: set[str] = set(_HINTS["ids"])
_NAMES = re.compile("|".join(_HINTS["names"])) if _HINTS["names"] else None
PICKS_TESTS = bool(PICKED_IDS or _NAMES)
ONLY_LISTS: bool = _HINTS["lists"]
IS_REVERSED: bool = _HINTS["reversed"]
STOPS_AT_A_FAILURE: bool = _HINTS["stops"]


def is_picked(test_id: str, name: str) -> bool:
    """Whether this test of a selected file is wanted."""
    return not PICKS_TESTS or test_id in PICKED_IDS or bool(_NAMES and _NAMES.search(name))


def is_selected(file: str) -> bool:
    """Whether this file's tests are wanted."""
    return _SELECTION is None or os.path.realpath(file) in _SELECTION


def _stop_coverage() -> None:
    """Stop the tracing of `coverage run`: it is slow, and the coverage of a few tests is no use."""
    try:
        sys.modules["coverage"].Coverage.current().stop()
    except (KeyError, AttributeError):
        return


if PICKS_TESTS or ONLY_LISTS:
    _stop_coverage()
