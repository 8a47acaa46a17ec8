//! Reads the checks of a pull request's commit, and the logs of those that failed.

use serde::Deserialize;
use serde_json::Value;

use super::api::PullRequestApi;
use crate::error::Result;
use crate::workspace::CommitId;
use crate::{secrets, text};

/// The most bytes of a log that an agent gets.
const LONGEST_LOG: usize = 12_000;
/// What GitHub Actions writes at the start of the line that says why a step failed.
const ERROR_LINE: &str = "##[error]";
/// What it writes at the start of a step.
const STEP_LINE: &str = "##[group]Run ";

/// One check of a commit: a job of GitHub Actions, another app's check, or a commit status.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct CommitCheck {
    id: u64,
    #[serde(alias = "context")]
    pub name: String,
    /// How it ended, or `None` or `pending` while it runs.
    #[serde(alias = "state")]
    conclusion: Option<String>,
    description: Option<String>,
    output: Value,
    app: Value,
}

/// One page of a commit's checks, or of its statuses.
#[derive(Deserialize)]
struct ChecksPage {
    #[serde(default, alias = "statuses")]
    check_runs: Vec<CommitCheck>,
}

impl CommitCheck {
    /// A check that was cancelled or skipped has found nothing, and so has not failed.
    pub fn has_failed(&self) -> bool {
        let failures = ["failure", "timed_out", "error"];
        self.conclusion.as_deref().is_some_and(|it| failures.contains(&it))
    }

    pub fn is_running(&self) -> bool {
        self.conclusion.as_deref().is_none_or(|it| it == "pending")
    }
}

impl PullRequestApi<'_> {
    /// The newest result of each of the commit's checks of one kind: `check-runs` or `status`.
    pub(super) fn checks(&self, commit: &CommitId, kind: &str) -> Result<Vec<CommitCheck>> {
        let pages = self.pages::<ChecksPage>(&format!("commits/{commit}/{kind}"))?;
        Ok(pages.into_iter().flat_map(|page| page.check_runs).collect())
    }

    /// What a failed check says. Only GitHub Actions has logs that can be read.
    pub(super) fn output_of(&self, check: &CommitCheck) -> Result<String> {
        let fields = ["title", "summary", "text"].map(|key| check.output[key].as_str());
        let summary = fields.into_iter().chain([check.description.as_deref()]).flatten();
        let mut parts: Vec<_> =
            summary.map(|it| text::excerpt(&clean(it), LONGEST_LOG / 4)).collect();
        if check.app["slug"] == "github-actions" {
            match self.log(&format!("actions/jobs/{}/logs", check.id)) {
                Ok(log) => parts.push(failing_step(&clean(&log))),
                Err(error) if error.is_interrupt() => return Err(error),
                Err(error) => parts.push(format!("Its log could not be read: {error}")),
            }
        }
        parts.retain(|part| !part.is_empty());
        Ok(if parts.is_empty() { "It gave no output.".into() } else { parts.join("\n\n") })
    }
}

/// The text without colours and secrets. They are masked before any cut could split one.
fn clean(output: &str) -> String {
    secrets::redact(&text::printable(output)).into_owned()
}

/// The part of a job's log from the start of the first step that failed to the last error, without
/// the time that begins each line. A log's end has only the job's clean-up.
fn failing_step(log: &str) -> String {
    let is_time =
        |word: &str| word.trim_start_matches('\u{feff}').parse::<jiff::Timestamp>().is_ok();
    let without_time =
        |line| str::split_once(line, ' ').filter(|it| is_time(it.0)).map_or(line, |it| it.1);
    let lines: Vec<&str> = log.lines().map(without_time).collect();
    let is_error = |line: &&str| line.starts_with(ERROR_LINE);
    let end = lines.iter().rposition(is_error).map_or(lines.len(), |last| last + 1);
    let first_error = lines.iter().position(is_error).unwrap_or(0);
    let start = lines[..first_error].iter().rposition(|line| line.starts_with(STEP_LINE));
    text::excerpt(&lines[start.unwrap_or(0)..end].join("\n"), LONGEST_LOG)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_is_cut_to_the_step_that_failed() {
        let lines = ["##[group]Run setup", "ok", "##[group]Run check", "a b", "##[error]1", "bye"];
        let log = lines.map(|line| format!("2030-01-02T03:04:05.1234567Z {line}\n")).concat();
        assert_eq!(failing_step(&format!("\u{feff}{log}")), "##[group]Run check\na b\n##[error]1");
        assert_eq!(failing_step("no marks\nat all"), "no marks\nat all");
        assert_eq!(failing_step(""), "");
    }
}
