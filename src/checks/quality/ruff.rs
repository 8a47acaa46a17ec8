//! ruff, for Python.

use serde::Deserialize;

use crate::checks::{Analyser, Diagnostic, Gap, Output, Severity, Subject};
use crate::error::Result;
use crate::languages::files::Suppression;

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
    },
    runs_if_installed: false,
    suppression: Some(Suppression {
        clues: &["noqa", "ruff:"],
        pattern: concat!(
            r"#\s*((?:(?:ruff|flake8):\s*)?(?i:noqa)\b(?::\s*[A-Z]+\d+(?:[, ]+[A-Z]+\d+)*)?",
            r"|ruff:\s*(?:disable|ignore|file-ignore)\[[^\]]*\])",
        ),
    }),
    run: |context| parse(&context.run(context.command().arg("."))?),
};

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
