//! Reads the report of a test run that had hints: whether the hints cost a result, and what only
//! they put into it.

use std::collections::HashSet;

use super::{RunHints, SuiteErrorKind, TestCase, TestReport, TestRunner, TestStatus, WrittenName};

impl RunHints {
    /// Whether a test run without the hints could have a result that was asked for and that this
    /// report lacks, for example because an id is not the same in each run.
    pub fn may_have_cost_a_result(&self, report: &TestReport, runner: &TestRunner) -> bool {
        let may_have_stopped =
            self.has_stopped(report) || (self.stops_at_a_failure && report.suite_error.is_some());
        let is_unusual = report.was_narrowed || self.is_reversed || may_have_stopped;
        is_unusual && !self.only_lists && !self.are_met_by(report, runner)
    }

    /// Whether a report has all that was asked for, or shows why no test run could have it.
    fn are_met_by(&self, report: &TestReport, runner: &TestRunner) -> bool {
        if self.stops_at_a_failure && self.has_picked_failure(report, runner) {
            return true;
        }
        if let Some(error) = &report.suite_error {
            return error.kind != SuiteErrorKind::Unexplained || !report.load_errors.is_empty();
        }
        // A runner that cannot list may call a test skipped because it was left out.
        let is_result = |case: &&TestCase| runner.can_list || case.status != TestStatus::Skipped;
        let results = Vec::from_iter(report.cases.iter().filter(is_result));
        let keys: HashSet<_> = results.iter().map(|case| case.key()).collect();
        let functions: HashSet<_> = results.iter().map(|it| (&it.group, &it.name)).collect();
        // Such a runner picks a function with all its subtests, so none of them was left out.
        let picks_functions = runner.can_list && runner.picking.subtest_separator.is_some();
        let is_unloaded = self.files_behind_load_errors(report, runner);
        let has_case = |case: &TestCase| {
            keys.contains(&case.key())
                || (picks_functions && functions.contains(&(&case.group, &case.name)))
                || is_unloaded(case.file.as_deref())
        };
        let has_name = |name: &WrittenName| {
            results.iter().any(|case| is_named(case, name, runner)) || is_unloaded(Some(&name.file))
        };
        self.cases.iter().all(has_case)
            && self.names.iter().all(has_name)
            && self.name_marker.as_ref().is_none_or(|marker| has_marked_tests(report, marker))
    }

    fn has_picked_failure(&self, report: &TestReport, runner: &TestRunner) -> bool {
        let functions: HashSet<_> = self.cases.iter().map(|it| (&it.group, &it.name)).collect();
        report.cases.iter().filter(|case| case.is_failed()).any(|case| {
            !self.picks_tests()
                || functions.contains(&(&case.group, &case.name))
                || self.names.iter().any(|name| is_named(case, name, runner))
                || self.name_marker.as_ref().is_some_and(|marker| case.id.contains(marker))
        })
    }

    /// A function that tells whether a load error accounts for a missing test of a file.
    fn files_behind_load_errors<'r>(
        &self,
        report: &'r TestReport,
        runner: &TestRunner,
    ) -> impl Fn(Option<&str>) -> bool + use<'r> {
        let broken: HashSet<_> = report.load_errors.iter().map(|it| it.file.as_deref()).collect();
        let loaded: HashSet<_> = report.cases.iter().map(|case| case.file.as_deref()).collect();
        let of_cases = self.cases.iter().filter_map(|case| case.file.as_deref());
        let picked: HashSet<_> = of_cases.chain(self.names.iter().map(|it| &*it.file)).collect();
        let is_shared = |file: &Option<&str>| {
            !runner.picking.loads_files_apart || file.is_none_or(|file| !picked.contains(file))
        };
        let hides_others = broken.iter().any(is_shared);
        move |file| broken.contains(&file) || (hides_others && !loaded.contains(&file))
    }

    /// Takes out of a report what only the hints put there. A runner that cannot list may call a
    /// test that it left out skipped, and any runner calls a test run that stopped incomplete.
    pub fn tidy(&self, report: &mut TestReport, runner: &TestRunner) {
        let has_stopped = self.has_stopped(report);
        if !runner.can_list && (report.was_narrowed || has_stopped) {
            report.cases.retain(|case| case.status != TestStatus::Skipped);
        }
        if has_stopped {
            report.suite_error.take_if(|error| error.kind == SuiteErrorKind::Unexplained);
        }
    }

    /// Whether the report has the failure at which the test run was to stop.
    pub fn has_stopped(&self, report: &TestReport) -> bool {
        self.stops_at_a_failure && report.cases.iter().any(TestCase::is_failed)
    }
}

