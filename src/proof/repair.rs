//! Proves a change that repairs a base whose tests cannot run. Nothing can be red there, so red is
//! waived, and the base's own test files must pass on the new source instead.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::baseline::SuiteProblem;
use super::test_diff::case_of;
use super::{Claim, Fault, NO_WAIVERS, Prover, RedStatus, Retirement};
use crate::change::{ChangedFile, FileKind};
use crate::error::Result;
use crate::runner::{TestCase, TestStatus};
use crate::testing::{TestRequest, TestResults};
use crate::workspace::TreeId;

const WAIVER: &str = "the base's tests could not run, and the change repairs that";
const MUST_PASS: &str =
    "The base's own tests must pass on the new source, or be retired with --retire.\n";
const MOST_NAMED_FILES: usize = 200;

impl Prover<'_, '_> {
    /// Applies the rules for a repair, in place of those for green and red.
    pub(super) fn check_repair(&mut self, after: &Arc<TestResults>) -> Result<()> {
        if !SuiteProblem::find_all(after).is_empty() {
            self.object_to_everything(after, "");
            return Ok(());
        }
        // If no source changed, the old tests cannot be run, and only their text can be checked.
        let (step_base, before) = if self.change.has_source() {
            self.run_tests_of_base(after)?
        } else {
            self.check_text_of_old_tests(after)?;
            (self.claim.tree.clone(), Arc::clone(after))
        };
        self.object_to_everything(&before, MUST_PASS);
        if self.holds() {
            self.check_green_against(&step_base, &before, after)?;
        }
        if self.holds() && self.change.has_source() && !self.context.config.tests.waivers {
            self.object(Fault::NeverRed, "", NO_WAIVERS);
        }
        self.evidence().red_status = Some(RedStatus::Waived);
        self.evidence().waivers.push(WAIVER.to_owned());
        Ok(())
    }

    /// Runs the base's tests on the new source, and returns that tree and its results. The runner
    /// gets its old settings, unless those are what the change repairs.
    fn run_tests_of_base(&mut self, after: &TestResults) -> Result<(TreeId, Arc<TestResults>)> {
        let what = "the base's tests on the new source";
        let edits =
            self.change.old_test_edits(self.context.repository, |it| !it.changes_runner())?;
        let with_new_settings = self.context.edit_tree(self.claim.tree, &edits)?;
        let settings = self.change.files.iter().filter(|file| file.changes_runner());
        let tree = self.context.undo(&with_new_settings, settings)?;
        if tree != with_new_settings {
            let results = self.run(TestRequest::new(what, &tree))?;
            if SuiteProblem::find_all(&results).is_empty() {
                return Ok((tree, results));
            }
            self.check_text_of_old_tests(after)?;
        }
        let results = self.run(TestRequest::new(what, &with_new_settings))?;
        Ok((with_new_settings, results))
    }

    /// Objects to each test in the base's text that is not seen to pass, since the broken base has
    /// no results that could show which tests were dropped. An unedited test need not pass if the
    /// runner's settings are unchanged.
    fn check_text_of_old_tests(&mut self, after: &TestResults) -> Result<()> {
        let has_new_settings = self.change.files.iter().any(ChangedFile::changes_runner);
        for path in self.known_test_files() {
            let Some(syntax) = self.syntax_in(self.claim.step_base, &path)? else { continue };
            let file = self.change.file(&path);
            let now = file.map(ChangedFile::new_tests).unwrap_or_default();
            for item in syntax.tests() {
                let is_edited = file.is_some() && now.iter().all(|it| it.body != item.body);
                let is_it = |case: &TestCase| case.name == item.name;
                let was_skipped = self.claim.before.with(TestStatus::Skipped).any(is_it);
                let is_kept =
                    after.passed().any(is_it) || !(is_edited || has_new_settings) || was_skipped;
                let case = case_of(&path, item);
                if !is_kept && !self.retire_file(&path) && !self.retire(&case) {
                    let detail = "The base has this test, and it does not pass with the change.";
                    self.object(Fault::Removed, case.id, detail);
                }
            }
        }
        Ok(())
    }

    /// The base's test files that the change edits, or that the base's broken run names.
    fn known_test_files(&self) -> BTreeSet<String> {
        let before = self.claim.before;
        let edited = self.change.files_of_kind(FileKind::Test).filter(|it| it.old.is_some());
        let is_in_path = |c: char| c.is_alphanumeric() || "./_-".contains(c);
        let printed = before.suite_errors().flat_map(|it| it.output.split(move |c| !is_in_path(c)));
        let printed = printed.filter(|word| word.contains('.') && word.contains("test"));
        let printed = printed.filter(|it| !it.starts_with(['.', '/'])).take(MOST_NAMED_FILES);
        let reported = before.cases().filter_map(|case| case.file.as_deref());
        let unloaded = before.load_errors().filter_map(|error| error.file.as_deref());
        let edited = edited.map(|file| file.path.as_str());
        edited.chain(reported).chain(unloaded).chain(printed).map(String::from).collect()
    }

    /// Objects to every load error and failure in the results that is not retired. `preface` begins
    /// each objection's detail.
    fn object_to_everything(&mut self, results: &TestResults, preface: &str) {
        for error in results.load_errors() {
            let subject = error.subject();
            if !self.retire_file(&subject) {
                self.object(Fault::DoesNotLoad, subject, format!("{preface}{}", error.message));
            }
        }
        self.object_to_suite_errors(results);
        for case in results.failed() {
            if !self.retire(case) {
                self.object(Fault::Failing, &case.id, format!("{preface}{}", case.message));
            }
        }
    }

    /// Whether the claim retires a whole file, which is then added to the evidence. The tests of a
    /// file that does not load have no ids, so its path stands for them.
    fn retire_file(&mut self, path: &str) -> bool {
        let Some(entry) = self.claim.retired.iter().find(|it| it.test == path) else {
            return false;
        };
        let entry = Retirement::new(path, &entry.reason);
        if !self.evidence().retired.contains(&entry) {
            self.evidence().retired.push(entry);
        }
        true
    }

    /// Applies the usual rules of green, with the old tests' results on the new source as the
    /// baseline.
    fn check_green_against(
        &mut self,
        step_base: &TreeId,
        before: &TestResults,
        after: &TestResults,
    ) -> Result<()> {
        let claim = Claim { red_base: step_base, step_base, before, ..*self.claim };
        let change = self.context.change(step_base, claim.tree)?;
        let result = std::mem::take(&mut self.result);
        let mut prover = Prover { result, ..Prover::new(self.context, &claim, &change) };
        prover.apply("green", |it| it.check_green(&it.test_diff(after)))?;
        if prover.holds() && prover.result.evidence.passed == 0 {
            prover.object(Fault::NoTests, "", "A suite in which nothing passes is not repaired.");
        }
        self.result = prover.result;
        Ok(())
    }
}
