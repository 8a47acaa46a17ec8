//! Suggests the flag or the key that would let a rejected change pass, for each objection and
//! finding.

use std::collections::{BTreeSet, HashSet};

use serde::{Deserialize, Serialize};

use super::DeclaredExceptions;
use crate::checks::{Analysis, Finding};
use crate::config::{Config, KnownFailures, Severity};
use crate::pipeline::{State, VerifyReport};
use crate::proof::{Fault, Objection, Unproved, UnprovedReason, Violation};
use crate::text;

const MOST_IN_A_HINT: usize = 20;

/// A suggestion for the user of one way to let a change pass. It has a flag, a key, or both.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Remedy {
    /// A flag with its value, quoted for a shell. It applies to this change alone.
    pub flag: Option<String>,
    /// A key in `karajan.toml`. It applies to every change.
    pub key: Option<String>,
    /// The case in which it is the right thing to do.
    pub when: String,
}

impl Remedy {
    fn flag(flag: impl Into<String>, when: &str) -> Self {
        Self { flag: Some(flag.into()), key: None, when: when.into() }
    }

    fn key(key: &str, when: &str) -> Self {
        Self { flag: None, key: Some(key.into()), when: when.into() }
    }

    /// The remedy that allows a broken source rule or a suppression.
    fn allowing(violation: &Violation) -> Self {
        let (key, when) = if violation.is_suppression() {
            ("quality.suppressions", "if the suppression is needed")
        } else {
            ("tests.allow_rules", "if the code needs to do that")
        };
        Self { key: Some(key.into()), ..Self::flag(format!("--allow {}", violation.rule), when) }
    }
}

impl VerifyReport {
    /// Adds the remedies for every objection and blocking finding.
    pub fn with_remedies(mut self, declared: &DeclaredExceptions, config: &Config) -> Self {
        let mut all = remedies(&self.objections, Some(&self.analysis), config);
        if self.objections.iter().any(|it| it.fault == Fault::Unproved) {
            all.extend(for_unproved(&self.lines.blocking(&declared.retired)));
        }
        if self.objections.iter().any(|it| it.fault == Fault::NoChange) {
            all.push(Remedy::flag("--base HEAD~1", "to judge the last commit"));
        }
        if declared.has_ignored_trailers && !self.accepted {
            all.push(Remedy::key("verify.trailers", "if the commits' trailers are to count"));
        }
        self.remedies = all;
        self
    }
}

impl State {
    /// The hint for a rejected run: one line for each remedy for what the gates last objected to.
    pub fn remedies_hint(&self, config: &Config) -> Option<String> {
        let progress = &self.progress;
        let analysis = progress.assessment.analysis.as_ref().filter(|_| self.is_proved());
        let run = &self.start.run;
        let in_words = |Remedy { flag, key, when }| {
            let flag = flag.map(|flag| format!("`karajan resume {run} {flag}`"));
            let resume = format!("`karajan resume {run} --new-settings`");
            let key = key.map(|key| format!("set {key} in karajan.toml and {resume}"));
            format!("{when}: {}", flag.into_iter().chain(key).collect::<Vec<_>>().join(", or "))
        };
        let mut all = remedies(&progress.work.objections, analysis, config);
        if self.is_proved() {
            all.extend(for_unproved(&self.blocking_lines()));
        }
        let lines = text::bounded(all.into_iter().map(in_words), MOST_IN_A_HINT);
        (!lines.is_empty()).then(|| lines.join("\n"))
    }
}

/// The remedies for the objections and then for the blocking findings, without repeats.
fn remedies(objections: &[Objection], analysis: Option<&Analysis>, config: &Config) -> Vec<Remedy> {
    let mut all: Vec<_> = objections.iter().flat_map(|it| for_objection(it, config)).collect();
    let gates =
        analysis.map(|it| [(&it.quality, "quality.block"), (&it.security, "security.block")]);
    for (checks, key) in gates.into_iter().flatten() {
        let blocking = checks.iter().flat_map(|it| &it.findings).filter(|it| it.blocking);
        all.extend(blocking.filter_map(|finding| for_finding(finding, key)));
    }
    let mut seen = HashSet::new();
    all.retain(|it| seen.insert(it.clone()));
    all
}

