//! Adds the held-out tests to code that has passed the visible tests, and runs them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::company::written_names;
use super::test_diff::is_same_test;
use super::{Fault, Objection, ProofContext};
use crate::change::{Change, ChangedFile};
use crate::checks::SecretScan;
use crate::error::Result;
use crate::runner::TestCase;
use crate::testing::{TestRequest, TestResults};
use crate::workspace::{Repository, TreeEdit, TreeId};

/// The test files that the examiner wrote, which the coder does not see.
///
/// They are kept as text outside git, since a coder can read git's objects.
#[derive(Debug, Serialize, Deserialize)]
pub struct HeldOutTests {
    /// The tree on which the examiner worked.
    pub written_on: TreeId,
    /// The text of each file, by its path.
    pub files: BTreeMap<String, String>,
}

/// The first held-out test that fails.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct HeldOutFailure {
    pub objection: Objection,
    /// The tree with all the held-out tests except the one that fails.
    pub without: TreeId,
}

impl HeldOutTests {
    /// The tree `green` with the new held-out tests, and with none of the examiner's other edits.
    pub fn add_to(&self, context: &ProofContext, green: &TreeId) -> Result<TreeId> {
        let repository = context.repository;
        let store = |(path, text): (&String, &String)| {
            Ok((path.into(), Some(repository.store_file(text, None)?)))
        };
        let edits: Vec<TreeEdit> = self.files.iter().map(store).collect::<Result<_>>()?;
        let written = context.edit_tree(&self.written_on, &edits)?;
        let change = context.change(&self.written_on, &written)?;
        let leaks = SecretScan::of(&change, &context.config.security).leaks;
        // A file whose tests have changed since the examiner worked is left out, because its
        // held-out version would undo those changes.
        let since = context.change(&self.written_on, green)?;
        let only_adds_tests = |file: &ChangedFile| {
            let is_leak = leaks.iter().any(|leak| leak.file.as_ref() == Some(&file.path));
            let is_stale = since.file(&file.path).is_some_and(ChangedFile::changes_test_side);
            file.changes_test_side() && !change.alters_tests(file) && !is_leak && !is_stale
        };
        let is_usable = |file: &ChangedFile| change.file(&file.path).is_some_and(only_adds_tests);
        let edits = context.change(green, &written)?.new_test_edits(repository, is_usable)?;
        context.edit_tree(green, &edits)
    }

    /// Runs the tests that `tree` has and `green` lacks. Returns their files, and the first
    /// failure.
    pub fn run(
        context: &mut ProofContext,
        before: &TestResults,
        green: &TreeId,
        tree: &TreeId,
    ) -> Result<(Vec<String>, Option<HeldOutFailure>)> {
        let change = context.change(green, tree)?;
        let files = change.test_files();
        if files.is_empty() {
            return Ok((files, None));
        }
        let request =
            TestRequest::new("the held-out tests", tree).for_probe("exam").files(Some(&files));
        let mut results = context.tests.run(request.named(&written_names(&change), None))?;
        if results.was_narrowed() && !results.new_failures(before).is_empty() {
            // A test may need the others of its file.
            results = context.tests.run(request)?;
        }
        let (objection, edits) = if let Some(error) = results.new_load_errors(before).first() {
            let edits = undo(&change, error.file.as_deref());
            (Objection::new(Fault::DoesNotLoad, error.subject(), &error.message), edits)
        } else if let Some(case) = results.new_failures(before).first() {
            let edits = remove_test(&change, case, context.repository)?;
            (Objection::new(Fault::Failing, &case.id, &case.message), edits)
        } else if let Some(error) = results.suite_error() {
            let edits = undo(&change, None);
            (Objection::new(Fault::Incomplete, files.join(", "), &error.message), edits)
        } else {
            return Ok((files, None));
        };
        Ok((files, Some(HeldOutFailure { objection, without: context.edit_tree(tree, &edits)? })))
    }
}

/// The edits that undo the changed file at `path`, or the whole change if there is no such file.
fn undo(change: &Change, path: Option<&str>) -> Vec<TreeEdit> {
    let blamed = path.and_then(|path| change.file(path)).map(std::slice::from_ref);
    blamed.unwrap_or(&change.files).iter().map(ChangedFile::undo).collect()
}

/// The edits that remove one new test. Its whole file is undone instead if the test cannot be found
/// in the text, or is the only new one in its class or module.
fn remove_test(change: &Change, case: &TestCase, repository: &Repository) -> Result<Vec<TreeEdit>> {
    let mut files = change.files.iter().filter(|file| case.may_be_in(&file.path));
    let found = files.find_map(|file| {
        let (syntax, old) = (file.new_syntax()?, file.old_tests());
        let mut added = syntax.tests().to_vec();
        added.retain(|test| !old.iter().any(|it| is_same_test(it, test)));
        let test = added.iter().find(|it| {
            it.name == case.name && it.scope.iter().all(|part| case.id.contains(part))
        })?;
        // An empty class would not parse.
        let has_sibling = added.iter().any(|it| it != test && it.scope == test.scope);
        let before = syntax.text().get(..test.range.start)?.trim_end();
        let after = syntax.text().get(test.range.end..)?.trim_start_matches(';');
        has_sibling.then(|| (file, [before, after].concat()))
    });
    let Some((file, text)) = found else { return Ok(undo(change, case.file.as_deref())) };
    Ok(vec![file.rewrite(repository, &text)?])
}
