"""Anthropic's Messages API, with Claude Code's tools."""

import json
from dataclasses import replace
from typing import ClassVar

from dialect import CACHED, INPUT, OUTPUT, RESET, Dialect, Response, ToolCall, refusal, stream
from script import Answer, Json

LIMIT_HEADERS = {
    "anthropic-ratelimit-unified-status": "rejected",
    "anthropic-ratelimit-unified-reset": str(RESET),
    "anthropic-ratelimit-unified-representative-claim": "five_hour",
}
EXTRA_USAGE_HEADERS = {**LIMIT_HEADERS, "anthropic-ratelimit-unified-overage-status": "allowed"}


class Claude(Dialect):
    name = "claude"
    errors: ClassVar[dict[str, Response]] = {
        "login": refusal(401, {"type": "authentication_error", "message": "invalid x-api-key"}),
        "usage_limit": refusal(429, {"type": "rate_limit_error", "message": "No."}, LIMIT_HEADERS),
        "bad_request": refusal(400, {"type": "invalid_request_error", "message": "Malformed."}),
    }

    def tools_for(self, action: Json) -> list[ToolCall]:
        match action:
            case {"read": path}:
                return [ToolCall("Read", {"file_path": path})]
            case {"write": path, "content": content}:
                return [ToolCall("Write", {"file_path": path, "content": content})]
            case {"edit": path, "old": old, "new": new}:
                edit = {"file_path": path, "old_string": old, "new_string": new}
                return [*self.tools_for({"read": path}), ToolCall("Edit", edit)]
        return [ToolCall("Bash", {"command": action["run"]})]

    def tool_calls(self, answer: Answer) -> list[ToolCall]:
        calls = super().tool_calls(answer)
        has_schema = any(tool["name"] == "StructuredOutput" for tool in self.body.get("tools", []))
        if has_schema and answer.text.startswith("{"):
            calls.append(ToolCall("StructuredOutput", json.loads(answer.text)))
        return calls

    def respond(self, answer: Answer) -> Response:
        response = super().respond(answer)
        return replace(response, headers=EXTRA_USAGE_HEADERS) if answer.extra_usage else response

    def say(self, text: str) -> Response:
        delta = {"type": "text_delta", "text": text}
        return self.message({"type": "text", "text": ""}, delta, "end_turn")

    def use(self, tool: ToolCall) -> Response:
        block = {"type": "tool_use", "id": f"toolu_{self.serial()}", "name": tool.name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(tool.input)}
        return self.message(block, delta, "tool_use")

    def message(self, block: Json, delta: Json, stop_reason: str) -> Response:
        usage = {"input_tokens": INPUT - CACHED, "cache_read_input_tokens": CACHED}
        start = {
            "id": f"msg_{self.serial()}",
            "type": "message",
            "role": "assistant",
            "model": self.body["model"],
            "content": [],
            "usage": {**usage, "output_tokens": 1},
        }
        end = {"delta": {"stop_reason": stop_reason}, "usage": {"output_tokens": OUTPUT}}
        return stream(
            [
                {"type": "message_start", "message": start},
                {"type": "content_block_start", "index": 0, "content_block": block},
                {"type": "content_block_delta", "index": 0, "delta": delta},
                {"type": "content_block_stop", "index": 0},
                {"type": "message_delta", **end},
                {"type": "message_stop"},
            ]
        )
