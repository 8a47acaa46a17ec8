"""Uses `karajan mcp` through the official SDK, in the calculator project of tests/support.

python client.py SCENE MODE KARAJAN STAGE
"""

import asyncio
import os
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters
from mcp.types import CallToolResult, TextContent

# Only keeps a broken test from hanging.
DEADLINE = 300


def value_of(result: CallToolResult) -> dict[str, Any]:
    assert not result.is_error and isinstance(result.structured_content, dict), result
    return result.structured_content


def text_of(result: CallToolResult) -> str:
    return "".join(part.text for part in result.content if isinstance(part, TextContent))


async def verdicts(client: Client, _stage: Path) -> None:
    """The checkout has new code, and no test of it yet."""
    tools = {tool.name: tool for tool in (await client.list_tools()).tools}
    reading = {"verify", "status", "report", "list"}
    assert set(tools) == reading | {"run", "resume", "stop", "sync", "revise"}, tools
    assert tools["run"].input_schema["required"] == ["task"], tools["run"]
    hints = {name: tool.annotations for name, tool in tools.items() if tool.annotations}
    closed = {name for name, hint in hints.items() if hint.open_world_hint is False}
    assert closed == reading | {"stop"}, hints
    assert {name for name, hint in hints.items() if hint.destructive_hint} == {"resume", "sync"}

    verdict = value_of(await client.call_tool("verify"))
    assert not verdict["accepted"] and verdict["objections"], verdict

    Path("tests/test_mul.sh").write_text('[ "$(sh src/mul.sh 2 3)" = 6 ]\n')
    verdict = value_of(await client.call_tool("verify", {"base": "main"}))
    assert verdict["accepted"] and verdict["proof"] == "red_green", verdict


async def long_run(client: Client, stage: Path) -> None:
    """The coder waits until it is released."""
    lines: list[str] = []

    async def on_progress(progress: float, total: float | None, message: str | None) -> None:
        lines.append(message or "")

    async def status() -> dict[str, Any]:
        return value_of(await client.call_tool("status"))

    run = asyncio.create_task(
        client.call_tool("run", {"task": "Add mul"}, progress_callback=on_progress)
    )
    while not ((stage / "held").exists() and any(line.startswith("coder") for line in lines)):
        assert not run.done(), run.result()
        await asyncio.sleep(0.02)
    running = await status()
    assert (running["state"], running["role"]) == ("running", "coder"), running
    assert any(running["run"] in line for line in lines), lines

    run.cancel()
    while (stopped := await status())["state"] == "running":
        await asyncio.sleep(0.1)
    assert stopped["state"] == "interrupted", stopped

    (stage / "released").touch()
    ending = value_of(await client.call_tool("resume"))
    assert (ending["run"], ending["state"]) == (running["run"], "accepted"), ending
    assert (ending["proof"], ending["exit_code"]) == ("red_green", 0), ending
    assert "Add mul" in text_of(await client.call_tool("report", {"run": running["run"]}))


SCENES: dict[str, Callable[[Client, Path], Awaitable[None]]] = {
    "verdicts": verdicts,
    "long_run": long_run,
}


async def main(scene: str, mode: str, karajan: str, stage: str) -> None:
    server = StdioServerParameters(command=karajan, args=["mcp"], env=dict(os.environ))
    async with Client(server, mode=mode) as client:
        await asyncio.wait_for(SCENES[scene](client, Path(stage)), DEADLINE)
    print(f"{scene} passed")


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
