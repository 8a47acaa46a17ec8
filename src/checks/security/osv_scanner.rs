//! osv-scanner, which audits the lock files of most languages.

use serde::Deserialize;
use serde_json::Value;

use super::advisory::{Advisory, AuditedPackage};
use super::pip_audit;
use crate::checks::output::items;
use crate::checks::{Analyser, Diagnostic, Output, Severity, Subject};
use crate::error::Result;

const LOCK_FILES: &str = "Cargo.lock package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml \
                          bun.lock poetry.lock uv.lock pdm.lock Pipfile.lock go.mod pom.xml \
                          gradle.lockfile Gemfile.lock composer.lock packages.lock.json \
                          pubspec.lock mix.lock";

/// The exit code for a scan that found no packages.
const NO_PACKAGES: i32 = 128;
/// The lowest CVSS score that is rated "high".
const HIGH_SCORE: f64 = 7.0;

pub(super) const ANALYSER: Analyser = Analyser {
    name: "osv-scanner",
    command: &["osv-scanner"],
    args: &["scan", "source", "--format", "json"],
    subject: Subject::Dependencies,
    reads: &[LOCK_FILES, pip_audit::REQUIREMENTS],
    is_set_up: |folder| folder.has_any(LOCK_FILES) || (pip_audit::ANALYSER.is_set_up)(folder),
    runs_if_installed: false,
    suppression: None,
    run: |context| parse(&context.run(context.command().arg("."))?),
};

/// The JSON report of osv-scanner.
#[derive(Deserialize)]
struct OsvReport {
    results: Vec<OsvLockFile>,
}

/// The results for one lock file.
#[derive(Deserialize)]
struct OsvLockFile {
    source: OsvSource,
    packages: Vec<OsvDependency>,
}

/// The place of a lock file.
#[derive(Deserialize)]
struct OsvSource {
    path: String,
}

/// A dependency and its vulnerabilities.
#[derive(Deserialize)]
struct OsvDependency {
    package: AuditedPackage,
    /// The advisories, as records in the OSV format, in which nearly everything is optional.
    #[serde(default)]
    vulnerabilities: Vec<Value>,
    /// A group for each vulnerability, however many databases have a record of it.
    #[serde(default)]
    groups: Vec<OsvGroup>,
}

/// The records that describe the same vulnerability.
#[derive(Deserialize)]
struct OsvGroup {
    ids: Vec<String>,
    #[serde(default)]
    max_severity: String,
}

fn parse(output: &Output) -> Result<Vec<Diagnostic>> {
    if output.code == NO_PACKAGES {
        return Ok(vec![Diagnostic::unchecked("it found no lock file with packages in it")]);
    }
    // Without a database it prints an empty list of results, and only the exit code shows the
    // failure.
    let report: OsvReport = output.expect_code(&[0, 1])?.json()?;
    let mut diagnostics = Vec::new();
    for OsvLockFile { source, packages } in &report.results {
        for dependency in packages {
            let advisories = dependency.groups.iter().filter_map(|it| advisory(dependency, it));
            diagnostics.extend(advisories.map(|advisory| advisory.in_file(&source.path)));
        }
    }
    Ok(diagnostics)
}

fn advisory<'a>(dependency: &'a OsvDependency, group: &'a OsvGroup) -> Option<Advisory<'a>> {
    let AuditedPackage { name, version } = &dependency.package;
    let id = group.ids.iter().min()?;
    let record = dependency.vulnerabilities.iter().find(|record| record["id"] == **id);
    let record = record.unwrap_or(&Value::Null);
    let affected = || items(&record["affected"]).filter(|it| it["package"]["name"] == **name);
    let ranges = affected().flat_map(|it| items(&it["ranges"])).filter(|it| it["type"] != "GIT");
    let events = ranges.flat_map(|range| items(&range["events"]));
    let severity = if affected().any(|it| it["database_specific"]["informational"].is_string()) {
        Severity::Minor
    } else if group.max_severity.parse().is_ok_and(|score: f64| score >= HIGH_SCORE) {
        Severity::Blocker
    } else {
        Severity::Major
    };
    Some(Advisory {
        id,
        package: name,
        version,
        title: record["summary"].as_str().or(record["details"].as_str()).unwrap_or_default(),
        fixed_in: events.filter_map(|event| event["fixed"].as_str()).collect(),
        severity,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::checks::recordings::{check_damage, failure, outline, recording};

    #[test]
    fn a_finding_names_the_version_to_move_to() {
        let found = outline("osv-scanner/findings", parse);
        assert_eq!(found, ["Major TEST-2026-0001 /project/package-lock.json"]);
        assert_eq!(
            parse(&recording("osv-scanner/findings")).unwrap()[0].message,
            "minimist 1.2.0: Made-up advisory for a test. Fixed in 1.2.6."
        );
        check_damage("osv-scanner/findings", parse);
    }

    #[test]
    fn an_empty_report_without_a_database_or_a_lock_file_is_no_pass() {
        assert!(failure("osv-scanner/offline-no-db", parse).contains("could not load db"));
        let found = outline("osv-scanner/no-packages", parse);
        assert_eq!(found, ["Minor unchecked (Whole unchecked)"]);
    }
}
