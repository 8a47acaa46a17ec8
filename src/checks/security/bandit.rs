//! bandit, for Python.

use std::path::Path;

use serde::Deserialize;

use crate::checks::{Analyser, CheckContext, Diagnostic, Folder, Gap, Output, Severity, Subject};
use crate::error::Result;
use crate::languages::files::Suppression;

/// The rule against `assert`, which does not apply to tests.
const ASSERT_USED: &str = "B101";
/// The rules against hard-coded passwords. Their messages quote the password, so they are replaced.
const PASSWORD_RULES: &[&str] = &["B105", "B106", "B107"];

pub(super) const ANALYSER: Analyser = Analyser {
    name: "bandit",
    command: &["bandit"],
    args: &["--quiet", "--format=json"],
    subject: Subject::ChangedFiles,
    reads: &["*.py"],
    is_set_up: |folder| settings_in(folder).is_some(),
    runs_if_installed: true,
    suppression: Some(Suppression { clues: &["#nosec"], pattern: r"#\s*(nosec\b(?:[:, ]+B\d+)*)" }),
    run,
};

/// The option that names the project's settings, if it has any. Bandit does not look for them when
/// it is given files.
fn settings_in(folder: &Folder) -> Option<&'static str> {
    if folder.has(".bandit") {
        return Some("--ini=.bandit");
    }
    folder.mentions("pyproject.toml", "[tool.bandit").then_some("--configfile=pyproject.toml")
}

fn run(context: &CheckContext) -> Result<Vec<Diagnostic>> {
    let is_named = context.has_option(&["--ini", "--configfile", "-c"]);
    let settings = settings_in(&context.folder).filter(|_| !is_named);
    let mut diagnostics = Vec::new();
    for files in context.batches() {
        diagnostics.extend(parse(&context.run(context.command().args(settings).args(files))?)?);
    }
    Ok(diagnostics)
}

/// Bandit's JSON report.
#[derive(Deserialize)]
struct BanditReport {
    results: Vec<BanditIssue>,
    errors: Vec<BanditError>,
}

/// One problem that bandit found.
#[derive(Deserialize)]
struct BanditIssue {
    test_id: String,
    issue_severity: String,
    issue_confidence: String,
    issue_text: String,
    filename: String,
    line_number: u64,
}

/// A file that bandit could not read or parse.
#[derive(Deserialize)]
struct BanditError {
    filename: String,
    reason: String,
}

fn parse(output: &Output) -> Result<Vec<Diagnostic>> {
    let BanditReport { results, errors } = output.expect_code(&[0, 1])?.json()?;
    // An unread file is not the change's fault: bandit's Python may be older than the project's.
    let unread = errors.into_iter().map(|BanditError { filename, reason }| {
        Diagnostic::unchecked(reason).with_gap(Gap::File).at(filename, None)
    });
    Ok(results.iter().filter_map(diagnostic).chain(unread).collect())
}

fn diagnostic(issue: &BanditIssue) -> Option<Diagnostic> {
    // Tests assert, unpickle and name temporary files as a matter of course.
    let in_test = is_test(Path::new(&issue.filename));
    let severity = match (issue.issue_severity.as_str(), issue.issue_confidence.as_str()) {
        _ if in_test && issue.test_id == ASSERT_USED => return None,
        ("HIGH", "HIGH" | "MEDIUM") => Severity::Blocker,
        ("MEDIUM", "HIGH" | "MEDIUM") if !in_test => Severity::Major,
        _ => Severity::Minor,
    };
    let quotes_password = PASSWORD_RULES.contains(&issue.test_id.as_str());
    let message = if quotes_password { "Possible hardcoded password." } else { &issue.issue_text };
    let diagnostic = Diagnostic::new(&issue.test_id, severity, message);
    Some(diagnostic.at(&issue.filename, Some(issue.line_number)))
}

fn is_test(path: &Path) -> bool {
    path.with_extension("").iter().map(|part| part.to_string_lossy()).any(|part| {
        ["test", "tests", "testing", "conftest"].contains(&&*part)
            || part.starts_with("test_")
            || part.ends_with("_test")
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::checks::recordings::{check_damage, outline, recording};

    #[test]
    fn severity_is_bandits_own() {
        assert_eq!(
            outline("bandit/findings", parse),
            ["Minor B404 ./app.py:2", "Blocker B602 ./app.py:6", "Major B307 ./app.py:7"]
        );
        check_damage("bandit/findings", parse);
    }

    #[test]
    fn only_the_gravest_findings_count_in_tests() {
        let mut output = recording("bandit/findings");
        output.stdout = output.stdout.replace("app.py", "test_app.py").replace("B404", ASSERT_USED);
        let severities: Vec<_> = parse(&output).unwrap().iter().map(|it| it.severity).collect();
        assert_eq!(severities, [Severity::Blocker, Severity::Minor]);
    }

    #[test]
    fn a_file_that_it_cannot_parse_is_unchecked() {
        let found = outline("bandit/syntax-error", parse);
        assert_eq!(found, ["Minor unchecked ./app.py (File unchecked)"]);
    }
}
