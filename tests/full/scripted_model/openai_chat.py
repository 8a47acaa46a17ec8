"""OpenAI's Chat Completions API: with the tools of four CLIs, and with Aider's edit blocks."""

import json
import re
from pathlib import Path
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
TOO_LONG = {
    "code": "context_length_exceeded",
    "message": "This model's maximum context length is 128000 tokens.",
}


class OpenCode(Dialect):
    name = "opencode"
    errors: ClassVar[dict[str, Response]] = {
        "login": refusal(401, {"code": "invalid_api_key", "message": "Incorrect API key."}),
        "usage_limit": refusal(429, LIMIT, {"retry-after": "10800"}),
        "no_credit": refusal(402, {"message": "Insufficient balance."}),
        "outage": refusal(503, {"message": "The server is overloaded."}),
        "too_long": refusal(400, TOO_LONG),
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


class Copilot(OpenCode):
    name = "copilot"

    def tools_for(self, action: Json) -> list[ToolCall]:
        match action:
            case {"read": path}:
                return [ToolCall("view", {"path": path})]
            case {"write": path, "content": content}:
                return [ToolCall("create", {"path": path, "file_text": content})]
            case {"edit": path, "old": old, "new": new}:
                return [ToolCall("edit", {"path": path, "old_str": old, "new_str": new})]
        return [ToolCall("bash", {"command": action["run"], "description": "Run it"})]


class Qwen(OpenCode):
    name = "qwen"

    def tools_for(self, action: Json) -> list[ToolCall]:
        if "run" in action:
            return [ToolCall("run_shell_command", {"command": action["run"]})]
        # Its tools take only absolute paths, and edit only a file that has been read.
        folder = re.findall(r"working in the [a-z ]+:\s+(?:- )?(.*)", self.prompt())[-1]
        name = action.get("read") or action.get("write") or action["edit"]
        file = {"file_path": str(Path(folder, name))}
        match action:
            case {"content": content}:
                return [ToolCall("write_file", {**file, "content": content})]
            case {"old": old, "new": new}:
                edit = ToolCall("edit", {**file, "old_string": old, "new_string": new})
                return [ToolCall("read_file", file), edit]
        return [ToolCall("read_file", file)]


class Kimi(OpenCode):
    name = "kimi"

    def tools_for(self, action: Json) -> list[ToolCall]:
        match action:
            case {"read": path}:
                return [ToolCall("Read", {"path": path})]
            case {"write": path, "content": content}:
                return [ToolCall("Write", {"path": path, "content": content})]
            case {"edit": path, "old": old, "new": new}:
                return [ToolCall("Edit", {"path": path, "old_string": old, "new_string": new})]
        return [ToolCall("Bash", {"command": action["run"]})]


# These CLIs are told apart by the name of the model that the tests give each.
BY_MODEL = {f"for-{cli.name}": cli for cli in (Copilot, Qwen, Kimi)}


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
