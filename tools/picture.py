"""Draws the output of `karajan demo` as an SVG. Arguments: the binary, and the file to write."""

import html
import os
import pty
import re
import subprocess
import sys
from pathlib import Path

COLUMN, ROW, MARGIN = 8.4, 19, 16
STYLES = {
    "1": "font-weight:700",
    "2": "fill:#8b949e",
    "31": "fill:#ff7b72",
    "32": "fill:#56d364",
    "33": "fill:#e3b341",
    "36": "fill:#79c0ff",
}


def record(binary: str) -> str:
    """With a terminal, so that it is the live view; the lines that it redraws are dropped."""
    ours, theirs = pty.openpty()
    env = {**os.environ, "TERM": "xterm", "TMPDIR": "/tmp"}
    for name in ["CI", "NO_COLOR"]:
        env.pop(name, None)
    demo = subprocess.Popen([binary, "demo"], env=env, stdout=theirs, stderr=theirs)
    os.close(theirs)
    output = b""
    try:
        while chunk := os.read(ours, 4096):
            output += chunk
    except OSError:
        pass  # How Linux says that the other end has closed.
    if demo.wait() != 0:
        sys.exit(output.decode())
    return output.decode()


def screen(output: str) -> list[str]:
    lines, row = [""], 0
    for token in re.split(r"(\x1b\[\d*[AB]|\x1b\[2K|\r|\n)", output):
        if move := re.fullmatch(r"\x1b\[(\d*)([AB])", token):
            row += int(move[1] or 1) * (1 if move[2] == "B" else -1)
        elif token == "\n":
            row += 1
        lines += [""] * (row + 1 - len(lines))
        if token == "\x1b[2K":
            lines[row] = ""
        elif not move and token not in "\r\n":
            lines[row] += token
    return lines


def draw(line: str) -> str:
    spans, active = [], []
    for index, part in enumerate(re.split(r"\x1b\[(\d*)m", line)):
        if index % 2:
            active = [*active, STYLES[part]] if part in STYLES else []
        elif part:
            style = f' style="{";".join(active)}"' if active else ""
            spans.append(f"<tspan{style}>{html.escape(part)}</tspan>")
    return "".join(spans)


def main() -> None:
    lines = ["\x1b[2m$\x1b[0m karajan demo", *screen(record(str(Path(sys.argv[1]).resolve())))]
    lines = lines[: next(n for n, line in enumerate(lines) if line.startswith("To try")) - 1]
    width, height = round(88 * COLUMN + 2 * MARGIN), len(lines) * ROW + 2 * MARGIN
    texts = [
        f'<text x="{MARGIN}" y="{MARGIN + ROW * number + 14}">{draw(line)}</text>\n'
        for number, line in enumerate(lines)
    ]
    Path(sys.argv[2]).write_text(
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        'font-family="ui-monospace,Menlo,Consolas,monospace" font-size="14" fill="#e6edf3">\n'
        "<style>text{white-space:pre}</style>\n"
        f'<rect width="100%" height="100%" rx="8" fill="#0d1117"/>\n{"".join(texts)}</svg>\n'
    )


if __name__ == "__main__":
    main()
