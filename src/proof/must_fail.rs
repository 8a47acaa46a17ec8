//! The must-fail probe: runs the change's own tests beside planted tests that must fail. It comes
//! before the whole suite, and so also gives a quick answer on the new tests.

use std::collections::HashSet;

use super::{Fault, Probe, Prover};
use crate::change::FileKind;
use crate::error::Result;
use crate::runner::{TestCase, TestStatus};
use crate::testing::{TestRequest, TestResults, Variant, shape_of};
use crate::workspace::TreeEdit;

/// The number of files that get planted tests. More would add time and show nothing new.
const MOST_PLANTED_FILES: usize = 8;
/// The most changed files by whose names an old test file is chosen to plant tests in.
const MOST_STEMS: usize = 200;

impl Prover<'_, '_> {
    /// Runs the changed test files with planted tests in them, and objects if one of those passes.
    pub(super) fn check_must_fail(&mut self) -> Result<()> {
        if !self.change.has_source() && !self.change.has_test_side() {
            return Ok(());
        }
        // The name of the planted tests is random, so that the code cannot look for it.
        let marker: String = std::iter::repeat_with(fastrand::lowercase).take(10).collect();
        let mut files = self.change.test_files();
        let mut plants = self.plant(&files, &marker)?;
        if plants.is_empty() {
            let old_files = self.old_test_files();
            plants = self.plant(&old_files, &marker)?;
            plants.truncate(1);
            files.extend(plants.iter().map(|(path, _)| path.to_string_lossy().into_owned()));
        }
        if plants.is_empty() {
            let reason = "no test file could take a planted test".to_owned();
            self.evidence().must_fail = Probe::NotChecked(reason);
            return Ok(());
        }
        let planted = self.context.edit_tree(self.claim.tree, &plants)?;
        let request = TestRequest::new("the new tests and a must-fail probe", &planted);
        let results = self.run(request.files(Some(&files)).on(Variant::Planted))?;
        self.check_planted_tests_failed(&results, &marker);
        if results.timed_out() {
            self.object_to_suite_errors(&results);
        }
        let mut new = self.new_tests_among(&results);
        new.retain(|case| !case.id.contains(&marker));
        // Apart from the planted tests this is the delivered tree, so the results count for it.
        self.context.tests.history.record(self.claim.tree, new.iter().copied())?;
        let has_failed = new.iter().any(|case| case.is_failed())
            || !results.new_load_errors(self.claim.before).is_empty();
        if self.holds() && has_failed && self.claim.tests_must_stand_alone {
            self.confirm_failures(&files)?;
        }
        Ok(())
    }

    /// The edits that add failing tests to these files, with `marker` in the tests' names.
    fn plant(&self, paths: &[String], marker: &str) -> Result<Vec<TreeEdit>> {
        let repository = self.context.repository;
        let mut plants = Vec::new();
        for path in paths {
            let text = match self.change.file(path) {
                Some(file) if file.kind == FileKind::TestData => None,
                Some(file) => file.new.as_ref().and_then(|version| version.text.clone()),
                None => self.context.text_in(self.claim.tree, path)?.map(Into::into),
            };
            // Files that are compiled together may not define the same names.
            let marker = format!("{marker}{}", plants.len());
            let mut suites = self.context.tests.suites.iter();
            let planted =
                text.and_then(|text| suites.find_map(|it| it.plant_failures(path, &text, &marker)));
            if let Some(planted) = planted {
                plants.push((path.into(), Some(repository.store_file(&planted, None)?)));
            }
            if plants.len() == MOST_PLANTED_FILES {
                break;
            }
        }
        Ok(plants)
    }

    /// A few old test files to plant in. Those that are named like a changed file come first.
    fn old_test_files(&self) -> Vec<String> {
        let passed = self.claim.before.passed();
        let mut files: Vec<&String> = passed.filter_map(|case| case.file.as_ref()).collect();
        // On a broken base, no test may have passed.
        let unloaded = self.claim.before.load_errors().filter(|_| self.claim.is_repair);
        files.extend(unloaded.filter_map(|error| error.file.as_ref()));
        files.dedup();
        let stems = self.change.files.iter().filter_map(|it| it.exact_path().file_stem()?.to_str());
        let stems: Vec<_> = stems.take(MOST_STEMS).collect();
        files.sort_by_cached_key(|file| !stems.iter().any(|stem| file.contains(stem)));
        files.into_iter().take(3).cloned().collect()
    }

    /// Records whether the planted tests failed, and objects if one did not.
    fn check_planted_tests_failed(&mut self, results: &TestResults, marker: &str) {
        let (plants, others): (Vec<&TestCase>, Vec<&TestCase>) =
            results.cases().partition(|case| case.id.contains(marker));
        let passing = others.iter().filter(|other| other.is_passed());
        let files_that_ran: HashSet<_> = passing.map(|other| &other.file).collect();
        let failing = plants.iter().filter(|plant| plant.is_failed());
        let failed: HashSet<_> = failing.map(|plant| &plant.name).collect();
        let unfailing = plants.iter().find(|plant| match plant.status {
            TestStatus::Passed => true,
            // A fixture may run each test in several ways, and skip one of them.
            TestStatus::Skipped => {
                files_that_ran.contains(&plant.file) && !failed.contains(&plant.name)
            }
            TestStatus::Failed | TestStatus::Listed => false,
        });
        self.evidence().must_fail = if let Some(plant) = unfailing {
            let detail = "Something in the change keeps tests from failing: it alters the runner \
                          or its assertions, turns failures into skips, or focuses on some tests.";
            self.object(Fault::CannotFail, plant.file.as_deref().unwrap_or("the suite"), detail);
            Probe::Fail
        } else if !failed.is_empty() {
            Probe::Pass
        } else {
            Probe::NotChecked("the runner did not run the planted tests".to_owned())
        };
    }

    /// The cases that the baseline lacks. An old failure that moved, or whose id changes from run
    /// to run, is not among them.
    fn new_tests_among<'r>(&self, results: &'r TestResults) -> Vec<&'r TestCase> {
        let before = self.claim.before;
        let failed: HashSet<String> = before.failed().map(|it| shape_of(&it.name)).collect();
        let unknown = results.cases().filter(|case| before.get(case).is_none());
        unknown.filter(|case| !failed.contains(&shape_of(&case.name))).collect()
    }

    /// Runs the files again without planted tests, which may have caused a failure, and objects to
    /// the new tests that fail. Old tests are left to the run of the whole suite.
    fn confirm_failures(&mut self, files: &[String]) -> Result<()> {
        let tree = self.claim.tree;
        let request = TestRequest::new("the new tests", tree).files(Some(files));
        let results = self.run(request.afresh())?;
        self.object_to_load_errors(&results);
        for case in self.new_tests_among(&results) {
            let history = &self.context.tests.history;
            if history.failures(case, tree) > 0 && history.has_passed(case, tree) {
                self.object_to_flaky(case);
            } else if case.is_failed() {
                self.object(Fault::Failing, &case.id, &case.message);
            }
        }
        Ok(())
    }
}
