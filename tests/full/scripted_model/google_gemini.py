"""Google's Gemini API, with Gemini CLI's tools."""

from typing import ClassVar

from dialect import CACHED, INPUT, OUTPUT, REASONING, Dialect, Response, ToolCall, refusal, stream
from script import Json

DAILY_QUOTA = {
    "code": 429,
    "status": "RESOURCE_EXHAUSTED",
    "message": "You exceeded your current quota.",
    "details": [
        {
            "@type": "type.googleapis.com/google.rpc.QuotaFailure",
            "violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}],
        }
    ],
}


class Gemini(Dialect):
    name = "gemini"
    errors: ClassVar[dict[str, Response]] = {
        "login": refusal(401, {"code": 401, "status": "UNAUTHENTICATED", "message": "No."}),
        "usage_limit": refusal(429, DAILY_QUOTA),
    }

    def messages(self) -> list[Json]:
        return [
            {"role": each["role"].replace("model", "assistant"), "content": each["parts"]}
            for each in self.body["contents"]
        ]

    def tools_for(self, action: Json) -> list[ToolCall]:
        match action:
            case {"read": path}:
                return [ToolCall("read_file", {"file_path": path})]
            case {"write": path, "content": content}:
                return [ToolCall("write_file", {"file_path": path, "content": content})]
            case {"edit": path, "old": old, "new": new}:
                edit = {"file_path": path, "old_string": old, "new_string": new}
                return [ToolCall("replace", {**edit, "instruction": "Replace it."})]
        return [ToolCall("run_shell_command", {"command": action["run"]})]

    def say(self, text: str) -> Response:
        return self.candidate({"text": text})

    def use(self, tool: ToolCall) -> Response:
        return self.candidate({"functionCall": {"name": tool.name, "args": tool.input}})

    def candidate(self, part: Json) -> Response:
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        usage = {
            "promptTokenCount": INPUT,
            "cachedContentTokenCount": CACHED,
            "candidatesTokenCount": OUTPUT - REASONING,
            "thoughtsTokenCount": REASONING,
            "totalTokenCount": INPUT + OUTPUT,
        }
        return stream([{"candidates": [candidate], "usageMetadata": usage}])
