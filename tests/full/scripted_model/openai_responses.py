"""OpenAI's Responses API, with Codex's tools."""

import json
import shlex
from typing import ClassVar

from dialect import (
    CACHED,
    INPUT,
    OUTPUT,
    REASONING,
    RESET,
    Dialect,
    Response,
    ToolCall,
    refusal,
    stream,
)
from script import Json


def marked(mark: str, text: str) -> str:
    return "".join(f"{mark}{line}\n" for line in text.splitlines())


def patch(body: str) -> ToolCall:
    return ToolCall("apply_patch", f"*** Begin Patch\n{body}*** End Patch\n")


class Codex(Dialect):
    name = "codex"
    errors: ClassVar[dict[str, Response]] = {
        "login": refusal(401, {"code": "invalid_api_key", "message": "Incorrect API key."}),
        "usage_limit": refusal(
            429, {"type": "usage_limit_reached", "plan_type": "plus", "resets_at": RESET}
        ),
    }

    def messages(self) -> list[Json]:
        return list(self.body["input"])

    def turn(self) -> int:
        return sum(item.get("type", "").endswith("_call") for item in self.this_call())

    def tools_for(self, action: Json) -> list[ToolCall]:
        match action:
            case {"read": path}:
                return self.tools_for({"run": shlex.join(["cat", path])})
            case {"write": path, "content": content}:
                return [patch(f"*** Add File: {path}\n{marked('+', content)}")]
            case {"edit": path, "old": old, "new": new}:
                return [patch(f"*** Update File: {path}\n@@\n{marked('-', old)}{marked('+', new)}")]
        return [ToolCall("exec_command", {"cmd": action["run"]})]

    def say(self, text: str) -> Response:
        content = [{"type": "output_text", "text": text}]
        return self.output({"type": "message", "role": "assistant", "content": content})

    def use(self, tool: ToolCall) -> Response:
        call = {"call_id": f"call_{self.serial()}", "name": tool.name}
        if isinstance(tool.input, str):
            return self.output({**call, "type": "custom_tool_call", "input": tool.input})
        return self.output({**call, "type": "function_call", "arguments": json.dumps(tool.input)})

    def output(self, item: Json) -> Response:
        response = {"id": f"resp_{self.serial()}"}
        usage = {
            "input_tokens": INPUT,
            "input_tokens_details": {"cached_tokens": CACHED},
            "output_tokens": OUTPUT,
            "output_tokens_details": {"reasoning_tokens": REASONING},
            "total_tokens": INPUT + OUTPUT,
        }
        return stream(
            [
                {"type": "response.created", "response": response},
                {"type": "response.output_item.done", "item": item},
                {"type": "response.completed", "response": {**response, "usage": usage}},
            ]
        )
