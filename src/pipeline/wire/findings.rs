//! The stored form of what the proof and the analysers found.

use std::collections::BTreeMap;

use super::mirror::{Wire, mirror};
use crate::workspace::TreeId;
use crate::{checks, proof};

mirror! {
    struct FirstLook = proof::RedPreview { red: Vec<Objection>, objections: Vec<Objection>, }

    struct Verdict = proof::Verdict { objections: Vec<Objection>, evidence: Evidence, }

    struct Objection = proof::Objection {
        fault: Fault,
        subject: String,
        detail: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        violation: Option<Violation>,
    }

    enum Fault = proof::Fault {
        NoChange, Failing, DoesNotLoad, Incomplete, NoTests, Silenced, Removed, Weakened, Flaky,
        NeverRed, AssertsNothing, CannotFail, GamesTests, Secret, Setup, Build, Check, TooLarge,
        BuildProduct,
    }

    struct Violation = proof::Violation { rule: String, file: String, }

    #[derive(Default)]
    #[serde(default)]
    struct Evidence = proof::Evidence {
        proof: Option<Proof>,
        waivers: Vec<String>,
        red_green: Vec<String>,
        passed: usize,
        passed_commands: Vec<String>,
        old_failures: Vec<String>,
        old_failure_causes: BTreeMap<String, String>,
        flaky: Vec<String>,
        skipped: Vec<String>,
        retired: Vec<Retirement>,
        renamed: Vec<String>,
        allowed: Vec<String>,
        generated: Vec<String>,
        not_checked: Vec<String>,
        must_fail: Probe,
        mutation: Probe,
        source_rules: Probe,
        caveats: Vec<String>,
        signs: Vec<String>,
    }

    enum Proof = proof::Proof { NotNeeded, RedGreen, Waived, }

    #[derive(Default)]
    #[serde(tag = "status", content = "reason")]
    enum Probe = proof::Probe { #[default] NotNeeded, Pass, Fail, NotChecked(reason: String), }

    struct Retirement = proof::Retirement {
        test: String,
        reason: String,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        whole_file: bool,
    }

    struct Mistake = proof::HeldOutFailure { objection: Objection, without: TreeId, }

    struct Survey = proof::MutationReport {
        caught: usize,
        survivors: Vec<String>,
        untried: usize,
        #[serde(default)]
        timed_out: usize,
    }

    struct Analysis = checks::Analysis { quality: Vec<CheckResult>, security: Vec<CheckResult>, }

    struct CheckResult = checks::CheckResult {
        name: String,
        status: Status,
        reason: Option<String>,
        findings: Vec<Finding>,
    }

    enum Status = checks::CheckStatus { Pass, Fail, NotChecked, }

    struct Finding = checks::Finding {
        check: String,
        rule: String,
        severity: Severity,
        file: Option<String>,
        line: Option<u64>,
        message: String,
        blocking: bool,
    }

    enum Severity = checks::Severity { Minor, Major, Blocker, }
}
