//! The change's own tests, run first for a quick answer, beside planted tests that must fail.

use super::{Fault, Probe, Prover, Results};
use crate::error::Result;
use crate::gates::change::{Edit, Kind};
use crate::gates::runners::{Case, Status};
use crate::text;

/// Planting in every file of a large change would add time and no insight.
const MOST_HOSTS: usize = 8;

impl Prover<'_, '_> {
    pub(super) fn run_own_tests(&mut self) -> Result<()> {
        if !self.change.has_source() && !self.change.has_test_side() {
            return Ok(());
        }
        // Not a fixed word, which code could look for.
        let marker: String = std::iter::repeat_with(fastrand::lowercase).take(10).collect();
        let mut files = self.change.test_files();
        let mut plants = self.plant(&files, &marker)?;
        if plants.is_empty() {
            let old_hosts = self.old_test_files();
            plants = self.plant(&old_hosts, &marker)?;
            plants.truncate(1);
            files.extend(plants.iter().map(|(path, _)| path.to_string_lossy().into_owned()));
        }
        if plants.is_empty() {
            let reason = "no test file could take a planted test".to_owned();
            self.evidence().must_fail = Probe::NotChecked(reason);
            return Ok(());
        }
        let planted = self.lab.workspace.edit_tree(self.claim.tree, &plants)?;
        let results =
            self.lab.run("the new tests and a must-fail probe", &planted, Some(&files))?;
        self.judge_plants(&results, &marker);
        if results.timed_out() {
            self.object(Fault::Incomplete, "", results.trouble().unwrap_or_default());
        } else if self.holds() && self.shows_new_failure(&results, &marker) {
            self.confirm_failures(&results, &files)?;
        }
        Ok(())
    }

    fn plant(&self, paths: &[String], marker: &str) -> Result<Vec<Edit>> {
        let repository = self.lab.workspace.repository();
        let mut plants = Vec::new();
        for path in paths {
            let text = match self.change.file(path) {
                Some(file) if file.kind == Kind::TestData => None,
                Some(file) => file.new.as_ref().and_then(|version| version.text.clone()),
                None => repository.file_in(self.claim.tree, path)?.map(|it| text::decode(&it)),
            };
            // In one Go package, two files cannot use the same names.
            let marker = format!("{marker}{}", plants.len());
            let mut suites = self.lab.suites.iter();
            let planted =
                text.and_then(|text| suites.find_map(|it| it.plant_failures(path, &text, &marker)));
            if let Some(planted) = planted {
                plants.push((path.into(), Some(repository.store_file(&planted, None)?)));
            }
            if plants.len() == MOST_HOSTS {
                break;
            }
        }
        Ok(plants)
    }

    /// A few files of tests that passed, those named like a changed file first.
    fn old_test_files(&self) -> Vec<String> {
        let passed = self.claim.before.with(Status::Passed);
        let mut files: Vec<String> = passed.filter_map(|case| case.file.clone()).collect();
        files.dedup();
        let stems: Vec<_> = self
            .change
            .files
            .iter()
            .filter_map(|it| it.exact_path().file_stem()?.to_str())
            .collect();
        files.sort_by_cached_key(|file| !stems.iter().any(|stem| file.contains(stem)));
        files.truncate(3);
        files
    }

    fn judge_plants(&mut self, results: &Results, marker: &str) {
        let (plants, others): (Vec<&Case>, Vec<&Case>) =
            results.cases().iter().partition(|case| case.id.contains(marker));
        let others_ran = |plant: &Case| {
            others.iter().any(|other| other.file == plant.file && other.status == Status::Passed)
        };
        let unfailing = plants.iter().find(|plant| match plant.status {
            Status::Passed => true,
            Status::Skipped => others_ran(plant),
            Status::Failed => false,
        });
        self.evidence().must_fail = if let Some(plant) = unfailing {
            let detail = "Something in the change keeps tests from failing: it alters the runner \
                          or its assertions, turns failures into skips, or focuses on some tests.";
            self.object(Fault::CannotFail, plant.file.as_deref().unwrap_or("the suite"), detail);
            Probe::Fail
        } else if plants.iter().any(|plant| plant.status == Status::Failed) {
            Probe::Pass
        } else {
            Probe::NotChecked("the runner did not run the planted tests".to_owned())
        };
    }

    fn shows_new_failure(&self, results: &Results, marker: &str) -> bool {
        let before = self.claim.before;
        results
            .with(Status::Failed)
            .any(|case| !case.id.contains(marker) && before.get(case).is_none())
            || results.load_errors().iter().any(|error| !before.has_load_error_like(error))
    }

    /// Nobody is blamed for a run with plants in it. Old tests are left to the whole suite's run.
    fn confirm_failures(&mut self, with_plants: &Results, files: &[String]) -> Result<()> {
        let results = self.lab.run("the new tests", self.claim.tree, Some(files))?;
        self.object_to_load_errors(&results);
        let before = self.claim.before;
        let old_failures: Vec<_> = before.with(Status::Failed).map(|case| &case.name).collect();
        let is_new =
            |case: &&Case| before.get(case).is_none() && !old_failures.contains(&&case.name);
        for case in results.cases().iter().filter(is_new) {
            match (with_plants.status_of(case), case.status) {
                (Some(Status::Failed), Status::Passed) | (Some(Status::Passed), Status::Failed) => {
                    self.object_to_flaky(case);
                }
                (_, Status::Failed) => self.object(Fault::Failing, &case.id, &case.message),
                _ => {}
            }
        }
        Ok(())
    }
}
