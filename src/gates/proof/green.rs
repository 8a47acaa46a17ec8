//! Green: on the delivered tree, the change's own tests pass and so does every test that passed.

use std::collections::HashSet;

use super::lineage::Lineage;
use super::results::{files_of, is_opaque, key, subject_of};
use super::{Fault, Prover, Results, Retirement};
use crate::error::Result;
use crate::gates::change::File;
use crate::gates::runners::{Case, Status};
use crate::workspace::TreeId;

impl Prover<'_, '_> {
    pub(super) fn check_green(&mut self, after: &Results, lineage: &Lineage) -> Result<()> {
        self.object_to_load_errors(after);
        if let Some(trouble) = after.trouble() {
            self.object(Fault::Incomplete, "", trouble);
        }
        if !self.holds() {
            after
                .with(Status::Failed)
                .for_each(|it| self.object(Fault::Failing, &it.id, &it.message));
            return Ok(());
        }
        self.evidence().passed = after.with(Status::Passed).count();
        self.evidence().old_failures = after.load_errors().iter().map(subject_of).collect();
        self.check_failures(after, lineage)?;
        // A crash can hide the tests after it, which are then not missing by anyone's design.
        if self.holds() {
            self.check_missing(lineage)?;
            self.check_text_of_opaque_suites(lineage);
        }
        let skipped = lineage.own.iter().filter(|case| case.status == Status::Skipped);
        self.evidence().skipped = skipped.map(|case| case.id.clone()).collect();
        let only_skips =
            !lineage.own.is_empty() && self.evidence().skipped.len() == lineage.own.len();
        let nothing_passed = self.evidence().passed == 0 && self.change.has_source();
        let retires = !self.evidence().retired.is_empty();
        if self.holds() && (nothing_passed || (only_skips && !retires)) {
            self.object(Fault::NoTests, "", "A skipped or expected-to-fail test does not count.");
        }
        Ok(())
    }

    pub(super) fn object_to_load_errors(&mut self, results: &Results) {
        for error in results.load_errors() {
            let file = error.file.as_deref().and_then(|path| self.change.file(path));
            if !self.claim.before.has_load_error_like(error)
                || file.is_some_and(File::changes_tests)
                || self.lab.blocks_old_failures()
            {
                self.object(Fault::DoesNotLoad, subject_of(error), &error.message);
            }
        }
    }

    pub(super) fn object_to_flaky(&mut self, case: &Case) {
        let detail = "It both passed and failed on the same tree. It must not depend on chance, \
                      on the time, or on other tests.";
        self.object(Fault::Flaky, &case.id, detail);
    }

    fn check_failures(&mut self, after: &Results, lineage: &Lineage) -> Result<()> {
        let own: HashSet<_> = lineage.own.iter().map(|case| key(case)).collect();
        let mut broken = Vec::new();
        for heir in lineage.heirs.iter().filter(|heir| !heir.is_edited) {
            match heir.new.filter(|new| new.status == Status::Failed) {
                Some(new) if heir.old.status == Status::Failed => self.note_old_failure(new),
                Some(new) => broken.push((heir.old, new)),
                None => {}
            }
        }
        let failing_own: Vec<&Case> =
            after.with(Status::Failed).filter(|it| own.contains(&key(it))).collect();
        let suspects: Vec<&Case> =
            broken.iter().map(|(_, new)| *new).chain(failing_own.clone()).collect();
        if suspects.is_empty() {
            return Ok(());
        }
        let again = self.run_again(&suspects)?;
        let flips = |case: &Case| again.status_of(case) == Some(Status::Passed);
        for case in failing_own {
            if flips(case) {
                self.object_to_flaky(case);
            } else {
                self.object(Fault::Failing, &case.id, &case.message);
            }
        }
        let flaky = broken.extract_if(.., |(_, new)| flips(new)).map(|(_, new)| new.id.clone());
        self.verdict.evidence.flaky.extend(flaky);
        let afresh = self.measure_start(broken.iter().map(|(old, _)| *old))?;
        for (old, new) in broken {
            if afresh.status_of(old) == Some(Status::Failed) {
                self.note_old_failure(new);
            } else {
                self.object(Fault::Failing, &new.id, &new.message);
            }
        }
        Ok(())
    }

