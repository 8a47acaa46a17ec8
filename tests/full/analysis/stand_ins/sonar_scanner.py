"""Plays SonarQube's scanner: `sonar_scanner.py FOLDER -Dsonar.NAME=VALUE...`.

A line of Python that ends in a comment like `# MAJOR` has an issue of that severity. The upload is
a line in `scans.jsonl`, which lists every file in the folder.
"""

import json
import os
import sys
from pathlib import Path

scans = Path(sys.argv[1]) / "scans.jsonl"
properties = dict(argument.removeprefix("-Dsonar.").split("=", 1) for argument in sys.argv[2:])
print(f"Logging in with {os.environ['SONAR_TOKEN']}")

findings = [
    {"file": str(path), "line": number, "severity": line.split("# ")[1]}
    for path in sorted(Path().glob("*.py"))
    for number, line in enumerate(path.read_text().splitlines(), start=1)
    if "# " in line
]
files = sorted(
    str(Path(folder, name)) for folder, _, names in os.walk(".", followlinks=True) for name in names
)
with scans.open("a") as uploads:
    print(json.dumps({**properties, "findings": findings, "files": files}), file=uploads)

task = len(scans.read_text().splitlines()) - 1
Path(properties["scanner.metadataFilePath"]).write_text(
    f"projectKey={properties['projectKey']}\n"
    "serverUrl=http://127.0.0.1:8900/elsewhere\n"
    f"ceTaskId={task}\n"
    f"ceTaskUrl=http://127.0.0.1:8900/elsewhere/api/ce/task?id={task}\n"
)
