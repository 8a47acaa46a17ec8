"""Draws the output of `karajan demo` as an SVG. Arguments: the binary, and the file to write."""

import html
import os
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


def record(binary: str) -> list[str]:
    env = {**os.environ, "CLICOLOR_FORCE": "1", "NO_COLOR": ""}
    output = subprocess.check_output([binary, "demo"], env=env, stderr=subprocess.STDOUT)
    # On a terminal, the lines that announce a call are replaced by its result.
    return [line for line in output.decode().splitlines() if " asking " not in line]


def draw(line: str) -> str:
    spans: list[str] = []
    active: list[str] = []
    for index, part in enumerate(re.split(r"\x1b\[(\d*)m", line)):
        if index % 2:
            active = [*active, STYLES[part]] if part in STYLES else []
        elif part:
            style = f' style="{";".join(active)}"' if active else ""
            spans.append(f"<tspan{style}>{html.escape(part)}</tspan>")
    return "".join(spans)


def main() -> None:
    lines = ["\x1b[2m$\x1b[0m karajan demo", *record(str(Path(sys.argv[1]).resolve()))]
    lines = lines[: next(n for n, line in enumerate(lines) if line.startswith("To try")) - 1]
    columns = max(len(re.sub(r"\x1b\[\d*m", "", line)) for line in lines)
    width, height = round(columns * COLUMN + 2 * MARGIN), len(lines) * ROW + 2 * MARGIN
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
