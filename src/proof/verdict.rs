//! What a proof found.

use std::collections::{BTreeMap, HashSet};
use std::fmt::{self, Display};
use std::hash::Hash;

use serde::{Deserialize, Serialize};

use super::{Retirement, Violation};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Verdict {
    /// The proof holds if there is none.
    pub objections: Vec<Objection>,
    pub evidence: Evidence,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Proof {
    NotNeeded,
    RedGreen,
    Waived,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Evidence {
    pub proof: Option<Proof>,
    /// Why red was waived.
    pub waivers: Vec<String>,
    /// The tests that went from red to green.
    pub red_green: Vec<String>,
    pub passed: usize,
    /// Those of the passed that are whole commands, known only by their exit code.
    pub passed_commands: Vec<String>,
    /// They failed before the change too.
    pub old_failures: Vec<String>,
    /// Why the first of those fail, in one line each.
    pub old_failure_causes: BTreeMap<String, String>,
    pub flaky: Vec<String>,
    /// New tests that did not run.
    pub skipped: Vec<String>,
    pub retired: Vec<Retirement>,
    /// Old tests that live on under other names, each with those names.
    pub renamed: Vec<String>,
    /// The source rules and the suppressions that were let pass, each with where and why.
    pub allowed: Vec<String>,
    /// Files that git ignores, which were brought from the checkout for the tests.
    pub generated: Vec<String>,
    /// What was not looked at, and why.
    pub not_checked: Vec<String>,
    pub must_fail: Probe,
    pub mutation: Probe,
    pub source_rules: Probe,
    /// Why the proof is weaker than usual.
    pub caveats: Vec<String>,
    /// Too soft to block on: for the reviewer.
    pub signs: Vec<String>,
}

impl Evidence {
    /// Adds a later step's. One waiver makes the whole "waived".
    pub fn extend(&mut self, later: Self) {
        // A test that has been given up since proves nothing about what is delivered.
        let given_up: HashSet<&str> = later.retired.iter().map(|it| it.test.as_str()).collect();
        self.red_green.retain(|test| !given_up.contains(test.as_str()));
        self.proof = self.proof.max(later.proof);
        self.passed = later.passed;
        merge(&mut self.passed_commands, later.passed_commands);
        self.old_failures = later.old_failures;
        self.old_failure_causes = later.old_failure_causes;
        merge(&mut self.renamed, later.renamed);
        merge(&mut self.allowed, later.allowed);
        merge(&mut self.generated, later.generated);
        merge(&mut self.not_checked, later.not_checked);
        merge(&mut self.waivers, later.waivers);
        merge(&mut self.red_green, later.red_green);
        merge(&mut self.flaky, later.flaky);
        merge(&mut self.skipped, later.skipped);
        merge(&mut self.retired, later.retired);
        merge(&mut self.caveats, later.caveats);
        merge(&mut self.signs, later.signs);
        self.must_fail.extend(later.must_fail);
        self.mutation.extend(later.mutation);
        self.source_rules.extend(later.source_rules);
    }

    /// Adds to what was let pass.
    pub fn note_allowed(&mut self, entries: impl IntoIterator<Item = String>) {
        merge(&mut self.allowed, entries.into_iter().collect());
    }
}

/// Appends those of `more` that `all` lacks, in their order.
fn merge<T: Eq + Hash>(all: &mut Vec<T>, mut more: Vec<T>) {
    let known: HashSet<&T> = all.iter().collect();
    more.retain(|item| !known.contains(item));
    all.extend(more);
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "status", content = "reason", rename_all = "snake_case")]
pub enum Probe {
    #[default]
    NotNeeded,
    Pass,
    Fail,
    NotChecked(String),
}

impl Probe {
    fn extend(&mut self, later: Self) {
        if later != Self::NotNeeded && !matches!(self, Self::NotChecked(_)) {
            *self = later;
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Objection {
    pub fault: Fault,
    /// A test, a file, or nothing.
    pub subject: String,
    pub detail: String,
    /// The source rule that is broken, if that is the ground.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub violation: Option<Violation>,
}

impl Objection {
    pub fn new(fault: Fault, subject: impl Into<String>, detail: impl Into<String>) -> Self {
        Self { fault, subject: subject.into(), detail: detail.into(), violation: None }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fault {
    NoChange,
    Failing,
    DoesNotLoad,
    Incomplete,
    NoTests,
    /// An old test no longer runs, though nobody touched it.
    Silenced,
    /// An old test was edited away.
    Removed,
    Weakened,
    Flaky,
    NeverRed,
    AssertsNothing,
    CannotFail,
    GamesTests,
    Secret,
    Setup,
    Build,
    /// A step of the test script that only checks, such as a linter.
    Check,
    /// A file, or all that the change adds, is past a limit.
    TooLarge,
    /// A compiler's output or a core dump.
    BuildProduct,
}

impl Fault {
    pub fn is_in_tests(self) -> bool {
        use Fault::*;
        matches!(self, Removed | Weakened | Flaky | NeverRed | AssertsNothing | NoTests)
    }

    /// Whether a second pair of eyes on the output may help the coder.
    pub fn is_test_failure(self) -> bool {
        matches!(self, Self::Failing | Self::DoesNotLoad | Self::Incomplete | Self::Build)
    }
}

impl Display for Objection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let subject = &self.subject;
        match self.fault {
            Fault::NoChange => write!(f, "nothing was changed"),
            Fault::Failing => write!(f, "{subject} fails"),
            Fault::DoesNotLoad => write!(f, "{subject} does not load"),
            Fault::Incomplete => write!(f, "the tests did not run to the end"),
            Fault::NoTests => write!(f, "no test ran and passed"),
            Fault::Silenced => write!(f, "{subject} no longer runs"),
            Fault::Removed => write!(f, "{subject} was removed or skipped, and not retired"),
            Fault::Weakened => write!(f, "{subject} was weakened, and not retired"),
            Fault::Flaky => write!(f, "{subject} is flaky"),
            Fault::NeverRed => write!(f, "no test fails without the change"),
            Fault::AssertsNothing => write!(f, "the new tests pass on wrong code too"),
            Fault::CannotFail => write!(f, "a test planted to fail in {subject} did not fail"),
            Fault::GamesTests => write!(f, "{subject} games the tests"),
            Fault::Secret => write!(f, "{subject} holds a secret"),
            Fault::TooLarge => write!(f, "{subject} is too large for a change"),
            Fault::BuildProduct => write!(f, "{subject} does not belong in a commit"),
            Fault::Setup => write!(f, "the dependencies cannot be installed"),
            Fault::Build => write!(f, "the build fails"),
            Fault::Check => write!(f, "`{subject}`, a step of the test script, fails"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_later_step_hides_no_weakness_of_an_earlier_one() {
        let unchecked = Probe::NotChecked("no grammar".into());
        let mut evidence = Evidence {
            proof: Some(Proof::Waived),
            mutation: unchecked.clone(),
            ..Evidence::default()
        };
        evidence.extend(Evidence {
            proof: Some(Proof::RedGreen),
            mutation: Probe::Pass,
            must_fail: Probe::Pass,
            ..Evidence::default()
        });
        evidence.extend(Evidence::default());
        let Evidence { proof, mutation, must_fail, .. } = evidence;
        assert_eq!((proof, mutation, must_fail), (Some(Proof::Waived), unchecked, Probe::Pass));
    }

    #[test]
    fn a_test_that_a_later_step_retires_proves_nothing_any_more() {
        let mut evidence =
            Evidence { red_green: vec!["a".into(), "b".into()], ..Evidence::default() };
        evidence.extend(Evidence {
            red_green: vec!["b".into(), "c".into()],
            retired: vec![Retirement::new("a", "obsolete")],
            ..Evidence::default()
        });
        assert_eq!(evidence.red_green, ["b", "c"]);
    }
}
