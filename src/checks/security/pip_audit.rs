//! pip-audit, for requirements files with pinned versions.

use serde::Deserialize;

use super::advisory::Advisory;
use crate::checks::Severity;
use crate::checks::context::CheckContext;
use crate::checks::diagnostic::Diagnostic;
use crate::checks::folder::Folder;
use crate::checks::output::Output;
use crate::checks::tool::{Subject, Tool};
use crate::error::Result;
use crate::text::names::is_listed;

pub(super) const REQUIREMENTS: &str = "*requirements*.txt";

pub(super) const TOOL: Tool = Tool {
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
    // One at a time, since its report does not say which file a package is from.
    for file in files {
        let output = context.run(context.command().arg(format!("--requirement={file}")))?;
        diagnostics.extend(parse(&output, &file)?);
    }
    Ok(diagnostics)
}

#[derive(Deserialize)]
struct Report {
    dependencies: Vec<Dependency>,
}

#[derive(Deserialize)]
struct Dependency {
    name: String,
    #[serde(default)]
    version: String,
    #[serde(default)]
    vulns: Vec<Record>,
    skip_reason: Option<String>,
}

#[derive(Deserialize)]
struct Record {
    id: String,
    fix_versions: Vec<String>,
    #[serde(default)]
    description: String,
}

fn parse(output: &Output, file: &str) -> Result<Vec<Diagnostic>> {
    let report: Report = output.expect_code(&[0, 1])?.json()?;
    let mut diagnostics = Vec::new();
    for Dependency { name, version, vulns, skip_reason } in &report.dependencies {
        if let Some(reason) = skip_reason {
            let diagnostic = Diagnostic::new("not-audited", Severity::Minor, reason);
            diagnostics.push(diagnostic.at(file, None).about(name));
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