    /// One that passes by itself may be broken by what runs before it, so the whole suite decides.
    fn run_again(&mut self, failed: &[&Case]) -> Result<Results> {
        let files = files_of(failed.iter().copied());
        let again = self.lab.run("the failed tests again", self.claim.tree, files.as_deref())?;
        if files.is_some()
            && failed.iter().any(|case| again.status_of(case) == Some(Status::Passed))
        {
            return self.lab.run("the whole suite again", self.claim.tree, None);
        }
        Ok(again)
    }

    /// Those that fail in a second run of the whole suite. The rest are noted as flaky.
    pub(super) fn failing_again<'c>(
        &mut self,
        tree: &TreeId,
        mut failed: Vec<&'c Case>,
    ) -> Result<Vec<&'c Case>> {
        failed.retain(|case| !self.verdict.evidence.flaky.contains(&case.id));
        if !failed.is_empty() {
            let again = self.lab.run("the same tests again", tree, None)?;
            let flaky = failed.extract_if(.., |case| again.status_of(case) == Some(Status::Passed));
            self.verdict.evidence.flaky.extend(flaky.map(|case| case.id.clone()));
        }
        Ok(failed)
    }

    /// The baseline may be from another day, so it is measured again before it blames a change.
    fn measure_start<'c>(&mut self, cases: impl Iterator<Item = &'c Case>) -> Result<Results> {
        let files = files_of(cases);
        if files.as_ref().is_some_and(Vec::is_empty) {
            return Ok(Results::default());
        }
        self.lab.run("the same tests without the change", self.claim.start, files.as_deref())
    }

    fn note_old_failure(&mut self, case: &Case) {
        // An exit code cannot tell an old failure from an old and a new one.
        let is_opaque = is_opaque(self.lab.suites, case);
        if self.lab.blocks_old_failures() || (is_opaque && self.change.has_source()) {
            self.object(Fault::Failing, &case.id, &case.message);
        } else {
            self.evidence().old_failures.push(case.id.clone());
        }
    }

    fn check_missing(&mut self, lineage: &Lineage) -> Result<()> {
        let mut untouched = Vec::new();
        for heir in &lineage.heirs {
            let is_gone = heir.new.is_none_or(|new| new.status == Status::Skipped)
                || lineage.is_inverted(heir);
            let file = heir.old.file.as_deref().and_then(|path| self.change.file(path));
            let file = file.or(lineage.old_item(heir.old).map(|(file, _)| file));
            let is_altered = file.is_some_and(|file| self.change.alters_tests(file));
            if !is_gone || heir.old.status != Status::Passed || self.retire(heir.old) {
                continue;
            }
            if is_altered {
                self.object(Fault::Removed, &heir.old.id, "");
            } else {
                untouched.push(heir.old);
            }
        }
        let afresh = self.measure_start(untouched.iter().copied())?;
        for case in untouched {
            if afresh.status_of(case) == Some(Status::Passed) || afresh.trouble().is_some() {
                let detail = "It passed before the change. Now it is skipped or not found.";
                self.object(Fault::Silenced, &case.id, detail);
            } else {
                self.evidence().flaky.push(case.id.clone());
            }
        }
        Ok(())
    }

    /// Where the runner names no tests, only the text can show that one was removed.
    fn check_text_of_opaque_suites(&mut self, lineage: &Lineage) {
        let suites = self.lab.suites;
        for suite in suites.iter().filter(|suite| !suite.is_per_test()) {
            let caveat =
                format!("`{}` gives only an exit code, not each test's result", suite.command);
            self.evidence().caveats.push(caveat);
        }
        for (file, item) in lineage.vanished_items() {
            let mut covering = suites.iter().filter(|suite| suite.covers(&file.path)).peekable();
            if covering.peek().is_some() && covering.all(|suite| !suite.is_per_test()) {
                let path = [&file.path].into_iter().chain(&item.scope).chain([&item.name]);
                let case = Case {
                    reported_kind: None,
                    id: path.cloned().collect::<Vec<_>>().join("::"),
                    group: String::new(),
                    name: item.name.clone(),
                    file: Some(file.path.clone()),
                    status: Status::Passed,
                    message: String::new(),
                };
                if !self.retire(&case) {
                    self.object(Fault::Removed, case.id, "");
                }
            }
        }
    }

    /// Records the test as retired, if it was declared so.
    pub(super) fn retire(&mut self, case: &Case) -> bool {
        let entry = Retirement::find(self.claim.retired, case);
        entry.map(|entry| self.evidence().retired.push(entry)).is_some()
    }
}
