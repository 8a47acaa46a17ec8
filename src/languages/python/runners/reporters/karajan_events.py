"""Writes the events that `events.rs` reads. Karajan copies this file to a scratch folder."""

from __future__ import annotations

import os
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
_PICKED = set(_HINTS["ids"])
IS_REVERSED: bool = _HINTS["reversed"]
STOPS_AT_A_FAILURE: bool = _HINTS["stops"]


def is_picked(test_id: str) -> bool:
    """Whether this test of a selected file is wanted."""
    return not _PICKED or test_id in _PICKED


def is_selected(file: str) -> bool:
    """Whether this file's tests are wanted."""
    return _SELECTION is None or os.path.realpath(file) in _SELECTION
