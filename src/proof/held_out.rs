//! Held-out tests: laid over code that has passed the visible ones, and run.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::test_diff::{is_same_test, tests_in};
use super::{Fault, Objection, ProofContext};
use crate::change::{Change, ChangedFile, Edit};
use crate::checks::SecretScan;
use crate::error::Result;
use crate::runner::TestCase;
use crate::testing::{TestRequest, TestResults};
use crate::workspace::{Repository, TreeId};

/// The test files that the examiner wrote, which the coder does not see.
///
/// They are kept as text outside git, since a coder can read git's objects.
#[derive(Debug, Serialize, Deserialize)]
pub struct HeldOutTests {
    pub written_on: TreeId,
    pub files: BTreeMap<String, String>,
}

/// The first held-out test that fails.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct HeldOutFailure {
    pub objection: Objection,
    /// The tree as it would be without that test.
    pub without: TreeId,
}

impl HeldOutTests {
    /// `green` with the new held-out tests, and with nothing else that the examiner did.
    pub fn add_to(&self, context: &ProofContext, green: &TreeId) -> Result<TreeId> {
        let repository = context.repository;
        let store = |(path, text): (&String, &String)| {
            Ok((path.into(), Some(repository.store_file(text, None)?)))
        };
        let edits: Vec<Edit> = self.files.iter().map(store).collect::<Result<_>>()?;
        let written = context.edit_tree(&self.written_on, &edits)?;
        let change = context.change(&self.written_on, &written)?;
        let leaks = SecretScan::of(&change, &context.config.security).leaks;
        // The held-out version of a file would undo whatever its tests have gained since.
        let since = context.change(&self.written_on, green)?;
        let only_adds_tests = |file: &&ChangedFile| {
            let is_leak = leaks.iter().any(|leak| leak.file.as_ref() == Some(&file.path));
            let is_stale = since.file(&file.path).is_some_and(ChangedFile::changes_test_side);
            file.changes_test_side() && !change.alters_tests(file) && !is_leak && !is_stale
        };
        let usable: Vec<_> =
            change.files.iter().filter(only_adds_tests).map(ChangedFile::exact_path).collect();
        let mut edits = context.change(green, &written)?.overlay(repository)?;
        edits.retain(|(path, _)| usable.contains(&path.as_path()));
        context.edit_tree(green, &edits)
    }

    /// Runs the tests that `tree` has and `green` has not. Returns their files, and a failure.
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
        let results =
            context.tests.run(TestRequest::new("the held-out tests", tree).files(Some(&files)))?;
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

/// The file's part of the change, or all of it if the file is not known to be to blame.
fn undo(change: &Change, path: Option<&str>) -> Vec<Edit> {
    let blamed = path.and_then(|path| change.file(path)).map(std::slice::from_ref);
    blamed.unwrap_or(&change.files).iter().map(ChangedFile::undo).collect()
}

/// Removes the one test, if it can be told from the other new ones and is not the last of them.
/// Otherwise its whole file is undone.
fn remove_test(change: &Change, case: &TestCase, repository: &Repository) -> Result<Vec<Edit>> {
    let mut files = change.files.iter().filter(|file| case.may_be_in(&file.path));
    let found = files.find_map(|file| {
        let (syntax, old) = (file.new_syntax()?, tests_in(&file.old));
        let mut added = syntax.tests().to_vec();
        added.retain(|test| !old.iter().any(|it| is_same_test(it, test)));
        let test = added.iter().find(|it| {
            it.name == case.name && it.scope.iter().all(|part| case.id.contains(part))
        })?;
        // An empty class would not parse.
        let has_sibling = added.iter().any(|it| it != test && it.scope == test.scope);
        let (before, after) =
            (syntax.text().get(..test.range.start)?, syntax.text().get(test.range.end..)?);
        has_sibling
            .then(|| (file, format!("{}{}", before.trim_end(), after.trim_start_matches(';'))))
    });
    let Some((file, text)) = found else { return Ok(undo(change, case.file.as_deref())) };
    Ok(vec![file.rewrite(repository, &text)?])
}
