//! `npm audit`, for npm's lock file.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::advisory::Advisory;
use crate::checks::{Analyser, CheckContext, Diagnostic, Output, Severity, Subject};
use crate::error::{Error, Result};

const SHRINKWRAP: &str = "npm-shrinkwrap.json";
const PACKAGE_LOCK: &str = "package-lock.json";

pub(super) const ANALYSER: Analyser = Analyser {
    name: "npm-audit",
    command: &["npm"],
    args: &["audit", "--json"],
    subject: Subject::Dependencies,
    reads: &[SHRINKWRAP, PACKAGE_LOCK],
    is_set_up: |folder| folder.has(SHRINKWRAP) || folder.has(PACKAGE_LOCK),
    runs_if_installed: false,
    suppression: None,
    run,
};

fn run(context: &CheckContext) -> Result<Vec<Diagnostic>> {
    // Offline, npm calls every lock file clean.
    let npm = context.check.argv.split(|word| word == "audit").next().unwrap_or_default();
    let setting = context.run(context.command_of(npm).args(["config", "get", "offline"]))?;
    if setting.stdout.trim() == "true" || context.has_option(&["--offline"]) {
        return Err(Error::failed("npm is set to work offline, where it audits nothing"));
    }
    let lock_file = if context.folder.has(SHRINKWRAP) { SHRINKWRAP } else { PACKAGE_LOCK };
    parse(&context.run(context.command())?, lock_file)
}

/// The JSON report of `npm audit`.
#[derive(Deserialize)]
struct NpmAuditReport {
    vulnerabilities: BTreeMap<String, NpmAuditPackage>,
}

/// The report's entry for one vulnerable package.
#[derive(Deserialize)]
struct NpmAuditPackage {
    /// The causes: advisories, and the names of vulnerable dependencies, which have entries of
    /// their own.
    via: Vec<Value>,
}

fn parse(output: &Output, lock_file: &str) -> Result<Vec<Diagnostic>> {
    let report: NpmAuditReport =
        output.expect_code(&[0, 1])?.json().map_err(|_| output.failure())?;
    let diagnostics = report.vulnerabilities.iter().flat_map(|(name, package)| {
        let records = package.via.iter().filter(|cause| cause.is_object());
        records.map(|record| advisory(name, record).in_file(lock_file))
    });
    Ok(diagnostics.collect())
}

fn advisory<'a>(package: &'a str, record: &'a Value) -> Advisory<'a> {
    let field = |name: &str| record[name].as_str().unwrap_or_default();
    Advisory {
        id: field("url").rsplit('/').find(|part| !part.is_empty()).unwrap_or("advisory"),
        package,
        version: field("range"),
        title: field("title"),
        fixed_in: Vec::new(),
        severity: match field("severity") {
            "critical" | "high" => Severity::Blocker,
            "info" => Severity::Minor,
            _ => Severity::Major,
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::checks::recordings::{check_damage, failure, outline};

    fn read(output: &Output) -> Result<Vec<Diagnostic>> {
        parse(output, PACKAGE_LOCK)
    }

    #[test]
    fn an_advisory_is_a_finding_and_an_unreachable_registry_is_a_failure() {
        let found = outline("npm-audit/findings", read);
        assert_eq!(found, ["Blocker TEST-2026-0001 package-lock.json"]);
        assert!(failure("npm-audit/offline", read).contains("audit endpoint returned an error"));
        check_damage("npm-audit/findings", read);
    }
}
