//! Writes the results as SARIF 2.1.0, for whatever shows it.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::finding::{Analysis, CheckResult, CheckStatus, Finding};
use crate::config::Severity;

/// The characters of a path that are percent-encoded in a URI.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// Builds a SARIF report with a run for each check. A check that could not be made has no
/// `results`, which in SARIF differs from an empty list.
pub fn to_sarif(analysis: &Analysis) -> Value {
    let runs: Vec<_> = analysis.quality.iter().chain(&analysis.security).map(run).collect();
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": runs,
    })
}

/// A path as the relative URI by which SARIF names a file.
pub fn sarif_uri(path: &str) -> String {
    utf8_percent_encode(path, ESCAPED).to_string()
}

fn run(check: &CheckResult) -> Value {
    let was_checked = check.status != CheckStatus::NotChecked;
    let notes = check.reason.iter().map(|it| json!({"level": "error", "message": {"text": it}}));
    let mut run = json!({
        "tool": {"driver": {"name": check.name}},
        "invocations": [{
            "executionSuccessful": was_checked,
            "toolExecutionNotifications": notes.collect::<Value>(),
        }],
    });
    if was_checked || !check.findings.is_empty() {
        run["results"] = check.findings.iter().map(result).collect();
    }
    run
}

fn result(finding: &Finding) -> Value {
    let level = match finding.severity {
        Severity::Blocker => "error",
        Severity::Major => "warning",
        Severity::Minor => "note",
    };
    let mut result = json!({
        "ruleId": finding.rule,
        "level": level,
        "message": {"text": finding.message},
        "properties": {"blocking": finding.blocking},
    });
    if let Some(file) = &finding.file {
        let mut place = json!({"artifactLocation": {"uri": sarif_uri(file)}});
        if let Some(line) = finding.line {
            place["region"] = json!({"startLine": line});
        }
        result["locations"] = json!([{"physicalLocation": place}]);
    }
    result
}
