//! The must-fail probe: runs the change's own tests beside planted tests that must fail. It comes
//! before the whole suite, and so also gives a quick answer on the new tests.

use std::collections::{HashMap, HashSet};

use super::company::{written_names, written_tests};
use super::test_diff::TestLocation;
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
        let marker = &self.context.tests.memory.marker.clone();
        let (mut files, names) = (self.change.test_files(), &written_names(self.change));
        let mut plants = self.plant(&files, marker)?;
        if plants.is_empty() {
            let old_files = self.old_test_files();
            plants = self.plant(&old_files, marker)?;
            plants.truncate(1);
            files.extend(plants.iter().map(|(path, _)| path.to_string_lossy().into_owned()));
        }
        if plants.is_empty() {
            let reason = "no test file could take a planted test".to_owned();
            self.evidence().must_fail = Probe::NotChecked(reason);
            if self.claim.tests_must_stand_alone && self.context.tests.is_selective(Some(&files)) {
                let request =
                    TestRequest::new("the new tests", self.claim.tree).files(Some(&files));
                let results = self.run(request.named(names, None))?;
                self.stop_at_failures(&results, &files)?;
            }
            return Ok(());
        }
        let planted = self.context.edit_tree(self.claim.tree, &plants)?;
        let request = TestRequest::new("the new tests and a must-fail probe", &planted);
        let request = request.files(Some(&files)).named(names, Some(marker));
        let results = self.run(request.on(Variant::Planted))?;
        self.check_planted_tests_failed(&results, marker);
        if results.timed_out() {
            self.object_to_suite_errors(&results);
        }
        // Apart from the planted tests this is the delivered tree, so the results count for it.
        let results = results.with_only(|case| !case.id.contains(marker));
        self.context.tests.adopt(self.claim.tree, &results);
        let mut own = self.own_tests_among(&results);
        own.retain(|case| case.is_passed() || !results.was_narrowed());
        self.context.tests.memory.history.record(self.claim.tree, own.into_iter())?;
        self.stop_at_failures(&results, &files)
    }

    /// Notes which of the change's tests failed in a first run of them. In a run, the attempt ends
    /// here if they fail again among the other tests of their files.
    fn stop_at_failures(&mut self, results: &TestResults, files: &[String]) -> Result<()> {
        let mut failed = self.own_tests_among(results);
        failed.retain(|case| case.is_failed());
        if results.was_narrowed() {
            self.failed_alone.extend(failed.iter().map(|case| case.id.clone()));
        }
        let has_failed =
            !failed.is_empty() || !results.new_load_errors(self.claim.before).is_empty();
        if self.holds() && has_failed && self.claim.tests_must_stand_alone {
            self.confirm_failures(files)?;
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
        let passed = self.claim.before.cases().filter(|case| case.may_have_passed());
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

    /// The cases that the baseline lacks, and the edited ones that passed there. An old failure that
    /// moved, or whose id changes from run to run, is not among them.
    fn own_tests_among<'r>(&self, results: &'r TestResults) -> Vec<&'r TestCase> {
        let before = self.claim.before;
        let failed: HashSet<String> = before.failed().map(|it| shape_of(&it.name)).collect();
        let mut written: HashMap<&str, Vec<TestLocation>> = HashMap::new();
        written_tests(self.change).for_each(|it| written.entry(&it.1.name).or_default().push(it));
        let is_edited = |case: &TestCase| {
            written.get(&*case.name).into_iter().flatten().any(|(file, item)| {
                case.may_be_in(&file.path) && item.scope.iter().all(|it| case.id.contains(it))
            })
        };
        let is_own = |case: &&TestCase| match before.get(case) {
            Some(old) => old.may_have_passed() && is_edited(case),
            None => !failed.contains(&shape_of(&case.name)),
        };
        results.cases().filter(is_own).collect()
    }

    /// Runs the whole files without planted tests, and objects to the change's tests that fail. The
    /// first failure may have come from a planted test, or from the lack of another one. Old tests
    /// are left to the run of the whole suite.
    fn confirm_failures(&mut self, files: &[String]) -> Result<()> {
        let tree = self.claim.tree;
        let request = TestRequest::new("the new tests", tree).files(Some(files));
        let results = self.run(request.afresh())?;
        self.object_to_load_errors(&results);
        for case in self.own_tests_among(&results) {
            let history = &self.context.tests.memory.history;
            if history.failures(case, tree) > 0 && history.has_passed(case, tree) {
                self.object_to_flaky(case);
            } else if case.is_failed() {
                self.object(Fault::Failing, &case.id, &case.message);
            }
        }
        Ok(())
    }
}
