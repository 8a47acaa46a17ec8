//! ruff, for Python.

use std::path::Path;

use serde::Deserialize;

use crate::checks::automation::{ProjectUse, ToolSigns};
use crate::checks::linting::LintOptions;
use crate::checks::{Analyser, CheckContext, Diagnostic, Gap, Output, Severity, Subject};
use crate::error::Result;
use crate::languages::files::Suppression;

const SIGNS: ToolSigns = ToolSigns {
    commands: &["ruff check"],
    hooks: "ruff ruff-check",
    other_modes: "--add-noqa --diff --exit-zero --fix-only --show-files --show-settings --watch -e -w",
    valued_options: "--cache-dir --config --exclude --extend-exclude --extend-fixable \
                     --extend-ignore --extend-per-file-ignores --extend-select --extension \
                     --fixable --ignore --line-length --output-file --output-format \
                     --per-file-ignores --select --target-version --unfixable -o",
};
/// The project's options that decide what is found.
const TAKEN: &str = "--*exclude --*ignore --*per-file-ignores --*preview --*select --config \
                     --extension --ignore-noqa --isolated --line-length --target-version";

pub(super) const ANALYSER: Analyser = Analyser {
    name: "ruff",
    command: &["ruff"],
    // A project's settings may ask for fixes, which would edit the tree that is being judged.
    args: &["check", "--no-cache", "--no-fix", "--no-fix-only", "--output-format=json"],
    subject: Subject::Folder,
    reads: &["*.py *.pyi *.ipynb"],
    is_set_up: |folder| {
        folder.has_any("ruff.toml .ruff.toml")
            || folder.mentions("pyproject.toml", "[tool.ruff")
            || folder.automates(&["ruff check", "ruff-check", "id: ruff\n", "ruff-action"])
            || folder.runs(&SIGNS)
    },
    runs_if_installed: false,
    suppression: Some(Suppression {
        clues: &["noqa", "ruff:"],
        pattern: concat!(
            r"#\s*((?:(?:ruff|flake8):\s*)?(?i:noqa)\b(?::\s*[A-Z]+\d+(?:[, ]+[A-Z]+\d+)*)?",
            r"|ruff:\s*(?:disable|ignore|file-ignore)\[[^\]]*\])",
        ),
    }),
    run,
};

fn run(context: &CheckContext) -> Result<Vec<Diagnostic>> {
    context.lint(&SIGNS, options, |dir, words| {
        // The paths in the options start at the command's folder, which may be above this one.
        let target = Path::new(".").join(context.folder.path.strip_prefix(dir).unwrap_or(dir));
        parse(&context.run(context.command_in(dir, &context.check.argv).args(words).arg(target))?)
    })
}

fn options(usage: &ProjectUse) -> Option<LintOptions> {
    // This is how a task that formats the code has the imports sorted.
    let only_sorts = usage.hook.is_none()
        && usage.has("--fix")
        && matches!(&usage.values_of("--select")[..], [rule] if rule == "I" || rule == "I001");
    (!only_sorts).then(|| LintOptions { words: usage.options_among(TAKEN), most_warnings: None })
}

/// One problem in ruff's report.
#[derive(Deserialize)]
struct RuffViolation {
    code: Option<String>,
    message: String,
    filename: String,
    location: RuffLocation,
    /// The cell, if the file is a notebook. Rows then count from the start of that cell.
    cell: Option<u64>,
    severity: Option<String>,
}

/// The position at which a violation starts.
#[derive(Deserialize)]
struct RuffLocation {
    row: u64,
}

fn parse(output: &Output) -> Result<Vec<Diagnostic>> {
    let violations: Vec<RuffViolation> = output.expect_code(&[0, 1])?.json()?;
    Ok(violations.into_iter().map(diagnostic).collect())
}

fn diagnostic(violation: RuffViolation) -> Diagnostic {
    let RuffViolation { code, message, filename, location, cell, severity } = violation;
    let (message, line) = match cell {
        Some(cell) => (format!("{message} (cell {cell}, line {})", location.row), None),
        None => (message, Some(location.row)),
    };
    let is_error = severity.is_none_or(|it| matches!(it.as_str(), "error" | "fatal"));
    let diagnostic = match code.as_deref() {
        None | Some("invalid-syntax") => {
            Diagnostic::new("invalid-syntax", Severity::Blocker, message).with_gap(Gap::File)
        }
        Some(code) if is_error => Diagnostic::new(code, Severity::Major, message),
        Some(code) => Diagnostic::new(code, Severity::Minor, message),
    };
    diagnostic.at(filename, line)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::checks::recordings::{check_damage, failure, outline};

    #[test]
    fn findings_have_a_rule_and_a_place() {
        assert_eq!(outline("ruff/findings", parse), ["Major F401 /project/app.py:1"]);
        check_damage("ruff/findings", parse);
    }

    #[test]
    fn a_syntax_error_is_a_finding_and_a_bad_setting_is_a_failure() {
        let found = outline("ruff/syntax-error", parse);
        assert_eq!(found[0], "Blocker invalid-syntax /project/app.py:1 (File unchecked)");
        assert!(failure("ruff/bad-config", parse).contains("unknown field `bogus`"));
    }
}
