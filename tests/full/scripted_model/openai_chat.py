"""OpenAI's Chat Completions API: with OpenCode's tools, and with Aider's edit blocks."""

import json
from typing import ClassVar

from dialect import (
    CACHED,
    INPUT,
    OUTPUT,
    REASONING,
    Dialect,
    Response,
    ToolCall,
    refusal,
    stream,
)
from script import Answer, Json

USAGE = {
    "prompt_tokens": INPUT,
    "prompt_tokens_details": {"cached_tokens": CACHED},
    "completion_tokens": OUTPUT,
    "completion_tokens_details": {"reasoning_tokens": REASONING},
    "total_tokens": INPUT + OUTPUT,
}
LIMIT = {
    "type": "usage_limit_reached",
    "message": "The usage limit has been reached. Try again in 3 hours.",
}


class OpenCode(Dialect):
    name = "opencode"
    errors: ClassVar[dict[str, Response]] = {
        "login": refusal(401, {"code": "invalid_api_key", "message": "Incorrect API key."}),
        "usage_limit": refusal(429, LIMIT, {"retry-after": "10800"}),
    }

    def tools_for(self, action: Json) -> list[ToolCall]:
        match action:
            case {"read": path}:
                return [ToolCall("read", {"filePath": path})]
            case {"write": path, "content": content}:
                return [ToolCall("write", {"filePath": path, "content": content})]
            case {"edit": path, "old": old, "new": new}:
                return [ToolCall("edit", {"filePath": path, "oldString": old, "newString": new})]
        return [ToolCall("bash", {"command": action["run"]})]

    def say(self, text: str) -> Response:
        return self.completion({"content": text}, "stop")

    def use(self, tool: ToolCall) -> Response:
        function = {"name": tool.name, "arguments": json.dumps(tool.input)}
        call = {"index": 0, "id": f"call_{self.serial()}", "type": "function", "function": function}
        return self.completion({"tool_calls": [call]}, "tool_calls")

    def completion(self, message: Json, finish_reason: str) -> Response:
        head = {"id": "chatcmpl-1", "created": 1, "model": self.body["model"], "usage": USAGE}
        key = "delta" if self.body.get("stream") else "message"
        choice = {"index": 0, key: {"role": "assistant", **message}, "finish_reason": finish_reason}
        whole = {**head, "choices": [choice]}
        return (
            stream([whole], "data: [DONE]\n\n") if key == "delta" else Response(json.dumps(whole))
        )


def as_text(action: Json) -> str:
    match action:
        case {"write": path, "content": new}:
            old = ""
        case {"edit": path, "old": old, "new": new}:
            pass
        case {"run": command}:
            return f"```bash\n{command}\n```\n"
        case _:
            return ""
    return f"{path}\n```\n<<<<<<< SEARCH\n{old}=======\n{new}>>>>>>> REPLACE\n```\n"


class Aider(OpenCode):
    """Aider has no tools. It asks again after adding files, and gets the whole answer again."""

    name = "aider"

    def respond(self, answer: Answer) -> Response:
        if answer.error:
            return self.errors[answer.error]
        return self.say("".join(map(as_text, answer.actions)) + answer.text)
