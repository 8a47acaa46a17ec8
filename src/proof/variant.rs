//! Builds the variants of a change: trees that mix its two sides, or that are wrong on purpose.
//!
//! Each variant is run by [`TestExecutor::run`](crate::testing::TestExecutor::run), whose request
//! names the kind of [`Variant`]. A variant that the tests ought to notice goes through
//! [`PassingTests::try_on`].

use super::{ProofContext, Prover};
use crate::change::{Change, ChangedFile, FileKind, Renames};
use crate::error::Result;
use crate::languages;
use crate::runner::TestCase;
use crate::syntax::{Mutant, Syntax, TestItem};
use crate::testing::{TestRequest, TestResults, Variant};
use crate::workspace::{Repository, TreeEdit, TreeId};

/// What the tests showed on source that was made wrong on purpose.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum VariantOutcome {
    /// A test that passes on the right source failed.
    Caught,
    /// Every test ran on the variant, and none failed.
    Survived,
    /// The variant does not build, or the runner crashed on it. That says nothing about the tests.
    DidNotRun,
    /// The tests did not end. That says nothing either, since they may only be slow.
    TimedOut,
}

/// The tests that pass on the right source, and whose failure on a variant would count.
pub(super) struct PassingTests<'a> {
    /// The tree with the right source.
    pub tree: &'a TreeId,
    /// A run of the tests on that tree.
    pub results: &'a TestResults,
    pub cases: &'a [&'a TestCase],
    /// The files to run, or `None` for the whole suite.
    pub files: Option<&'a [String]>,
    /// The tests to pick from those files, or `None` for all.
    pub picked: Option<&'a [&'a TestCase]>,
}

/// The edit that puts a mutant of `file` into a tree.
pub fn mutant_edit(git: &Repository, file: &ChangedFile, mutant: &Mutant) -> Result<TreeEdit> {
    tracing::debug!("the next mutant is at {}:{}: {}", file.path, mutant.line, mutant.description);
    file.rewrite(git, &mutant.text)
}

impl PassingTests<'_> {
    /// Runs the tests on the right tree with `edits` made to it.
    pub fn try_on(&self, context: &mut ProofContext, edits: &[TreeEdit]) -> Result<VariantOutcome> {
        let tree = context.edit_tree(self.tree, edits)?;
        let what = self.files.map_or("the tests on a mutant", |_| "the new tests on a mutant");
        let request = self.request(what, &tree);
        // Only the picked tests run, and the failure of any one of them decides.
        let request = if self.picked.is_some() { request.until_a_failure() } else { request };
        let results = context.tests.run(request)?;
        Ok(self.outcome_in(&results))
    }

    /// The request to run the tests on a variant.
    pub fn request<'r>(&'r self, what: &'r str, variant: &'r TreeId) -> TestRequest<'r> {
        let request = TestRequest::new(what, variant).files(self.files).cases(self.picked);
        request.with_ids_of(self.results).on(Variant::Mutant)
    }

    /// What the results of the tests on a variant show.
    pub fn outcome_in(&self, results: &TestResults) -> VariantOutcome {
        let outcomes = || self.cases.iter().map(|case| results.outcome_of(case));
        let has_ended = results.suite_error().is_none() && outcomes().all(|it| it.is_reported());
        let outcome = if outcomes().any(|it| it.is_failed()) {
            VariantOutcome::Caught
        } else if results.timed_out() {
            VariantOutcome::TimedOut
        } else if has_ended && outcomes().any(|it| it.is_passed()) {
            VariantOutcome::Survived
        } else {
            VariantOutcome::DidNotRun
        };
        tracing::debug!(?outcome, "tried a variant");
        outcome
    }
}

