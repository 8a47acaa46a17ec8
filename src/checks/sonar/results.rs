//! What the server says about one analysis: its gate, its issues and its hotspots.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;

use super::api::{MOST_RESULTS, SonarList, SonarQuery, SonarServer, is_bad_request};
use crate::checks::output::items;
use crate::checks::{CheckedTree, Diagnostic, Gap, Severity};
use crate::error::{Error, Result};

/// One finished analysis on the server, whose results can be fetched.
pub(super) struct SonarAnalysis<'a> {
    server: &'a SonarServer<'a>,
    /// The key of the project that was scanned.
    key: &'a str,
    branch: Option<&'a str>,
    /// The server's id for the analysis.
    analysis: String,
}

/// An issue or a security hotspot, as the server lists it.
#[derive(Deserialize)]
struct SonarIssue {
    #[serde(alias = "ruleKey")]
    rule: Option<String>,
    /// The project's key, and after a colon the file's path.
    component: String,
    line: Option<u64>,
    #[serde(default)]
    message: String,
    severity: Option<String>,
    #[serde(default)]
    impacts: Vec<SonarImpact>,
}

/// An issue's effect on one quality of the software. It gives the severity if the issue has none.
#[derive(Deserialize)]
struct SonarImpact {
    severity: String,
}

impl<'a> SonarAnalysis<'a> {
    /// Waits until the server has finished the task.
    pub fn of_task(
        server: &'a SonarServer,
        task: &str,
        key: &'a str,
        branch: Option<&'a str>,
    ) -> Result<Self> {
        let analysis = server.wait_for("the server to finish the analysis", || {
            let answer: Value = server.get("api/ce/task", &[("id", task)])??;
            let field = |name: &str| answer["task"][name].as_str();
            match (field("status").unwrap_or("no status"), field("analysisId")) {
                ("PENDING" | "IN_PROGRESS", _) => Ok(None),
                ("SUCCESS", Some(analysis)) => Ok(Some(analysis.to_owned())),
                (status, _) => {
                    let cause = field("errorMessage").unwrap_or("it gives no reason");
                    Err(Error::failed(format!("the server's task ended with {status}: {cause}")))
                }
            }
        })?;
        Ok(Self { server, key, branch, analysis })
    }

    /// The conditions of the quality gate that failed.
    pub fn gate(&self, tree: CheckedTree) -> Result<Vec<Diagnostic>> {
        let query = [("analysisId", self.analysis.as_str())];
        let answer: Value = self.server.get("api/qualitygates/project_status", &query)??;
        gate_diagnostics(&answer["projectStatus"], tree)
    }

    /// The open issues. If the project has more than the server will list, only those in the
    /// `changed` files.
    pub fn issues(&self, changed: &[PathBuf]) -> Result<Vec<Diagnostic>> {
        let issues_of = |component: &str| -> Result<SonarList<SonarIssue>> {
            // Cloud and Server 9.9 know only the first name, which Server 10.2 has deprecated.
            let [old, new] = ["componentKeys", "components"].map(|name| (name, component));
            let query = self.on_branch(&[old, new, ("resolved", "false")]);
            self.server.list("api/issues/search", &query)?
        };
        let mut listings = vec![issues_of(self.key)?];
        if listings[0].total > MOST_RESULTS && !changed.is_empty() {
            let paths = changed.iter().map(|path| path.strip_prefix(".").unwrap_or(path));
            let components = paths.map(|path| format!("{}:{}", self.key, path.display()));
            listings = components.map(|component| issues_of(&component)).collect::<Result<_>>()?;
        }
        let is_cut_short = listings.iter().any(|listing| listing.items.len() < listing.total);
        let note =
            is_cut_short.then(|| Diagnostic::unchecked("the server did not list every issue"));
        let issues = listings.into_iter().flat_map(|listing| listing.items);
        Ok(issues.map(|issue| self.diagnostic(issue)).chain(note).collect())
    }

    /// The security hotspots to review. They have no severity, and so are minor, but a condition of
    /// the gate can still fail on them.
    pub fn hotspots(&self) -> Result<Vec<Diagnostic>> {
        let query = self.on_branch(&[("projectKey", self.key), ("status", "TO_REVIEW")]);
        let issues = self.server.list("api/hotspots/search", &query)?.map(|listing| listing.items);
        Ok(issues.into_iter().flatten().map(|issue| self.diagnostic(issue)).collect())
    }

    /// Fails if a later scan has replaced this one. The server lists only the issues of its latest
    /// analysis.
    pub fn confirm_they_are_current(&self) -> Result<()> {
        let query = self.on_branch(&[("project", self.key), ("ps", "1")]);
        let is_current = match self.server.get::<Value>("api/project_analyses/search", &query) {
            // SonarQube Cloud keeps no history of a short-lived branch.
            Err(error) if self.branch.is_some() && is_bad_request(&error) => {
                !self.is_replaced_by_last_task()?
            }
            answer => answer??["analyses"][0]["key"] == *self.analysis,
        };
        if is_current {
            return Ok(());
        }
        Err(Error::failed(format!("another scan of `{}` replaced this one: try again", self.key)))
    }

