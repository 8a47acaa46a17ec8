//! The hints with which a test run is narrowed to some tests, reversed, or stopped early, and what
//! each runner can do with them. `docs/test-order.md` has the table for users.

use std::collections::{BTreeSet, HashSet};

use super::{SuiteErrorKind, TestCase, TestReport, TestStatus};

/// The most bytes of test names that go into one command. Linux limits a command's text to 128 KB,
/// and quoting can make a name several times as long.
const LONGEST_PICK: usize = 24_000;

/// The ways in which one test run may differ from an ordinary run of its files. A runner ignores
/// each that it cannot follow safely, and then runs more tests, or runs them in the usual order.
#[derive(Debug, Clone, Default)]
pub struct RunHints {
    /// The picked tests, as the same runner reported them earlier. If there are none, all run.
    pub cases: Vec<TestCase>,
    /// More picked tests, which no test run has reported yet. A name stands for all of its cases.
    pub names: Vec<WrittenName>,
    /// A text that picks every test which has it in its name.
    pub name_marker: Option<String>,
    /// Whether the tests run in the reverse of their usual order.
    pub is_reversed: bool,
    pub stops_at_a_failure: bool,
    /// Whether the tests are only named, and none is run. This hint is never ignored: a runner that
    /// cannot follow it reports a suite error.
    pub only_lists: bool,
}

/// A test as its file names it, for picking a test whose id is not known yet.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct WrittenName {
    /// The test's file, from the repository's root.
    pub file: String,
    /// The name in the source, which becomes [`TestCase::name`].
    pub name: String,
}

/// What a runner can do with the picked tests of [`RunHints`].
pub struct Picking {
    /// Whether the runner can be told to run this test without the others of its file.
    pub can_pick: fn(&TestCase) -> bool,
    pub can_reverse: bool,
    /// The text between a test's id and the title of a subtest, if the runner reports subtests.
    pub subtest_separator: Option<&'static str>,
}

impl Picking {
    /// A runner that picks any test, and keeps its own order.
    pub const BY_NAME: Self =
        Self { can_pick: |_| true, can_reverse: false, subtest_separator: None };
    /// A runner that picks any test, and can reverse the order.
    pub const REVERSIBLE: Self = Self { can_reverse: true, ..Self::BY_NAME };
}

impl RunHints {
    /// Whether there is any hint, so that the results may differ from those of an ordinary run.
    pub fn has_any(&self) -> bool {
        self.picks_tests() || self.is_reversed || self.stops_at_a_failure || self.only_lists
    }

    /// Whether only some tests of the files are wanted.
    pub fn picks_tests(&self) -> bool {
        !self.cases.is_empty() || !self.names.is_empty() || self.name_marker.is_some()
    }

    /// The ids under which the runner itself knows the picked tests. Karajan numbers tests that
    /// share an id, as in `adds #2`, so such an id is given both with and without its number.
    pub fn picked_ids(&self) -> BTreeSet<&str> {
        self.cases.iter().flat_map(|case| [case.id.as_str(), without_number(&case.id)]).collect()
    }

    /// Whether a report has all that was asked for, or shows why no test run could have it.
    /// Otherwise the hints are to blame, for example because an id is not the same in each run.
    pub fn are_met_by(&self, report: &TestReport) -> bool {
        let picked: HashSet<_> = self.cases.iter().map(|it| (&it.group, &it.name)).collect();
        let is_wanted =
            |it: &TestCase| picked.is_empty() || picked.contains(&(&it.group, &it.name));
        if self.stops_at_a_failure && report.cases.iter().any(|it| it.is_failed() && is_wanted(it))
        {
            return true;
        }
        if let Some(error) = &report.suite_error {
            return error.kind != SuiteErrorKind::Unexplained || !report.load_errors.is_empty();
        }
        let ran = report.cases.iter().filter(|case| case.status != TestStatus::Skipped);
        let ran: HashSet<_> = ran.map(TestCase::key).collect();
        let broken: HashSet<_> = report.load_errors.iter().map(|error| &error.file).collect();
        let is_settled = |case: &TestCase| ran.contains(&case.key()) || broken.contains(&case.file);
        (ran.is_empty() && !broken.is_empty()) || self.cases.iter().all(is_settled)
    }

    /// Takes out of a report what only the hints put there. Runners call a test that they left out
    /// skipped, and a test run that stopped at a failure incomplete.
    pub fn tidy(&self, report: &mut TestReport) {
        report.cases.retain(|case| case.status != TestStatus::Skipped);
        if self.has_stopped(report) {
            report.suite_error.take_if(|error| error.kind == SuiteErrorKind::Unexplained);
        }
    }

    /// Whether the report has the failure at which the test run was to stop.
    pub fn has_stopped(&self, report: &TestReport) -> bool {
        self.stops_at_a_failure && report.cases.iter().any(TestCase::is_failed)
    }
}

/// The distinct names in order, or `None` if there is none or they are too long for one command.
pub fn names_for_command(names: impl IntoIterator<Item = String>) -> Option<Vec<String>> {
    let names = BTreeSet::from_iter(names);
    let length: usize = names.iter().map(|name| name.len() + 1).sum();
    if length > LONGEST_PICK {
        tracing::debug!("not picking {} tests by name: the list is too long", names.len());
    }
    (1..=LONGEST_PICK).contains(&length).then(|| Vec::from_iter(names))
}

fn without_number(id: &str) -> &str {
    let numbered = id.rsplit_once(" #").filter(|(_, number)| number.parse::<usize>().is_ok());
    numbered.map_or(id, |(id, _)| id)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::table::report;

    #[test]
    fn hints_are_given_up_only_where_they_may_have_cost_a_result() {
        let cases = report("a.py::x passes; a.py::y passes").cases;
        for (shown, stops_at_a_failure, is_met) in [
            ("a.py::x passes; a.py::y fails", false, true),
            ("a.py::x passes; a.py::y is skipped", false, false),
            ("", false, false),
            ("a.py::x fails", false, false),
            ("a.py::x fails; exits early", true, true),
            ("a.py::old fails", true, false),
            ("exits with an unknown option", false, false),
            ("times out", false, true),
            ("lib.py does not load", false, true),
            ("b.py does not load; a.py::x passes", false, false),
        ] {
            let hints =
                RunHints { cases: cases.clone(), stops_at_a_failure, ..RunHints::default() };
            assert_eq!(hints.are_met_by(&report(shown)), is_met, "{shown}");
        }
    }

    #[test]
    fn a_list_that_is_empty_or_too_long_picks_nothing() {
        let names = |count| names_for_command((0..count).map(|it| format!("test_{it}")));
        assert_eq!(names(2), Some(vec!["test_0".into(), "test_1".into()]));
        assert_eq!((names(0), names(10_000)), (None, None));
    }
}