impl ProofContext<'_> {
    /// The tree with the test side of `change` and the source of `base`. If `ready_made` is exactly
    /// that tree, no new tree is built. The tree that the test writer left usually is.
    pub(super) fn new_tests_on(
        &self,
        base: &TreeId,
        change: &Change,
        ready_made: Option<&TreeId>,
    ) -> Result<TreeId> {
        let edits = change.new_test_edits(self.repository, |_| true)?;
        if let Some(ready_made) = ready_made {
            let differences = self.repository.differences(base, ready_made)?;
            if differences.into_iter().map(|it| (it.path, it.new)).eq(edits.iter().cloned()) {
                return Ok(ready_made.clone());
            }
        }
        self.edit_tree(base, &edits)
    }

    /// Whether the change, which begins at `base`, edits old data, helpers or settings that tests in
    /// any file might use.
    pub(super) fn edits_shared_test_side(&self, change: &Change, base: &TreeId) -> Result<bool> {
        let is_helper = |it: &Syntax| it.tests().is_empty();
        for file in &change.files {
            let is_shared = match file.kind {
                FileKind::TestData => file.old.is_some(),
                FileKind::Test => file.changes_tests() && file.old_syntax().is_some_and(is_helper),
                _ => file.changes_runner(),
            };
            if is_shared && !self.only_adds_unused_names(file, base)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether the file only gains definitions whose names no test or test helper of `base` has.
    fn only_adds_unused_names(&self, file: &ChangedFile, base: &TreeId) -> Result<bool> {
        let versions = file.old_syntax().zip(file.new_syntax());
        let Some(names) = versions.and_then(|(old, new)| new.definitions_added_to(old)) else {
            return Ok(false);
        };
        let extension = file.exact_path().extension().and_then(|it| it.to_str());
        let names = Vec::from_iter(names.iter().map(String::as_str));
        let users = self.repository.files_with_words(base, &names, extension.as_slice())?;
        let has_tests = |it: &str| self.changes.has_reported_tests_in(it);
        let is_for_tests = |it: &String| has_tests(it) || it.contains("test");
        Ok(file.kind != FileKind::TestData && !users.iter().any(is_for_tests))
    }

    /// The tree with these changed files as they were before the change.
    pub(super) fn undo<'f>(
        &self,
        tree: &TreeId,
        files: impl Iterator<Item = &'f ChangedFile>,
    ) -> Result<TreeId> {
        self.edit_tree(tree, &Vec::from_iter(files.map(ChangedFile::undo)))
    }
}

impl Prover<'_, '_> {
    /// The tree with the new source and the old test side, in which these renames are made.
    pub(super) fn old_tests(&self, renames: &Renames) -> Result<TreeId> {
        let edits = self.change.old_test_edits(self.context.repository, |_| true)?;
        self.with_renames(&self.context.edit_tree(self.claim.tree, &edits)?, renames)
    }

    /// The tree with these renames made in the files whose tests the change edits.
    pub(super) fn with_renames(&self, tree: &TreeId, renames: &Renames) -> Result<TreeId> {
        let mut edits = Vec::new();
        for file in self.change.changed_tests().filter(|_| !renames.is_empty()) {
            if let Some(text) = self.context.text_in(tree, &file.path)? {
                edits.push(file.rewrite(self.context.repository, &renames.apply(&text))?);
            }
        }
        self.context.edit_tree(tree, &edits)
    }

    /// The tree without those tests of the changed files for which `is_unwanted` holds. A new file
    /// that loses all its tests is removed.
    pub(super) fn without_tests(
        &self,
        tree: &TreeId,
        is_unwanted: impl Fn(&ChangedFile, &TestItem) -> bool,
    ) -> Result<TreeId> {
        let mut edits = Vec::new();
        for file in self.change.changed_tests() {
            let Some(syntax) = self.syntax_in(tree, &file.path)? else { continue };
            let tests = syntax.tests();
            let unwanted: Vec<_> = tests.iter().filter(|test| is_unwanted(file, test)).collect();
            if unwanted.is_empty() {
                continue;
            }
            if file.old.is_none() && unwanted.len() == tests.len() {
                edits.push(file.undo());
            } else {
                let text = syntax.without_tests(&unwanted);
                edits.push(file.rewrite(self.context.repository, &text)?);
            }
        }
        self.context.edit_tree(tree, &edits)
    }

    /// The parsed file at `path` in `tree`, if it exists, has a grammar and is not too large.
    pub(super) fn syntax_in(&self, tree: &TreeId, path: &str) -> Result<Option<Syntax>> {
        Ok(self.context.text_in(tree, path)?.and_then(|text| languages::parse(path, text)))
    }
}
