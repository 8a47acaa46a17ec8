//! cargo-audit, for `Cargo.lock`.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::advisory::{Advisory, AuditedPackage};
use crate::checks::{Analyser, Diagnostic, Output, Severity, Subject};
use crate::error::Result;

const LOCK_FILE: &str = "Cargo.lock";

pub(super) const ANALYSER: Analyser = Analyser {
    name: "cargo-audit",
    command: &["cargo", "audit"],
    args: &["--json"],
    subject: Subject::Dependencies,
    reads: &[LOCK_FILE],
    is_set_up: |folder| folder.has(LOCK_FILE),
    runs_if_installed: false,
    suppression: None,
    run: |context| parse(&context.run(context.command())?),
};

/// The JSON report of cargo-audit.
#[derive(Deserialize)]
struct CargoAuditReport {
    database: RustSecDatabase,
    vulnerabilities: CargoAuditList,
    /// The lesser problems, by kind: unmaintained, unsound or yanked.
    #[serde(default)]
    warnings: BTreeMap<String, Vec<CargoAuditEntry>>,
}

/// The size of the advisory database that the audit used.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct RustSecDatabase {
    advisory_count: u64,
}

/// The report's list of vulnerabilities.
#[derive(Deserialize)]
struct CargoAuditList {
    list: Vec<CargoAuditEntry>,
}

/// One problem with one crate. A yanked crate has no advisory.
#[derive(Deserialize)]
struct CargoAuditEntry {
    package: AuditedPackage,
    advisory: Option<RustSecAdvisory>,
    versions: Option<PatchedVersions>,
}

/// An advisory of the RustSec database.
#[derive(Deserialize)]
struct RustSecAdvisory {
    id: String,
    title: String,
}

/// The versions of a crate that have the fix.
#[derive(Deserialize)]
struct PatchedVersions {
    patched: Vec<String>,
}

fn parse(output: &Output) -> Result<Vec<Diagnostic>> {
    let report: CargoAuditReport = output.expect_code(&[0, 1])?.json()?;
    if report.database.advisory_count == 0 {
        return Err(output.unreadable("its advisory database is empty"));
    }
    let vulnerabilities = report.vulnerabilities.list.iter();
    let vulnerabilities = vulnerabilities.map(|it| diagnostic(it, "vulnerable", Severity::Major));
    let warnings = report.warnings.iter().flat_map(|(kind, entries)| {
        entries.iter().map(move |entry| diagnostic(entry, kind, Severity::Minor))
    });
    Ok(vulnerabilities.chain(warnings).collect())
}

fn diagnostic(entry: &CargoAuditEntry, kind: &str, severity: Severity) -> Diagnostic {
    let advisory = Advisory {
        id: entry.advisory.as_ref().map_or(kind, |it| &it.id),
        package: &entry.package.name,
        version: &entry.package.version,
        title: entry.advisory.as_ref().map_or(kind, |it| &it.title),
        fixed_in: entry.versions.iter().flat_map(|it| &it.patched).map(String::as_str).collect(),
        severity,
    };
    advisory.in_file(LOCK_FILE)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::checks::recordings::{check_damage, failure, outline};

    #[test]
    fn the_report_tells_findings_from_failure_since_the_code_does_not() {
        assert_eq!(outline("cargo-audit/findings", parse), ["Major RUSTSEC-2026-9999 Cargo.lock"]);
        assert!(failure("cargo-audit/missing-db", parse).contains("error loading advisory"));
        check_damage("cargo-audit/findings", parse);
    }
}
