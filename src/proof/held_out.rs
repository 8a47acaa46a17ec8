//! Held-out tests: laid over code that has passed the visible ones, and run.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Fault, Objection, ProofContext};
use crate::change::{Change, Edit, File};
use crate::checks::SecretScan;
use crate::error::Result;
use crate::runner::{TestCase, TestStatus};
use crate::testing::{Results, TestRequest, subject_of};
use crate::workspace::{Repository, TreeId};

/// What the examiner wrote. It is kept as text, since a coder can read git's objects.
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
        let only_adds_tests = |file: &&File| {
            let is_leak = leaks.iter().any(|leak| leak.file.as_ref() == Some(&file.path));
            let is_stale = since.file(&file.path).is_some_and(File::changes_test_side);
            file.changes_test_side() && !change.alters_tests(file) && !is_leak && !is_stale
        };
        let usable: Vec<_> =
            change.files.iter().filter(only_adds_tests).map(File::exact_path).collect();
        let mut edits = context.change(green, &written)?.overlay(repository)?;
        edits.retain(|(path, _)| usable.contains(&path.as_path()));
        context.edit_tree(green, &edits)
    }

    /// Runs the tests that `tree` has and `green` has not. Returns their files, and a failure.
    pub fn run(
        context: &mut ProofContext,
        before: &Results,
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
        let error = results.load_errors().find(|error| !before.has_load_error_like(error));
        let failed =
            results.with(TestStatus::Failed).find(|case| !before.outcome_of(case).is_failed());
        let (objection, edits) = if let Some(error) = error {
            (
                Objection::new(Fault::DoesNotLoad, subject_of(error), &error.message),
                undo(&change, error.file.as_deref()),
            )
        } else if let Some(case) = failed {
            let edits = match cut_out(&change, case, context.repository)? {
                Some(edit) => vec![edit],
                None => undo(&change, case.file.as_deref()),
            };
            (Objection::new(Fault::Failing, case.id.clone(), &case.message), edits)
        } else if let Some(trouble) = results.trouble() {
            (
                Objection::new(Fault::Incomplete, files.join(", "), &trouble.message),
                undo(&change, None),
            )
        } else {
            return Ok((files, None));
        };
        Ok((files, Some(HeldOutFailure { objection, without: context.edit_tree(tree, &edits)? })))
    }
}

/// The file's part of the change, or all of it if the file is not known to be to blame.
fn undo(change: &Change, path: Option<&str>) -> Vec<Edit> {
    let culprit = path.and_then(|path| change.file(path)).map(std::slice::from_ref);
    culprit.unwrap_or(&change.files).iter().map(|file| file.set_to(file.old.as_ref())).collect()
}

/// Removes the one test, if it can be told from the other new ones and is not the last of them.
fn cut_out(change: &Change, case: &TestCase, repository: &Repository) -> Result<Option<Edit>> {
    let mut files =
        change.files.iter().filter(|file| case.file.as_ref().is_none_or(|path| *path == file.path));
    let found = files.find_map(|file| {
        let (syntax, old) =
            (file.new_syntax()?, file.old.as_ref().map(|it| it.tests()).unwrap_or_default());
        let mut added = syntax.tests();
        added
            .retain(|test| old.iter().all(|it| (&it.scope, &it.name) != (&test.scope, &test.name)));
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
    found.map(|(file, text)| file.rewrite(repository, &text)).transpose()
}
