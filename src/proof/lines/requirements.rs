//! Checks that each thing that the task asks for has a test that went from red to green. This is
//! what finds a forgotten part of a task, which leaves no trace in the diff.

use std::collections::HashSet;

use tracing::debug;

use super::{Unproved, UnprovedReason};
use crate::proof::{Evidence, Retirement};
use crate::runner::TestCase;

/// One thing that the task asks for, with the tests that their writer says cover it.
#[derive(Debug, Clone)]
pub struct TaskRequirement<'a> {
    pub words: &'a str,
    /// The tests' ids, written as for a [`Retirement`].
    pub tests: Vec<&'a str>,
}

/// The result of checking a task's requirements.
#[derive(Debug, Default)]
pub struct RequirementCheck {
    /// An entry for each requirement without a test that went from red to green.
    pub unproved: Vec<Unproved>,
    /// How many requirements name tests that may be in a command which went from red to green, and
    /// which gives only an exit code. Nothing is known about those tests.
    pub not_checked: usize,
}

impl RequirementCheck {
    /// Checks the requirements against the tests that pass on the delivered tree. If no test was
    /// red at all, as when red is waived, none could have been, and no requirement is named.
    pub fn of<'c>(
        requirements: &[TaskRequirement],
        evidence: &Evidence,
        passed: impl Iterator<Item = &'c TestCase>,
    ) -> Self {
        let mut check = Self::default();
        let red: HashSet<&String> = evidence.red_green.iter().collect();
        if red.is_empty() {
            debug!("the requirements are not checked, since no test had to be red");
            return check;
        }
        let has_red_command = evidence.passed_commands.iter().any(|it| red.contains(it));
        let (red_cases, others): (Vec<_>, Vec<_>) = passed.partition(|it| red.contains(&it.id));
        for TaskRequirement { words, tests } in requirements {
            if let Some(test) = tests.iter().find(|test| is_among(test, &red_cases)) {
                debug!("{test} went from red to green for the requirement: {words}");
            } else if has_red_command && tests.iter().any(|test| !is_among(test, &others)) {
                debug!("the runner reports no tests for the requirement: {words}");
                check.not_checked += 1;
            } else {
                debug!("none of {tests:?} went from red to green for the requirement: {words}");
                check.unproved.push(Unproved::without_place(UnprovedReason::Requirement, *words));
            }
        }
        check
    }
}

fn is_among(test: &str, cases: &[&TestCase]) -> bool {
    let id = Retirement::new(test, "");
    cases.iter().any(|case| id.names(case))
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
        let check = RequirementCheck::of(&[requirement], &evidence, passed.iter());
        (check.unproved, check.not_checked)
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
        assert_eq!(check(&[], &[], &[]), (vec![], 0));
    }

    #[test]
    fn a_test_inside_a_command_that_gives_only_an_exit_code_is_not_checked() {
        assert_eq!(check(&["inside"], &["make"], &["make"]), (vec![], 1));
        assert_eq!(check(&["old"], &["make"], &["make"]), named());
        assert_eq!(check(&[], &["make"], &["make"]), named());
    }
}