    /// Whether the project's last task is known to be a later analysis of the same branch.
    fn is_replaced_by_last_task(&self) -> Result<bool> {
        let last = match self.server.get::<Value>("api/ce/component", &[("component", self.key)]) {
            Err(error) if error.is_interrupt() => return Err(error),
            answer => answer.flatten().unwrap_or_default()["current"].clone(),
        };
        tracing::debug!("the branch is short-lived, and the project's last task is {last}");
        Ok(last["branch"].as_str() == self.branch
            && last["analysisId"].as_str().is_some_and(|it| it != self.analysis))
    }

    /// Adds the branch to a query, if there is one.
    fn on_branch<'q>(&'q self, query: &SonarQuery<'q>) -> Vec<(&'q str, &'q str)> {
        query.iter().copied().chain(self.branch.map(|branch| ("branch", branch))).collect()
    }

    fn diagnostic(&self, issue: SonarIssue) -> Diagnostic {
        let impacts = || issue.impacts.iter().map(|impact| severity(&impact.severity)).max();
        let severity = issue.severity.as_deref().map(severity).or_else(impacts);
        let rule = issue.rule.unwrap_or_else(|| "hotspot".into());
        let diagnostic = Diagnostic::new(rule, severity.unwrap_or(Severity::Minor), issue.message);
        match issue.component.strip_prefix(self.key).and_then(|it| it.strip_prefix(':')) {
            Some(file) => diagnostic.at(file, issue.line),
            None => diagnostic,
        }
    }
}

fn severity(name: &str) -> Severity {
    match name {
        "BLOCKER" | "CRITICAL" | "HIGH" => Severity::Blocker,
        "MAJOR" | "MEDIUM" => Severity::Major,
        _ => Severity::Minor,
    }
}

/// Turns the gate's status into diagnostics. Only `OK` can pass. A condition that the base fails
/// too leaves the change not checked.
fn gate_diagnostics(gate: &Value, tree: CheckedTree) -> Result<Vec<Diagnostic>> {
    let status = gate["status"].as_str().unwrap_or("missing");
    let conditions = items(&gate["conditions"]);
    let mut failed: Vec<_> =
        conditions.filter(|it| it["status"] == status).map(condition_diagnostic).collect();
    match status {
        "OK" => return Ok(Vec::new()),
        "NONE" if tree == CheckedTree::Base => return Ok(Vec::new()),
        "NONE" => return Ok(vec![Diagnostic::unchecked("no quality gate applies to the project")]),
        "ERROR" | "WARN" if failed.is_empty() => {
            let message = "The quality gate failed.";
            failed.push(Diagnostic::new("quality-gate", Severity::Blocker, message));
        }
        "ERROR" | "WARN" => {}
        _ => return Err(Error::failed(format!("the quality gate's status is {status}"))),
    }
    if tree == CheckedTree::Base {
        // The base's "new code" is whatever differs from an earlier run's scan.
        failed.retain(|it| !it.rule.starts_with("quality-gate:new_"));
        return Ok(failed);
    }
    Ok(failed.into_iter().map(|it| it.with_gap(Gap::Whole)).collect())
}

fn condition_diagnostic(condition: &Value) -> Diagnostic {
    let field = |name: &str| condition[name].as_str().unwrap_or("?");
    let (metric, actual, limit) =
        (field("metricKey"), field("actualValue"), field("errorThreshold"));
    let bound = if field("comparator") == "LT" { "at least" } else { "at most" };
    let message =
        format!("The quality gate wants {metric} to be {bound} {limit}, and it is {actual}.");
    Diagnostic::new(format!("quality-gate:{metric}"), Severity::Blocker, message)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_failed_condition_on_new_code_is_never_the_bases() {
        let gate = json!({"status": "ERROR", "conditions": [
            {"status": "OK", "metricKey": "bugs"},
            {"status": "ERROR", "metricKey": "new_coverage", "comparator": "LT",
             "errorThreshold": "80", "actualValue": "12.5"},
        ]});
        let diagnostics = gate_diagnostics(&gate, CheckedTree::New).unwrap();
        let messages: Vec<_> = diagnostics.iter().map(|it| it.message.as_str()).collect();
        assert_eq!(
            messages,
            ["The quality gate wants new_coverage to be at least 80, and it is 12.5."]
        );
        assert_eq!(gate_diagnostics(&gate, CheckedTree::Base).unwrap(), []);
    }

    #[test]
    fn no_status_but_ok_comes_out_clean() {
        let is_clean = |status: Value| {
            gate_diagnostics(&json!({"status": status}), CheckedTree::New)
                .is_ok_and(|it| it.is_empty())
        };
        assert!(is_clean("OK".into()));
        for status in [json!("ERROR"), json!("WARN"), json!("NONE"), json!("new"), json!(null)] {
            assert!(!is_clean(status.clone()), "{status}");
        }
    }
}
