//! Reads SARIF 2.1.0, from any tool that writes it.

use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::diagnostic::Diagnostic;
use super::output::{Output, items};
use crate::config::Severity;
use crate::error::{Error, Result};

/// Reads a report. Tools disagree on whether findings make the exit code non-zero, so the report
/// decides.
pub(super) fn parse(output: &Output) -> Result<Vec<Diagnostic>> {
    let report: Value = output.json()?;
    let runs = report["runs"].as_array().ok_or_else(|| output.unreadable("it has no `runs`"))?;
    let mut diagnostics = Vec::new();
    let mut has_results = false;
    for run in runs {
        let failed = items(&run["invocations"]).find(|it| it["executionSuccessful"] == false);
        if let Some(invocation) = failed {
            let cause = &invocation["toolExecutionNotifications"][0]["message"]["text"];
            let cause = cause.as_str().unwrap_or("it gives no reason");
            return Err(Error::failed(format!("its report says that it failed: {cause}")));
        }
        // In SARIF, a missing list means that the tool did not get as far as looking.
        let results =
            run["results"].as_array().ok_or_else(|| output.unreadable("it has no `results`"))?;
        has_results |= !results.is_empty();
        diagnostics
            .extend(results.iter().filter(|it| is_finding(it)).map(|it| diagnostic(run, it)));
    }
    if output.is_missing_or_killed() || (output.code != 0 && !has_results) {
        return Err(output.failure());
    }
    Ok(diagnostics)
}

/// Whether a result is a finding, rather than a rule that passed or a result that was suppressed.
fn is_finding(result: &Value) -> bool {
    let is_accepted = |it: &Value| it["status"].as_str().is_none_or(|it| it == "accepted");
    !matches!(result["kind"].as_str(), Some("pass" | "notApplicable"))
        && result["baselineState"] != "absent"
        && !items(&result["suppressions"]).any(is_accepted)
}

fn diagnostic(run: &Value, result: &Value) -> Diagnostic {
    let at = |list, index: &Value| items(list).nth(usize::try_from(index.as_u64()?).ok()?);
    let rules = &run["tool"]["driver"]["rules"];
    let id = result["ruleId"].as_str().or(result["rule"]["id"].as_str());
    let rule = items(rules).find(|rule| id.is_some() && rule["id"].as_str() == id);
    let rule = rule.or_else(|| at(rules, &result["ruleIndex"])).unwrap_or(&Value::Null);
    let level = result["level"].as_str().or(rule["defaultConfiguration"]["level"].as_str());
    let severity = match (level, result["kind"].as_str()) {
        (Some("note" | "none"), _) | (_, Some("informational")) => Severity::Minor,
        (Some("error"), _) => Severity::Blocker,
        _ => Severity::Major,
    };
    let id = id.or(rule["id"].as_str()).unwrap_or("unnamed");
    let diagnostic =
        Diagnostic::new(id, severity, message(&result["message"], rule).unwrap_or(id.into()));
    let place = &result["locations"][0]["physicalLocation"];
    let artifact = &place["artifactLocation"];
    let listed = at(&run["artifacts"], &artifact["index"]).map(|it| &it["location"]);
    match path(run, artifact).or_else(|| path(run, listed?)) {
        Some(file) => diagnostic.at(file, place["region"]["startLine"].as_u64()),
        None => diagnostic,
    }
}

/// The text of a result's message, with its arguments filled in.
fn message(message: &Value, rule: &Value) -> Option<String> {
    let listed = || rule["messageStrings"][message["id"].as_str()?]["text"].as_str();
    let template = message["text"].as_str().or_else(listed)?.to_owned();
    let arguments = items(&message["arguments"]).filter_map(Value::as_str).enumerate();
    Some(arguments.fold(template, |text, (index, it)| text.replace(&format!("{{{index}}}"), it)))
}

/// The path that an artifact's URI names.
fn path(run: &Value, artifact: &Value) -> Option<String> {
    let uri = artifact["uri"].as_str()?;
    let base = artifact["uriBaseId"].as_str().filter(|_| !uri.starts_with("file:"));
    let base = base.and_then(|id| run["originalUriBaseIds"][id]["uri"].as_str());
    let uri = format!("{}{uri}", base.unwrap_or_default());
    let path = uri.strip_prefix("file://").or(uri.strip_prefix("file:")).unwrap_or(&uri);
    Some(percent_decode_str(path).decode_utf8_lossy().into_owned())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::checks::recordings::{check_damage, outline};
    use crate::checks::{Analysis, CheckResult, to_sarif};

    fn read(code: i32, report: &Value) -> Result<Vec<Diagnostic>> {
        parse(&Output { code, stdout: report.to_string(), ..Output::default() })
    }

    #[test]
    fn real_reports_are_read() {
        assert_eq!(outline("semgrep/findings-sarif", parse), ["Blocker no-eval app.py:7"]);
        let found = outline("osv-scanner/findings-sarif", parse);
        assert_eq!(found, ["Major TEST-2026-0001 /project/package-lock.json"]);
        check_damage("semgrep/findings-sarif", parse);
    }

    #[test]
    fn a_report_of_no_work_is_a_failure() {
        let gave_up = json!({"invocations": [{"executionSuccessful": false}], "results": []});
        for (code, report) in [
            (0, json!("fine")),
            (0, json!({"runs": [{}]})),
            (0, json!({"runs": [gave_up]})),
            (2, json!({"runs": [{"results": []}]})),
        ] {
            assert!(read(code, &report).is_err(), "{report}");
        }
    }

    #[test]
    fn results_that_passed_or_were_suppressed_are_no_findings() {
        let results = json!([
            {"ruleId": "a", "kind": "pass"},
            {"ruleId": "b", "suppressions": [{"kind": "inSource"}]},
            {"ruleId": "c", "suppressions": [{"status": "rejected"}]},
        ]);
        let diagnostics = read(0, &json!({"runs": [{"results": results}]})).unwrap();
        assert_eq!(diagnostics, [Diagnostic::new("c", Severity::Major, "c")]);
    }

    #[test]
    fn what_is_exported_reads_back_the_same() {
        let diagnostic = Diagnostic::new("rule", Severity::Minor, "bad").at("a b/é#%.py", Some(3));
        let checked = CheckResult::of("lint", vec![diagnostic.clone().into_finding("lint", false)]);
        let mut analysis = Analysis { quality: vec![checked], security: Vec::new() };
        assert_eq!(read(0, &to_sarif(&analysis)).unwrap(), [diagnostic]);
        analysis.security.push(CheckResult::not_checked("audit", "no network"));
        assert!(read(0, &to_sarif(&analysis)).unwrap_err().message.contains("no network"));
    }
}
