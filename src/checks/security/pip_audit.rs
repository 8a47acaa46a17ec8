//! pip-audit, for requirements files with pinned versions.

use serde::Deserialize;

use super::advisory::Advisory;
use crate::checks::{Analyser, CheckContext, Diagnostic, Folder, Output, Severity, Subject};
use crate::error::Result;
use crate::text::globs::is_listed;

pub(super) const REQUIREMENTS: &str = "*requirements*.txt";

pub(super) const ANALYSER: Analyser = Analyser {
    name: "pip-audit",
    command: &["pip-audit"],
    // With pip, it would install the requirements, and so run their code, to learn their versions.
    args: &["--no-deps", "--disable-pip", "--format=json", "--progress-spinner=off"],
    subject: Subject::Dependencies,
    reads: &[REQUIREMENTS],
    is_set_up: |folder| !requirements_in(folder).is_empty(),
    runs_if_installed: false,
    suppression: None,
    run,
};

fn requirements_in(folder: &Folder) -> Vec<String> {
    folder.list("").into_iter().filter(|name| is_listed(REQUIREMENTS, name)).collect()
}

fn run(context: &CheckContext) -> Result<Vec<Diagnostic>> {
    let files = requirements_in(&context.folder);
    if files.is_empty() {
        return Ok(vec![Diagnostic::unchecked("there is no requirements file")]);
    }
    let mut diagnostics = Vec::new();
    // The files are audited one at a time, since the report does not say which file a package is
    // from.
    for file in files {
        let output = context.run(context.command().arg(format!("--requirement={file}")))?;
        diagnostics.extend(parse(&output, &file)?);
    }
    Ok(diagnostics)
}

/// The JSON report of pip-audit.
#[derive(Deserialize)]
struct PipAuditReport {
    dependencies: Vec<PipAuditPackage>,
}

/// A requirement and its vulnerabilities, or the reason why it was skipped.
#[derive(Deserialize)]
struct PipAuditPackage {
    name: String,
    #[serde(default)]
    version: String,
    #[serde(default)]
    vulns: Vec<PipAuditAdvisory>,
    skip_reason: Option<String>,
}

/// One vulnerability of a requirement.
#[derive(Deserialize)]
struct PipAuditAdvisory {
    id: String,
    fix_versions: Vec<String>,
    #[serde(default)]
    description: String,
}

fn parse(output: &Output, file: &str) -> Result<Vec<Diagnostic>> {
    let report: PipAuditReport = output.expect_code(&[0, 1])?.json()?;
    let mut diagnostics = Vec::new();
    for PipAuditPackage { name, version, vulns, skip_reason } in &report.dependencies {
        if let Some(reason) = skip_reason {
            let diagnostic = Diagnostic::new("not-audited", Severity::Minor, reason);
            diagnostics.push(diagnostic.at(file, None).for_package(name));
        }
        for record in vulns {
            let advisory = Advisory {
                id: &record.id,
                package: name,
                version,
                title: &record.description,
                fixed_in: record.fix_versions.iter().map(String::as_str).collect(),
                severity: Severity::Major,
            };
            diagnostics.push(advisory.in_file(file));
        }
    }
    Ok(diagnostics)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::checks::recordings::{check_damage, failure, outline};

    fn read(output: &Output) -> Result<Vec<Diagnostic>> {
        parse(output, "requirements.txt")
    }

    #[test]
    fn the_report_tells_findings_from_failure_since_the_code_does_not() {
        assert_eq!(outline("pip-audit/findings", read), ["Major TEST-2026-0001 requirements.txt"]);
        assert!(failure("pip-audit/unpinned", read).contains("not pinned"));
        check_damage("pip-audit/findings", read);
    }
}
