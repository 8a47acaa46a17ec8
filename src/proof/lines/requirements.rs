//! Checks that each thing that the task asks for has a test that went from red to green. This is
//! what finds a forgotten part of a task, which leaves no trace in the diff.

use std::collections::{BTreeSet, HashSet};

use serde::Serialize;
use tracing::debug;

use super::{Unproved, UnprovedReason};
use crate::proof::test_names::{NameableTest, WrittenTestName};
use crate::proof::{Evidence, Mark, Statement};
use crate::runner::TestCase;
use crate::text::{self, count};

/// The most tests, or refused names, that are shown for one requirement.
const MOST_SHOWN: usize = 5;
/// The most bytes that are shown of a test's name.
const LONGEST_NAME: usize = 200;

/// One thing that the task asks for, with the tests that their writer says cover it.
#[derive(Debug, Clone)]
pub struct TaskRequirement<'a> {
    pub words: &'a str,
    /// The tests' names, in any form that a [`WrittenTestName`] may have.
    pub tests: Vec<&'a str>,
}

/// A requirement with what became of its tests. It is an entry of `requirements` in the JSON.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct CheckedRequirement {
    pub text: String,
    /// The ids of the named tests that went from red to green. If that could not be checked, they
    /// are the names as they were written.
    pub tests: Vec<String>,
    /// Whether there is such a test, or `None` if that could not be checked.
    pub met: Option<bool>,
    /// For a requirement that is not met, a clause on why each named test does not count.
    #[serde(skip)]
    pub refusals: Vec<String>,
}

/// The tests that pass on the delivered tree, against which the requirements are checked.
pub struct RequirementCheck<'c> {
    red: Vec<NameableTest<'c>>,
    never_red: Vec<NameableTest<'c>>,
    /// Whether any test had to be red. If none had, as when red is waived, nothing is checked.
    has_red: bool,
    /// Whether a command went from red to green that gives only an exit code, so that nothing is
    /// known about the tests in it.
    has_red_command: bool,
}

impl<'c> RequirementCheck<'c> {
    /// `mended` has the ids of the tests that failed on an earlier attempt until the code was
    /// changed. They went from red to green too, even if they pass on the base.
    pub fn new(
        evidence: &Evidence,
        mended: &BTreeSet<String>,
        passed: impl Iterator<Item = &'c TestCase>,
    ) -> Self {
        let ids: HashSet<&String> = evidence.red_green.iter().chain(mended).collect();
        let (red, never_red) =
            passed.map(NameableTest::new).partition(|it| ids.contains(&it.case.id));
        let has_red_command = evidence.passed_commands.iter().any(|it| ids.contains(it));
        Self { red, never_red, has_red: !evidence.red_green.is_empty(), has_red_command }
    }

    /// Whether any requirement can be checked.
    pub fn is_possible(&self) -> bool {
        self.has_red
    }

    pub fn check(&self, TaskRequirement { words, tests }: &TaskRequirement) -> CheckedRequirement {
        let names: Vec<_> = tests.iter().map(|test| WrittenTestName::new(test)).collect();
        let red = self.red.iter().filter(|test| names.iter().any(|name| name.names(test)));
        let red: BTreeSet<_> = red.map(|test| test.case.id.clone()).collect();
        let is_known = |name: &WrittenTestName| self.never_red.iter().any(|test| name.names(test));
        let (met, tests, refusals) = if !red.is_empty() {
            (Some(true), Vec::from_iter(red), Vec::new())
        } else if !self.has_red || (self.has_red_command && !names.iter().all(is_known)) {
            (None, tests.iter().map(ToString::to_string).collect(), Vec::new())
        } else {
            let refusals =
                tests.iter().zip(&names).map(|(test, name)| refusal(test, is_known(name)));
            (Some(false), Vec::new(), refusals.collect())
        };
        debug!("met is {met:?}, with {tests:?} and {refusals:?}, for the requirement: {words}");
        CheckedRequirement { text: words.to_string(), tests, met, refusals }
    }
}

fn refusal(test: &str, is_known: bool) -> String {
    let why = if is_known { "was never seen to fail" } else { "names no test that ran and passed" };
    format!("`{}` {why}", text::headline(test, LONGEST_NAME))
}