fn for_objection(objection: &Objection, config: &Config) -> Vec<Remedy> {
    let copy = || Remedy::key("workspace.copy", "if the tests need files that git ignores");
    let old_failures = (config.tests.known_failures == KnownFailures::Block)
        .then(|| Remedy::key("tests.known_failures", "if it failed before the change too"));
    match objection.fault {
        Fault::Removed | Fault::Weakened | Fault::Silenced => {
            let test = shell_words::quote(&objection.subject);
            vec![Remedy::flag(format!("--retire {test}"), "if that is intended")]
        }
        Fault::NeverRed => vec![
            if config.tests.waivers {
                Remedy::flag("--refactor", "if no behaviour changes")
            } else {
                Remedy::key("tests.waivers", "if refactors are to pass with no red test")
            },
            Remedy::key("tests.paths", "if a test file was taken for source"),
            Remedy::key("tests.source_paths", "if source was taken for a test file"),
        ],
        Fault::GamesTests => objection.violation.iter().map(Remedy::allowing).collect(),
        Fault::Secret => vec![allow_secrets()],
        Fault::Conflict => Vec::new(),
        Fault::Failing => old_failures.into_iter().collect(),
        Fault::DoesNotLoad => old_failures.into_iter().chain([copy()]).collect(),
        Fault::Incomplete => {
            vec![Remedy::key("limits.timeouts.tester", "if the tests ran out of time"), copy()]
        }
        Fault::NoTests | Fault::CannotFail => {
            vec![Remedy::key("tests.command", "if the command does not run these tests")]
        }
        Fault::Setup => vec![Remedy::key("workspace.setup", "if they are installed another way")],
        Fault::Build => {
            vec![Remedy::key("workspace.build", "if it is built another way"), copy()]
        }
        Fault::ScriptCheck => vec![Remedy::key("tests.command", "if only the tests are to run")],
        Fault::AssertsNothing if config.tests.waivers => {
            vec![Remedy::flag("--refactor", "if the new code has no behaviour to test")]
        }
        Fault::NoChange | Fault::Flaky | Fault::AssertsNothing => Vec::new(),
        Fault::TooLarge | Fault::BuildProduct | Fault::Unproved => Vec::new(),
    }
}

/// The remedies for the entries of the line proof that block a change.
fn for_unproved(entries: &[&Unproved]) -> Vec<Remedy> {
    let tests: BTreeSet<_> = entries.iter().filter_map(|it| it.test_to_retire()).collect();
    let retire = |test| format!("--retire {}", shell_words::quote(test));
    let when = "if the test is meant to expect something else now";
    let mut all = Vec::from_iter(tests.into_iter().map(|test| Remedy::flag(retire(test), when)));
    if entries.iter().any(|it| it.reason == UnprovedReason::NotChecked) {
        all.push(Remedy::key("limits.proof_time", "if the line proof ran out of time"));
    }
    if !entries.is_empty() {
        all.push(Remedy::key("tests.unproved", "if what is unproved is only to be reported"));
    }
    all
}

/// The remedy for a blocking finding, if it has one. `threshold` is the key that says from which
/// severity the findings of its gate block.
fn for_finding(finding: &Finding, threshold: &str) -> Option<Remedy> {
    match Violation::of_finding(finding) {
        Some(violation) => Some(Remedy::allowing(&violation)),
        None if finding.is_secret() => Some(allow_secrets()),
        None if finding.severity == Severity::Blocker => None,
        None => Some(Remedy::key(threshold, "if findings of this severity are not to block")),
    }
}

fn allow_secrets() -> Remedy {
    Remedy::key("security.allow_secrets", "if that file holds no real secret")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The flag, or else the key, of each remedy for objections with these faults.
    fn for_faults(faults: &[Fault], config: &str) -> Vec<String> {
        let objections: Vec<_> =
            faults.iter().map(|&it| Objection::new(it, "a test", "")).collect();
        let all = remedies(&objections, None, &toml::from_str(config).unwrap());
        all.into_iter().filter_map(|it| it.flag.or(it.key)).collect()
    }

    #[test]
    fn each_is_named_once_and_quoted_for_a_shell() {
        assert_eq!(for_faults(&[Fault::Removed, Fault::Weakened], ""), ["--retire 'a test'"]);
    }

    #[test]
    fn only_what_the_settings_let_work_is_offered() {
        assert_eq!(for_faults(&[Fault::NeverRed], "")[0], "--refactor");
        assert_eq!(for_faults(&[Fault::NeverRed], "tests.waivers = false")[0], "tests.waivers");
        assert!(for_faults(&[Fault::Failing, Fault::Flaky], "").is_empty());
        let blocking = "tests.known_failures = 'block'";
        assert_eq!(for_faults(&[Fault::Failing], blocking), ["tests.known_failures"]);
    }
}
