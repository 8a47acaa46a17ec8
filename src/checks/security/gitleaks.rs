//! gitleaks, which knows many more kinds of secret than the built-in scan.

use serde::Deserialize;

use crate::checks::{Analyser, CheckContext, Diagnostic, Output, Severity, Subject};
use crate::error::Result;
use crate::languages::files::Suppression;
use crate::store::Confined;

const SETTINGS: &str = ".gitleaks.toml .gitleaksignore";
/// The exit code that gitleaks is told to use for leaks. Its default, 1, is also the code for
/// errors.
const LEAKS: i32 = 3;

pub(super) const ANALYSER: Analyser = Analyser {
    name: "gitleaks",
    command: &["gitleaks"],
    args: &["dir", "--redact", "--no-banner", "--report-format=json", "--exit-code=3"],
    subject: Subject::Secrets,
    reads: &["*"],
    is_set_up: |folder| folder.has_any(SETTINGS),
    runs_if_installed: true,
    suppression: Some(Suppression { clues: &["gitleaks:allow"], pattern: r"(gitleaks:allow)\b" }),
    run,
};

/// Runs gitleaks on a copy of the changed files. It takes one folder and reads all of it, which in
/// the workspace would include the dependencies.
fn run(context: &CheckContext) -> Result<Vec<Diagnostic>> {
    let scratch = context.request.workspace.scratch()?;
    let (copy, report) = (scratch.path().join("files"), scratch.path().join("report.json"));
    let files = Confined::to(scratch.path());
    files.make_folder(&copy)?;
    let settings = SETTINGS.split(' ').filter(|name| context.folder.has(name)).map(AsRef::as_ref);
    for file in context.files.iter().map(|file| file.as_path()).chain(settings) {
        // A link that leads out of the workspace is skipped: the change holds only the name of its
        // target.
        let source = context.request.workspace.files().resolve(context.folder.path.join(file));
        if let Some(source) = source.ok().filter(|it| it.is_file()) {
            fs_err::copy(source, files.make_way(copy.join(file))?)?;
        }
    }
    let mut command = context.command().arg("--report-path").arg(&report).arg(".");
    command.dir = copy;
    let mut output = context.run(command.clone())?;
    if output.stderr.contains(r#"unknown command "dir""#) {
        tracing::debug!("gitleaks is older than 8.19, and has `detect --no-git` for `dir`");
        command
            .args
            .iter_mut()
            .filter(|it| *it == "dir")
            .take(1)
            .for_each(|it| *it = "detect".into());
        output = context.run(command.arg("--no-git"))?;
    }
    parse(&Output { stdout: files.read_text(&report).unwrap_or_default(), ..output })
}

/// One secret in the report of gitleaks.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct GitleaksEntry {
    #[serde(rename = "RuleID")]
    rule: String,
    description: String,
    file: String,
    start_line: u64,
}

fn parse(output: &Output) -> Result<Vec<Diagnostic>> {
    let leaks: Vec<GitleaksEntry> = output.expect_code(&[0, LEAKS])?.json()?;
    let diagnostic = |GitleaksEntry { rule, description, file, start_line }| {
        Diagnostic::new(rule, Severity::Blocker, description).at(file, Some(start_line))
    };
    Ok(leaks.into_iter().map(diagnostic).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::checks::recordings::{check_damage, failure, outline};

    #[test]
    fn a_leak_is_a_finding_and_a_bad_setting_is_a_failure() {
        assert_eq!(outline("gitleaks/findings", parse), ["Blocker house-key src/app.py:2"]);
        assert!(failure("gitleaks/bad-config", parse).contains("unable to load"));
        check_damage("gitleaks/findings", parse);
    }
}