impl CheckedRequirement {
    /// The entry of `unproved`, if the requirement is not met.
    pub fn unproved(&self) -> Option<Unproved> {
        let entry = || Unproved::without_place(UnprovedReason::Requirement, &self.text);
        (self.met == Some(false)).then(entry)
    }

    /// The first of the refusals, each on a line.
    pub fn why_not_met(&self) -> String {
        text::bounded(self.refusals.iter().cloned(), MOST_SHOWN).join("\n")
    }

    /// The requirement, with its tests as the items. It is never marked as good, since only the
    /// test writer says that these tests have to do with it.
    pub fn statement(&self) -> Statement {
        let (mark, note) = match self.met {
            Some(true) => (Mark::Note, ""),
            Some(false) => (Mark::Weak, " (no test went from red to green)"),
            None => (Mark::Weak, " (not checked)"),
        };
        let tests = self.tests.iter().map(|test| text::headline(test, LONGEST_NAME));
        let items = text::bounded(tests.chain(self.refusals.iter().cloned()), MOST_SHOWN);
        Statement::new(mark, format!("{}{note}", self.text)).about(items)
    }

    /// The count of the requirements that are met, or `None` if there are no requirements.
    pub fn summary(all: &[Self]) -> Option<Statement> {
        let with = |met| all.iter().filter(move |it| it.met == met);
        let (met, not_checked) = (with(Some(true)).count(), with(None).count());
        let tests: HashSet<_> = with(Some(true)).flat_map(|it| &it.tests).collect();
        let mut text = format!("{met} of {} covered", count(all.len(), "requirement"));
        if met > 0 {
            text += &format!(" by {}, according to the test writer", count(tests.len(), "test"));
        }
        if not_checked > 0 {
            text += &format!("; {not_checked} not checked");
        }
        let mark = if met == all.len() { Mark::Note } else { Mark::Weak };
        (!all.is_empty()).then(|| Statement::new(mark, text))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runner::TestStatus;

    /// Checks one requirement that names these tests. `a::old` and `a::new` pass.
    fn check(tests: &[&str], red: &[&str], commands: &[&str]) -> (Vec<Unproved>, usize) {
        let case = |name| TestCase {
            id: format!("a::{name}"),
            ..TestCase::new(name, None, TestStatus::Passed, "")
        };
        let strings = |items: &[&str]| items.iter().map(|it| it.to_string()).collect();
        let evidence = Evidence {
            red_green: strings(red),
            passed_commands: strings(commands),
            ..Evidence::default()
        };
        let requirement = TaskRequirement { words: "It refunds.", tests: tests.to_vec() };
        let passed = [case("old"), case("new")];
        let check = RequirementCheck::new(&evidence, &BTreeSet::new(), passed.iter());
        let checked = check.check(&requirement);
        (Vec::from_iter(checked.unproved()), checked.met.is_none().into())
    }

    fn named() -> (Vec<Unproved>, usize) {
        (vec![Unproved::without_place(UnprovedReason::Requirement, "It refunds.")], 0)
    }

    #[test]
    fn one_named_test_that_went_from_red_to_green_is_enough() {
        assert_eq!(check(&["a::new"], &["a::new"], &[]), (vec![], 0));
        assert_eq!(check(&["unknown", "old", "new"], &["a::new"], &[]), (vec![], 0));
    }

    #[test]
    fn a_test_that_was_never_red_or_is_gone_covers_nothing() {
        for tests in [&[][..], &["old"], &["unknown"], &["gone"], &[""], &["a"]] {
            assert_eq!(check(tests, &["a::new", "a::gone"], &[]), named(), "{tests:?}");
        }
    }

    #[test]
    fn without_any_red_test_no_requirement_is_named() {
        assert_eq!(check(&[], &[], &[]), (vec![], 1));
    }

    #[test]
    fn a_test_inside_a_command_that_gives_only_an_exit_code_is_not_checked() {
        assert_eq!(check(&["inside"], &["make"], &["make"]), (vec![], 1));
        assert_eq!(check(&["old"], &["make"], &["make"]), named());
        assert_eq!(check(&[], &["make"], &["make"]), named());
    }
}
