//! The result of a proof: the objections to a change, and the evidence for it.

use std::collections::{BTreeMap, HashSet};
use std::fmt::{self, Display};
use std::hash::Hash;

use serde::{Deserialize, Serialize};

use super::{Retirement, Violation};

/// The result of applying the proof's rules to one claim.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct ProofResult {
    /// The reasons why the proof does not hold. It holds if there is none.
    pub objections: Vec<Objection>,
    pub evidence: Evidence,
}

/// Whether a change had a red test. A run reports the maximum over its steps, so one waived step
/// makes the run `Waived`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RedStatus {
    /// No test had to be red, because no source changed.
    NotNeeded,
    /// At least one test went from red to green.
    RedGreen,
    /// The change was let through without a red test.
    Waived,
}

/// What the proof saw, including everything that makes it weaker.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Evidence {
    /// Whether the change had a red test, or `None` if the proof does not hold.
    #[serde(rename = "proof")]
    pub red_status: Option<RedStatus>,
    /// The reasons why red was waived.
    pub waivers: Vec<String>,
    /// The tests that went from red to green.
    pub red_green: Vec<String>,
    /// The number of tests that passed on the delivered tree.
    pub passed: usize,
    /// The passed tests that are really whole commands, known only by their exit code.
    pub passed_commands: Vec<String>,
    /// The tests that fail with the change, and failed before it too.
    pub old_failures: Vec<String>,
    /// The causes of the first few old failures, in one line each.
    pub old_failure_causes: BTreeMap<String, String>,
    /// The tests that both passed and failed on one tree, and so count for nothing.
    pub flaky: Vec<String>,
    /// New tests that did not run.
    pub skipped: Vec<String>,
    pub retired: Vec<Retirement>,
    /// Old tests that live on under other names, each with those names.
    pub renamed: Vec<String>,
    /// The allowed breaches of source rules and the allowed suppressions, each with where and why.
    pub allowed: Vec<String>,
    /// Files that git ignores, which were brought from the checkout for the tests.
    pub generated: Vec<String>,
    /// The things that were not looked at, each with the reason.
    pub not_checked: Vec<String>,
    pub must_fail: Probe,
    pub mutation: Probe,
    pub source_rules: Probe,
    /// The reasons why the proof is weaker than usual.
    pub caveats: Vec<String>,
    /// Hints that the change games the tests, which are too uncertain to object to. The reviewer is
    /// shown them.
    #[serde(rename = "signs")]
    pub suspicions: Vec<String>,
    /// Whether a step's proof left out the suites that its change cannot reach, so that the whole
    /// change has yet to be proved.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub lacks_suites: bool,
}

impl Evidence {
    /// Adds the evidence of a later step. If any step's red was waived, the whole counts as waived.
    pub fn extend(&mut self, later: Self) {
        // A test that the later step retired proves nothing about what is delivered.
        let given_up: HashSet<&str> = later.retired.iter().map(|it| it.test.as_str()).collect();
        self.red_green.retain(|test| !given_up.contains(test.as_str()));
        self.red_status = self.red_status.max(later.red_status);
        self.passed = later.passed;
        self.lacks_suites |= later.lacks_suites;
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
        merge(&mut self.suspicions, later.suspicions);
        self.must_fail.extend(later.must_fail);
        self.mutation.extend(later.mutation);
        self.source_rules.extend(later.source_rules);
    }

    /// Adds entries to [`Self::allowed`], without repeating any.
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

/// The outcome of a probe, or of the source rules.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "status", content = "reason", rename_all = "snake_case")]
pub enum Probe {
    #[default]
    NotNeeded,
    Pass,
    Fail,
    /// The probe was needed and could not be run, for this reason.
    NotChecked(String),
}

impl Probe {
    fn extend(&mut self, later: Self) {
        if later != Self::NotNeeded && !matches!(self, Self::NotChecked(_)) {
            *self = later;
        }
    }
}

/// One reason why the proof does not hold.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Objection {
    pub fault: Fault,
    /// The test, file or command that the objection is about. It may be empty.
    pub subject: String,
    /// An explanation, or the output that shows the problem.
    pub detail: String,
    /// The source rule that is broken, if that is the reason for the objection.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub violation: Option<Violation>,
}

impl Objection {
    pub fn new(fault: Fault, subject: impl Into<String>, detail: impl Into<String>) -> Self {
        Self { fault, subject: subject.into(), detail: detail.into(), violation: None }
    }
}

/// The kind of an objection. The `Display` of [`Objection`] has the words for each.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fault {
    NoChange,
    Failing,
    DoesNotLoad,
    /// A suite did not run to its end.
    Incomplete,
    NoTests,
    /// An old test no longer runs, though nobody touched it.
    Silenced,
    /// An old test was removed or skipped by an edit of its file.
    Removed,
    Weakened,
    Flaky,
    NeverRed,
    /// The new tests caught no mutant.
    AssertsNothing,
    /// A planted test did not fail.
    CannotFail,
    /// The source breaks a source rule, or links to something outside the tree.
    GamesTests,
    Secret,
    /// The dependencies cannot be installed.
    Setup,
    Build,
    /// A command of the test script that only checks, such as a linter, fails.
    #[serde(rename = "check")]
    ScriptCheck,
    /// A file, or the total of what the change adds, is past a limit.
    TooLarge,
    /// The change adds a compiler's output or a core dump.
    BuildProduct,
    /// The line proof names something, and `tests.unproved` is `"block"`.
    Unproved,
    /// A conflict of the merge that `sync` made is not resolved.
    Conflict,
}

impl Fault {
    /// Whether the fault lies in the tests, and not in the source.
    pub fn is_in_tests(self) -> bool {
        use Fault::*;
        matches!(self, Removed | Weakened | Flaky | NeverRed | AssertsNothing | NoTests)
    }

    /// Whether the fault comes with a failed run's output, which an agent could help to diagnose.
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
            Fault::Unproved => write!(f, "not all is proved, and tests.unproved is \"block\""),
            Fault::Conflict => write!(f, "{subject} is still in conflict"),
            Fault::Setup => write!(f, "the dependencies cannot be installed"),
            Fault::Build => write!(f, "the build fails"),
            Fault::ScriptCheck => write!(f, "`{subject}`, a step of the test script, fails"),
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
            red_status: Some(RedStatus::Waived),
            mutation: unchecked.clone(),
            ..Evidence::default()
        };
        evidence.extend(Evidence {
            red_status: Some(RedStatus::RedGreen),
            mutation: Probe::Pass,
            must_fail: Probe::Pass,
            ..Evidence::default()
        });
        evidence.extend(Evidence::default());
        let Evidence { red_status, mutation, must_fail, .. } = evidence;
        assert_eq!(
            (red_status, mutation, must_fail),
            (Some(RedStatus::Waived), unchecked, Probe::Pass)
        );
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
