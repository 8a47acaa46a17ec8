"""The advisory endpoints of an npm registry and of OSV.

`advisories.json` gives each vulnerable package's advisory, which is fixed in 2.0.0. Without that
file, the endpoints are gone.
"""

import gzip
import json
from pathlib import Path

TITLE = "Made up for a test"


def answer(folder: Path, path: str, body: bytes) -> tuple[int, object]:
    if not (folder / "advisories.json").exists():
        return 410, {}
    ids: dict[str, str] = json.loads((folder / "advisories.json").read_text())
    request = json.loads(gzip.decompress(body) if body.startswith(b"\x1f\x8b") else body)
    if path == "/-/npm/v1/security/advisories/bulk":
        return 200, {name: [npm_record(ids[name])] for name in request if name in ids}
    package = request["package"]
    if package["name"] in ids and request["version"] < "2":
        return 200, {"vulns": [osv_record(ids[package["name"]], package)]}
    return 200, {}


def npm_record(advisory: str) -> object:
    return {
        "id": int(advisory[-4:]),
        "url": f"https://advisories.example/{advisory}",
        "title": TITLE,
        "severity": "high",
        "vulnerable_versions": "<2.0.0",
    }


def osv_record(advisory: str, package: object) -> object:
    ranges = [{"type": "ECOSYSTEM", "events": [{"introduced": "0"}, {"fixed": "2.0.0"}]}]
    return {"id": advisory, "summary": TITLE, "affected": [{"package": package, "ranges": ranges}]}
