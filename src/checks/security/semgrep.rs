//! semgrep, with the project's own rules.

use std::path::Path;

use serde::Deserialize;

use crate::checks::{Analyser, CheckContext, Diagnostic, Gap, Output, Severity, Subject};
use crate::error::{Error, Result};
use crate::languages::files::Suppression;

/// The files and the folder in which a project keeps its semgrep rules.
const RULES: &str = ".semgrep.yml .semgrep.yaml .semgrep";

pub(super) const ANALYSER: Analyser = Analyser {
    name: "semgrep",
    command: &["semgrep"],
    args: &["scan", "--json", "--quiet", "--disable-version-check", "--no-rewrite-rule-ids"],
    subject: Subject::ChangedFiles,
    // A rule can be about any kind of file.
    reads: &["*"],
    is_set_up: |folder| folder.has_any(RULES),
    runs_if_installed: true,
    suppression: Some(Suppression {
        clues: &["nosem"],
        pattern: r"(?:#|//|/\*|<!--)\s*(nosem(?:grep)?\b(?::\s*[\w.-]+(?:,\s*[\w.-]+)*)?)",
    }),
    run,
};

fn run(context: &CheckContext) -> Result<Vec<Diagnostic>> {
    let mut command = context.command();
    let names_rules = context.has_option(&["--config", "-c", "-f"]);
    if !names_rules && context.env.get("SEMGREP_RULES").is_none() {
        let rules: Vec<_> = RULES.split(' ').filter(|name| context.folder.has(name)).collect();
        if rules.is_empty() {
            return Err(Error::failed(
                "it has no rules: put some in .semgrep.yml, or give it `--config` in its `args`",
            ));
        }
        command = command.args(rules.iter().map(|name| format!("--config={name}")));
    }
    let command = command.args((!context.has_option(&["--metrics"])).then_some("--metrics=off"));
    let (mut diagnostics, mut scanned) = (Vec::new(), 0);
    for files in context.batches() {
        // Files that were named outright would be scanned in spite of .semgrepignore.
        let includes = files.iter().map(|file| include(&context.folder.path.join(file)));
        let (found, count) = parse(&context.run(command.clone().args(includes).arg("."))?)?;
        diagnostics.extend(found);
        scanned += count;
    }
    diagnostics
        .extend((scanned == 0).then(|| Diagnostic::unchecked("no rule covers the changed files")));
    Ok(diagnostics)
}

/// The `--include` option that matches only this path, which is from the repository's root.
fn include(path: &Path) -> String {
    let mut option = String::from("--include=");
    for part in path.iter().filter(|part| *part != ".") {
        option.push('/');
        for character in part.to_string_lossy().chars() {
            option.extend("\\*?[]".contains(character).then_some('\\'));
            option.push(character);
        }
    }
    option
}

/// Semgrep's JSON report.
#[derive(Deserialize)]
struct SemgrepReport {
    results: Vec<SemgrepMatch>,
    errors: Vec<SemgrepError>,
    paths: SemgrepPaths,
}

/// A place in the code that a rule matched.
#[derive(Deserialize)]
struct SemgrepMatch {
    check_id: String,
    path: String,
    start: SemgrepPosition,
    extra: SemgrepDetails,
}

/// The position at which a match starts.
#[derive(Deserialize)]
struct SemgrepPosition {
    line: u64,
}

/// The message and the severity of the rule that matched.
#[derive(Deserialize)]
struct SemgrepDetails {
    message: String,
    severity: String,
}

/// An error of semgrep itself. One with a path concerns only that file.
#[derive(Deserialize)]
struct SemgrepError {
    level: String,
    #[serde(alias = "long_msg", default)]
    message: String,
    path: Option<String>,
}

/// The files that semgrep looked at.
#[derive(Deserialize)]
struct SemgrepPaths {
    scanned: Vec<String>,
}

/// Returns the diagnostics, and how many files were scanned.
fn parse(output: &Output) -> Result<(Vec<Diagnostic>, usize)> {
    let SemgrepReport { results, errors, paths } = output.json()?;
    if let Some(problem) = errors.iter().find(|it| it.level == "error" && it.path.is_none()) {
        return Err(Error::failed(format!("it failed: {}", problem.message)));
    }
    output.expect_code(&[0, 1])?;
    let matches = results.into_iter().map(|SemgrepMatch { check_id, path, start, extra }| {
        let severity = match extra.severity.as_str() {
            "CRITICAL" | "HIGH" | "ERROR" => Severity::Blocker,
            "MEDIUM" | "WARNING" => Severity::Major,
            _ => Severity::Minor,
        };
        Diagnostic::new(check_id, severity, extra.message).at(path, Some(start.line))
    });
    let unread = errors.into_iter().filter_map(|SemgrepError { message, path, .. }| {
        Some(Diagnostic::unchecked(message).with_gap(Gap::File).at(path?, None))
    });
    Ok((matches.chain(unread).collect(), paths.scanned.len()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::checks::recordings::{check_damage, failure, outline, recording};

    fn read(output: &Output) -> Result<Vec<Diagnostic>> {
        Ok(parse(output)?.0)
    }

    #[test]
    fn a_match_is_a_finding_though_semgrep_succeeds() {
        assert_eq!(outline("semgrep/findings", read), ["Blocker no-eval app.py:7"]);
        check_damage("semgrep/findings", read);
    }

    #[test]
    fn an_empty_list_may_mean_bad_rules_or_no_files() {
        assert!(failure("semgrep/bad-config", read).contains("missing: 'message'"));
        assert_eq!(parse(&recording("semgrep/no-files")).unwrap(), (vec![], 0));
    }

    #[test]
    fn a_path_is_not_taken_for_a_pattern() {
        assert_eq!(include(Path::new("web/./[id]/a*.js")), r"--include=/web/\[id\]/a\*.js");
    }
}
