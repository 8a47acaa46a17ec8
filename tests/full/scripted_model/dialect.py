"""What every wire format has in common."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, ClassVar

from script import Answer, Json, role_of

# Every reply reports this usage. INPUT includes CACHED, and OUTPUT includes REASONING.
INPUT, CACHED, OUTPUT, REASONING = 1000, 200, 50, 10
# When every usage limit ends: 2100-01-01T12:00:00Z.
RESET = 4_102_488_000


@dataclass(frozen=True)
class ToolCall:
    name: str
    input: Json | str


@dataclass(frozen=True)
class Response:
    body: str
    status: int = 200
    content_type: str = "application/json"
    headers: dict[str, str] = field(default_factory=dict)


def refusal(status: int, error: Json, headers: dict[str, str] | None = None) -> Response:
    return Response(json.dumps({"error": error}), status, headers=headers or {})


def stream(events: Iterable[Json], end: str = "") -> Response:
    def frame(event: Json) -> str:
        name = f"event: {event['type']}\n" if "type" in event else ""
        return f"{name}data: {json.dumps(event)}\n\n"

    return Response("".join(map(frame, events)) + end, content_type="text/event-stream")


def words(content: str | list[Json] | None) -> str:
    if isinstance(content, list):
        return "\n".join(part.get("text", "") for part in content)
    return content or ""


def said_by_user(messages: list[Json]) -> str:
    return "\n".join(words(each["content"]) for each in messages if each.get("role") == "user")


class Dialect(ABC):
    """One request, in the wire format and with the tools of one CLI."""

    name: ClassVar[str]
    errors: ClassVar[dict[str, Response]]

    def __init__(self, body: dict[str, Any]) -> None:
        self.body = body

    def messages(self) -> list[Json]:
        """The conversation, in the shape of `role` and `content` that most APIs give it."""
        return list(self.body["messages"])

    def prompt(self) -> str:
        """All that the user has said."""
        return said_by_user(self.messages())

    def this_call(self) -> list[Json]:
        """The messages from Karajan's latest prompt on. A resumed session has earlier ones."""
        messages = self.messages()
        starts = [n for n, each in enumerate(messages) if role_of(said_by_user([each]))]
        return messages[max(starts, default=0) :]

    def turn(self) -> int:
        """How many times the model has answered in this call."""
        return sum(each["role"] == "assistant" for each in self.this_call())

    def serial(self) -> int:
        """A number for ids, which no earlier answer in the conversation has had."""
        return len(self.messages())

    @abstractmethod
    def tools_for(self, action: Json) -> list[ToolCall]: ...

    @abstractmethod
    def say(self, text: str) -> Response: ...

    @abstractmethod
    def use(self, tool: ToolCall) -> Response: ...

    def tool_calls(self, answer: Answer) -> list[ToolCall]:
        calls = []
        for action in answer.actions:
            is_raw = "tool" in action
            calls += (
                [ToolCall(action["tool"], action["input"])] if is_raw else self.tools_for(action)
            )
        return calls

    def respond(self, answer: Answer) -> Response:
        calls = self.tool_calls(answer)
        if self.turn() < len(calls):
            return self.use(calls[self.turn()])
        return self.errors[answer.error] if answer.error else self.say(answer.text)
