//! The stored form of what the proof and the analysers found.

use std::collections::BTreeMap;

use super::mirror::{Wire, mirror};
use crate::workspace::TreeId;
use crate::{checks, proof};

mirror! {
    /// The failing tests and the objections of the `red` event.
    struct StoredRedPreview = proof::RedPreview {
        #[serde(rename = "red")]
        failing_tests: Vec<StoredObjection>,
        objections: Vec<StoredObjection>,
    }

    /// The objections and the evidence of the `green` event.
    struct StoredProofResult = proof::ProofResult {
        objections: Vec<StoredObjection>,
        evidence: StoredEvidence,
    }

    /// One reason why the proof does not hold.
    struct StoredObjection = proof::Objection {
        fault: StoredFault,
        subject: String,
        detail: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        violation: Option<StoredViolation>,
    }

    /// The category of an objection.
    enum StoredFault = proof::Fault {
        NoChange, Failing, DoesNotLoad, Incomplete, NoTests, Silenced, Removed, Weakened, Flaky,
        NeverRed, AssertsNothing, CannotFail, GamesTests, Secret, Setup, Build,
        #[serde(rename = "check")] ScriptCheck, TooLarge, BuildProduct, Unproved, Conflict,
    }

    /// A source rule that a file breaks.
    struct StoredViolation = proof::Violation { rule: String, file: String, }

    /// What the proof saw. Any field may be missing from an earlier release's line.
    #[derive(Default)]
    #[serde(default)]
    struct StoredEvidence = proof::Evidence {
        #[serde(rename = "proof")]
        red_status: Option<StoredRedStatus>,
        waivers: Vec<String>,
        red_green: Vec<String>,
        passed: usize,
        passed_commands: Vec<String>,
        old_failures: Vec<String>,
        old_failure_causes: BTreeMap<String, String>,
        flaky: Vec<String>,
        skipped: Vec<String>,
        retired: Vec<StoredRetirement>,
        renamed: Vec<String>,
        allowed: Vec<String>,
        generated: Vec<String>,
        not_checked: Vec<String>,
        must_fail: StoredProbe,
        mutation: StoredProbe,
        source_rules: StoredProbe,
        caveats: Vec<String>,
        #[serde(rename = "signs")]
        suspicions: Vec<String>,
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        lacks_suites: bool,
    }

    /// The way in which a change was proved.
    enum StoredRedStatus = proof::RedStatus { NotNeeded, RedGreen, Waived, }

    /// The result of one probe.
    #[derive(Default)]
    #[serde(tag = "status", content = "reason")]
    enum StoredProbe = proof::Probe {
        #[default] NotNeeded,
        Pass,
        Fail,
        NotChecked(reason: String),
    }

    /// An old test that was removed or weakened on purpose.
    struct StoredRetirement = proof::Retirement {
        test: String,
        reason: String,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        whole_file: bool,
    }

    /// A held-out test that fails, in the `examined` event.
    struct StoredHeldOutFailure = proof::HeldOutFailure {
        objection: StoredObjection,
        without: TreeId,
    }

    /// The fields of the `mutated` event.
    struct StoredMutationReport = proof::MutationReport {
        caught: usize,
        survivors: Vec<String>,
        untried: usize,
        #[serde(default)]
        timed_out: usize,
    }

    /// The analysers' results, in the `analysed` event.
    struct StoredAnalysis = checks::Analysis {
        quality: Vec<StoredCheckResult>,
        security: Vec<StoredCheckResult>,
    }

    /// The result of one analyser.
    struct StoredCheckResult = checks::CheckResult {
        name: String,
        status: StoredCheckStatus,
        reason: Option<String>,
        findings: Vec<StoredFinding>,
    }

    /// Whether an analyser passed, failed or could not check.
    enum StoredCheckStatus = checks::CheckStatus { Pass, Fail, NotChecked, }

    /// One problem that an analyser reported.
    struct StoredFinding = checks::Finding {
        check: String,
        rule: String,
        severity: StoredSeverity,
        file: Option<String>,
        line: Option<u64>,
        message: String,
        blocking: bool,
    }

    /// How serious a finding is.
    enum StoredSeverity = checks::Severity { Minor, Major, Blocker, }
}
