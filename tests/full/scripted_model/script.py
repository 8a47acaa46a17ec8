"""What the model does, read from JSON: for each role, a list of answers, one for each call.

    {"coder": [
        {"actions": [{"write": "a.py", "content": "..."}], "error": "usage_limit"},
        {"actions": [{"edit": "a.py", "old": "1", "new": "2"}], "text": "Done."}]}

An answer takes its actions one request at a time, and ends with its `text` or its `error`
(`login`, `usage_limit`, or another of its dialect's `errors`). A role's last answer repeats. The
other actions are `{"read": PATH}`, `{"run": COMMAND}` and, for a tool that only one CLI has,
`{"tool": NAME, "input": {...}}`.
With `"extra_usage": true`, Claude Code is told that its subscription is spent and that it now pays.
"""

import re
import threading
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]

ROLE_LINE = re.compile(r"^# Your role: ([a-z-]+)$", re.MULTILINE)


@dataclass(frozen=True)
class Answer:
    actions: list[Json] = field(default_factory=list)
    text: str = ""
    error: str | None = None
    extra_usage: bool = False


@dataclass
class Call:
    """One run of a CLI. It takes several requests, and more if the CLI retries."""

    role: str
    number: int
    dialect: str
    answer: Answer
    has_replied: bool = False


def role_of(prompt: str) -> str | None:
    match = ROLE_LINE.search(prompt)
    return match[1] if match else None


class Script:
    def __init__(self, data: dict[str, list[Json]]) -> None:
        self.answers = {role: [Answer(**each) for each in data[role]] for role in data}
        self.calls: dict[str, Call] = {}
        self.lock = threading.Lock()

    def call(self, role: str, dialect: str, is_opening: bool) -> Call:
        """The call that a request belongs to. Asking again after an error begins no new one."""
        with self.lock:
            last = self.calls.get(role)
            if last and last.dialect == dialect and not (is_opening and last.has_replied):
                return last
            number = last.number + 1 if last else 1
            answers = self.answers[role]
            answer = answers[min(number, len(answers)) - 1]
            self.calls[role] = Call(role, number, dialect, answer)
            return self.calls[role]