fn is_named(case: &TestCase, name: &WrittenName, runner: &TestRunner) -> bool {
    case.may_be_in(&name.file) && (runner.picking.has_name)(case, &name.name)
}

/// Whether marked tests ran or did not load, and none was only skipped. A planted test that is
/// skipped means something only beside the results of its file's other tests.
fn has_marked_tests(report: &TestReport, marker: &str) -> bool {
    let marked = report.cases.iter().filter(|case| case.id.contains(marker));
    let ran = marked.clone().filter(|case| case.status != TestStatus::Skipped);
    let ran: HashSet<_> = ran.map(|case| &case.name).collect();
    let has_any = !ran.is_empty() || !report.load_errors.is_empty();
    has_any && marked.into_iter().all(|case| ran.contains(&case.name))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runner::Picking;
    use crate::testing::table::report;

    const RUNNER: TestRunner = TestRunner {
        name: "any",
        recognise: |_, _| None,
        propose: |_| None,
        run: |_, _| Ok(TestReport::default()),
        one_file: |_, _| None,
        picking: Picking::BY_NAME,
        can_list: false,
    };

    fn is_met(hints: &RunHints, shown: &str, runner: &TestRunner) -> bool {
        !hints.may_have_cost_a_result(&TestReport { was_narrowed: true, ..report(shown) }, runner)
    }

    #[test]
    fn hints_are_given_up_only_where_they_may_have_cost_a_result() {
        let cases = report("a.py::x passes; a.py::y passes").cases;
        let name = |name: &str| WrittenName { file: "a.py".into(), name: name.into() };
        let by_name = RunHints { names: vec![name("x"), name("y")], ..RunHints::default() };
        for hints in [RunHints { cases, ..RunHints::default() }, by_name] {
            for (shown, stops_at_a_failure, expected) in [
                ("a.py::x passes; a.py::y fails", false, true),
                ("a.py::x passes; a.py::y is skipped", false, false),
                ("a.py::x passes; b.py::y passes", false, false),
                ("", false, false),
                ("a.py::x fails", false, false),
                ("a.py::x fails; exits early", true, true),
                ("a.py::old fails", true, false),
                ("exits with an unknown option", false, false),
                ("times out", false, true),
                ("lib.py does not load", false, true),
                ("a.py does not load; b.py::z passes", false, true),
                ("b.py does not load; a.py::x passes", false, false),
            ] {
                let hints = RunHints { stops_at_a_failure, ..hints.clone() };
                assert_eq!(is_met(&hints, shown, &RUNNER), expected, "{shown}");
            }
            let that_lists = TestRunner { can_list: true, ..RUNNER };
            assert!(is_met(&hints, "a.py::x passes; a.py::y is skipped", &that_lists));
            assert!(!hints.may_have_cost_a_result(&report("a.py::x passes"), &RUNNER));
        }
    }

    #[test]
    fn a_marked_test_that_is_only_skipped_needs_the_rest_of_its_file() {
        let hints = RunHints { name_marker: Some("zq".into()), ..RunHints::default() };
        let runner = TestRunner { can_list: true, ..RUNNER };
        for (shown, expected) in [
            ("a.py::zq_1 fails", true),
            ("a.py does not load", true),
            ("a.py::zq_1 fails; a.py::zq_2 is skipped", false),
            ("a.py::x passes", false),
        ] {
            assert_eq!(is_met(&hints, shown, &runner), expected, "{shown}");
        }
    }
}
