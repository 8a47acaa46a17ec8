"""The part of SonarQube's web API that Karajan uses, as its documentation describes it.

A task and its analysis are known by the number of their line in `scans.jsonl`. `quirks.json` says
how the server misbehaves.
"""

import base64
import json
from collections import Counter
from pathlib import Path
from typing import Any

AUTHORIZATION = "Basic " + base64.b64encode(b"opensesame:").decode()

Query = dict[str, str]
Answer = tuple[int, object]


def error(status: int, message: str) -> Answer:
    return status, {"errors": [{"msg": message}]}


def page(name: str, items: list[dict[str, Any]], query: Query) -> Answer:
    number, size = int(query.get("p", 1)), int(query.get("ps", 100))
    if size > 500 or number * size > 10_000:
        return error(400, "Can return only the first 10000 results, 500 at a time.")
    paging = {"pageIndex": number, "pageSize": size, "total": len(items)}
    return 200, {"paging": paging, name: items[(number - 1) * size : number * size]}


class Sonar:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.asked: Counter[str] = Counter()

    def quirk(self, name: str) -> object:
        return json.loads((self.folder / "quirks.json").read_text()).get(name)

    def answer(self, path: str, query: Query, authorization: str | None) -> Answer:
        if authorization != AUTHORIZATION:
            return 401, ""
        if self.quirk("redirects"):
            return 302, ""
        if self.quirk("answers_html"):
            return 200, "<html>Please log in</html>"
        endpoints = {
            "ce/task": self.task,
            "ce/component": self.last_task,
            "qualitygates/project_status": self.gate,
            "issues/search": self.issues,
            "hotspots/search": self.hotspots,
            "project_analyses/search": self.analyses,
        }
        try:
            return endpoints[path](query)
        except LookupError as missing:
            return error(404, f"{missing} not found")

    def task(self, query: Query) -> Answer:
        self.asked[query["id"]] += 1
        if self.asked[query["id"]] <= 2:
            return 200, {
                "task": {"status": ["PENDING", "IN_PROGRESS"][self.asked[query["id"]] - 1]}
            }
        if self.quirk("task_fails"):
            return 200, {"task": {"status": "FAILED", "errorMessage": "Out of memory"}}
        return 200, {"task": {"status": "SUCCESS", "analysisId": f"analysis-{query['id']}"}}

    def gate(self, query: Query) -> Answer:
        if not query["analysisId"].startswith("analysis-"):
            return error(404, "No such analysis")
        if metric := self.quirk("failing_metric"):
            limits = {"comparator": "LT", "errorThreshold": "80", "actualValue": "12.5"}
            conditions = [{"status": "ERROR", "metricKey": metric, **limits}]
            return 200, {"projectStatus": {"status": "ERROR", "conditions": conditions}}
        return 200, {"projectStatus": {"status": "NONE" if self.quirk("no_gate") else "OK"}}

    def issues(self, query: Query) -> Answer:
        self.asked["issues"] += 1
        if self.asked["issues"] == 1:
            return error(503, "Results are temporarily unavailable. Indexing is in progress.")
        if self.quirk("may_not_browse"):
            return error(403, "Insufficient privileges")
        if self.quirk("has_free_plan"):
            return error(403, "Organization is not allowed to access data from non main branches.")
        parameter = "componentKeys" if self.quirk("is_cloud") else "components"
        key, _, file = query[parameter].partition(":")
        issues = [
            {**place(key, finding), "rule": f"toy:{severity}", "severity": severity}
            for finding in self.latest(key, query)[1]["findings"]
            if (severity := finding["severity"]) != "HOTSPOT" and file in ("", finding["file"])
        ]
        return page("issues", issues, query)

    def hotspots(self, query: Query) -> Answer:
        key = query["projectKey"]
        hotspots = [
            {**place(key, finding), "ruleKey": "toy:HOTSPOT", "vulnerabilityProbability": "HIGH"}
            for finding in self.latest(key, query)[1]["findings"]
            if finding["severity"] == "HOTSPOT"
        ]
        return page("hotspots", hotspots, query)

    def last_task(self, query: Query) -> Answer:
        number, scan = self.latest(query["component"], {"branch": "trial"})
        analysis = f"analysis-{'other' if self.quirk('is_overtaken') else number}"
        return 200, {"current": {"branch": scan["branch.name"], "analysisId": analysis}}

    def analyses(self, query: Query) -> Answer:
        if self.quirk("is_cloud") and "branch" in query:
            return error(400, f"Branch '{query['branch']}' is not of type LONG")
        number = "other" if self.quirk("is_overtaken") else self.latest(query["project"], query)[0]
        return page("analyses", [{"key": f"analysis-{number}"}], query)

    def latest(self, key: str, query: Query) -> tuple[int, dict[str, Any]]:
        scans = map(json.loads, (self.folder / "scans.jsonl").read_text().splitlines())
        return [
            (number, scan)
            for number, scan in enumerate(scans)
            if (scan["projectKey"], scan.get("branch.name")) == (key, query.get("branch"))
        ][-1]


def place(key: str, finding: dict[str, Any]) -> dict[str, Any]:
    return {"component": f"{key}:{finding['file']}", "line": finding["line"], "message": "Mend it."}
