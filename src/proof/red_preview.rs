//! Runs the test writer's tests on the old source, before a coder is paid to make them pass.

use serde::{Deserialize, Serialize};

use super::company::written_names;
use super::old_source::OldSourceRuns;
use super::test_diff::module_folder;
use super::{Fault, Objection, ProofContext};
use crate::change::{Change, ChangedFile, FileKind};
use crate::error::Result;
use crate::runner::{SuiteErrorKind, WrittenName};
use crate::testing::TestResults;
use crate::workspace::TreeId;

/// A test that fails, or a file that does not load, as it should before the code is written. It has
/// the form of an [`Objection`], since it becomes one if the coder leaves it failing.
pub type FailingTest = Objection;

/// What the new tests show on the old source, before any code has been written for them.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct RedPreview {
    /// The tests that fail and the files that do not load yet.
    #[serde(rename = "red")]
    pub failing_tests: Vec<FailingTest>,
    /// The reasons why the tests go back to their writer.
    pub objections: Vec<Objection>,
}

/// Runs the tests of `tree` on the source of `red_base`. The arguments are as in a
/// [`super::Claim`]. The result is only a forecast: [`super::prove`] looks for red again, in the
/// tree that is delivered.
pub fn preview_red(
    context: &mut ProofContext,
    red_base: &TreeId,
    step_base: &TreeId,
    before: &TestResults,
    tree: &TreeId,
) -> Result<RedPreview> {
    let change = context.change(step_base, tree)?;
    let mut preview = RedPreview::default();
    if change.has_test_side() {
        let whole = context.change(red_base, tree)?;
        let old_source = context.new_tests_on(red_base, &whole, Some(tree))?;
        // Without any source, the manifests would stay as they were. A new package needs its own.
        let added = whole.files_of_kind(FileKind::Manifest).filter(|it| it.old.is_none());
        let added: Vec<_> = added.map(ChangedFile::redo).collect();
        let old_source = context.edit_tree(&old_source, &added)?;
        let is_shared = context.edits_shared_test_side(&change, step_base)?;
        let files = (!is_shared).then(|| change.test_files());
        let names = if files.is_some() { names_to_try(&change) } else { Vec::new() };
        let (files, names, (cases, after, rounds)) = (files.as_deref(), &names, Default::default());
        let mut runs = OldSourceRuns { change: &whole, before, files, cases, names, after, rounds };
        let has_ended =
            |runs: &OldSourceRuns| runs.rounds.iter().any(|it| it.results.suite_error().is_none());
        runs.run_until(context, &old_source, has_ended)?;
        let shows_nothing =
            |it: &TestResults| it.is_complete() && it.new_failures(before).is_empty();
        if runs.rounds.first().is_some_and(|it| shows_nothing(&it.results)) {
            // An old test may fail through new data in any file, or through an edit of its own file.
            let has_data = change.files_of_kind(FileKind::TestData).next().is_some();
            if has_data || change.changed_tests().any(|it| change.altered_tests(it).is_none()) {
                let files = files.filter(|_| !has_data);
                runs = OldSourceRuns { files, names: &[], rounds: Vec::new(), ..runs };
                runs.run_until(context, &old_source, has_ended)?;
            }
        }
        if let Some(first) = runs.rounds.first() {
            preview.note_failures(before, &first.results);
            preview.note_suite_error(&change, &runs);
            preview.note_new_modules(&change, &first.results);
        }
    }
    // The red test may be an old failure, or a test that an earlier step wrote.
    let may_be_red_already = step_base != red_base || !before.failures().is_empty();
    if preview.failing_tests.is_empty() && preview.objections.is_empty() && !may_be_red_already {
        let detail = if change.has_test_side() {
            "Every test passes, or is skipped, on the source as it was."
        } else {
            "No test was written."
        };
        preview.objections.push(Objection::new(Fault::NeverRed, "", detail));
    }
    Ok(preview)
}

/// The tests that the change writes, and the old ones whose helpers or tables it edits.
fn names_to_try(change: &Change) -> Vec<WrittenName> {
    let mut names = written_names(change);
    for file in change.changed_tests() {
        let altered = change.altered_tests(file).or_else(|| change.tests_with_new_rows(file));
        let tests =
            file.new_tests().iter().filter(|it| altered.is_some_and(|all| all.contains(&it.name)));
        names
            .extend(tests.map(|it| WrittenName { file: file.path.clone(), name: it.name.clone() }));
    }
    names
}

impl RedPreview {
    /// Counts new failures and load errors as red. A syntax error goes back to the writer instead.
    fn note_failures(&mut self, before: &TestResults, results: &TestResults) {
        for case in results.new_failures(before) {
            self.failing_tests.push(FailingTest::new(Fault::Failing, &case.id, &case.message));
        }
        for error in results.new_load_errors(before) {
            let list = if error.is_syntax { &mut self.objections } else { &mut self.failing_tests };
            list.push(Objection::new(Fault::DoesNotLoad, error.subject(), &error.message));
        }
    }

    /// Handles a test run that did not get to its end. The tests may still turn out red: through a
    /// hang, a test file that stops the command, or a manifest that names a file which only the new
    /// source has.
    fn note_suite_error(&mut self, change: &Change, runs: &OldSourceRuns) {
        let Some(first) = runs.rounds.first() else { return };
        let Some(error) = first.results.suite_error() else { return };
        let is_explained = runs.rounds.last().is_some_and(|it| it.results.suite_error().is_none());
        for file in first.blockers.iter().filter(|file| is_explained && file.changes_test_side()) {
            let unloaded = FailingTest::new(Fault::DoesNotLoad, &file.path, &error.message);
            self.failing_tests.push(unloaded);
        }
        let may_be_red = match error.kind {
            SuiteErrorKind::TimedOut => true,
            SuiteErrorKind::Killed => false,
            _ => change.has_manifest(),
        };
        if self.failing_tests.is_empty() {
            let list = if may_be_red { &mut self.failing_tests } else { &mut self.objections };
            list.push(Objection::new(Fault::Incomplete, "", &error.message));
        }
    }

    /// Counts a new test file that did not run as red, in a language that compiles a file only once
    /// the coder has declared its module.
    fn note_new_modules(&mut self, change: &Change, results: &TestResults) {
        let has_run =
            |file: &ChangedFile| results.cases().any(|it| it.file.as_ref() == Some(&file.path));
        for file in change.changed_tests().filter(|file| file.old.is_none() && !has_run(file)) {
            let is_unseen = module_folder(file).is_some() && results.load_errors().next().is_none();
            if file.kind == FileKind::Source || is_unseen {
                let detail = "It is a new module.";
                self.failing_tests.push(FailingTest::new(Fault::DoesNotLoad, &file.path, detail));
            }
        }
    }
}
