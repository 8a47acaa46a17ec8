//! Builds the variants of a change: trees that mix its two sides, or that are wrong on purpose.
//!
//! Each is run by [`TestExecutor::run`](crate::testing::TestExecutor::run), whose request names the
//! kind of [`Variant`]. A variant that the tests ought to notice goes through [`Detectors::try_on`].

use super::{ProofContext, Prover};
use crate::change::{Change, ChangedFile, Edit, FileKind, Renames};
use crate::error::Result;
use crate::languages;
use crate::runner::TestCase;
use crate::syntax::{Syntax, TestItem};
use crate::testing::{TestRequest, TestResults, Variant};
use crate::workspace::TreeId;

/// What the tests showed on source that was made wrong on purpose.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum VariantOutcome {
    /// A test that passes on the right source failed.
    Caught,
    /// Every test ran, and none failed.
    Survived,
    /// It does not build, or the runner crashed on it. That says nothing about the tests.
    DidNotRun,
    /// The tests did not end. That says nothing either, since they may only be slow.
    TimedOut,
}

/// The tests that pass on the right source, and whose failure on a variant would count.
pub(super) struct Detectors<'a> {
    /// The tree with the right source.
    pub tree: &'a TreeId,
    /// A run of the tests on that tree.
    pub results: &'a TestResults,
    pub cases: &'a [&'a TestCase],
    /// The files to run. `None` is the whole suite.
    pub files: Option<&'a [String]>,
}

impl Detectors<'_> {
    /// Runs the tests on the right tree with `edits` made to it.
    pub fn try_on(&self, context: &mut ProofContext, edits: &[Edit]) -> Result<VariantOutcome> {
        let tree = context.edit_tree(self.tree, edits)?;
        let what = self.files.map_or("the tests on a mutant", |_| "the new tests on a mutant");
        let request = TestRequest::new(what, &tree).files(self.files).with_ids_of(self.results);
        let results = context.tests.run(request.on(Variant::Mutant))?;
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
        tracing::debug!(?outcome, "tried a mutant");
        Ok(outcome)
    }
}

impl ProofContext<'_> {
    /// The test side of `change`, on the source of `base`. Returns `ready_made` if it is exactly
    /// that tree, as the one that the test writer left usually is, which saves building one.
    pub(super) fn new_tests_on(
        &self,
        base: &TreeId,
        change: &Change,
        ready_made: Option<&TreeId>,
    ) -> Result<TreeId> {
        let edits = change.overlay(self.repository)?;
        if let Some(ready_made) = ready_made {
            let differences = self.repository.differences(base, ready_made)?;
            if differences.into_iter().map(|it| (it.path, it.new)).eq(edits.iter().cloned()) {
                return Ok(ready_made.clone());
            }
        }
        self.edit_tree(base, &edits)
    }

    /// `tree` with these changed files as they were before the change.
    pub(super) fn undo(&self, tree: &TreeId, files: &[&ChangedFile]) -> Result<TreeId> {
        self.edit_tree(tree, &Vec::from_iter(files.iter().map(|file| file.undo())))
    }
}

impl Prover<'_, '_> {
    /// The old test side, with these renames made in it, on the new source.
    pub(super) fn old_tests(&self, renames: &Renames) -> Result<TreeId> {
        let edits = self.change.underlay(self.context.repository)?;
        self.with_renames(&self.context.edit_tree(self.claim.tree, &edits)?, renames)
    }

    /// `tree` with these renames made in the files whose tests the change edits.
    pub(super) fn with_renames(&self, tree: &TreeId, renames: &Renames) -> Result<TreeId> {
        let mut edits = Vec::new();
        for file in self.change.files.iter().filter(|it| !renames.is_empty() && it.changes_tests())
        {
            if let Some(text) = self.context.text_in(tree, &file.path)? {
                edits.push(file.rewrite(self.context.repository, &renames.apply(&text))?);
            }
        }
        self.context.edit_tree(tree, &edits)
    }

    /// `tree` without the tests of the changed files for which `is_unwanted` holds. A new file that
    /// loses all its tests goes too.
    pub(super) fn without_tests(
        &self,
        tree: &TreeId,
        is_unwanted: impl Fn(&ChangedFile, &TestItem) -> bool,
    ) -> Result<TreeId> {
        let mut edits = Vec::new();
        for file in self.change.files.iter().filter(|file| file.changes_tests()) {
            let Some(syntax) = self.syntax_in(tree, &file.path)? else { continue };
            let tests = syntax.tests();
            let unwanted: Vec<_> = tests.iter().filter(|test| is_unwanted(file, test)).collect();
            if unwanted.is_empty() {
                continue;
            }
            if file.old.is_none() && unwanted.len() == tests.len() {
                edits.push(file.undo());
            } else {
                edits.push(file.rewrite(self.context.repository, &cut_out(&syntax, &unwanted))?);
            }
        }
        self.context.edit_tree(tree, &edits)
    }

    pub(super) fn syntax_in(&self, tree: &TreeId, path: &str) -> Result<Option<Syntax>> {
        Ok(self.context.text_in(tree, path)?.and_then(|text| languages::parse(path, text)))
    }
}

/// The text without these tests. A class that lost its last test may need a statement in its place.
fn cut_out(syntax: &Syntax, tests: &[&TestItem]) -> String {
    let filler = syntax.empty_statement();
    let (mut text, mut done) = (String::new(), 0);
    for test in tests {
        text.extend([syntax.text().get(done..test.range.start).unwrap_or_default(), filler]);
        done = test.range.end;
    }
    text + syntax.text().get(done..).unwrap_or_default()
}

/// Whether data, helpers or settings changed that tests in any file might use.
pub(super) fn edits_shared_test_side(change: &Change) -> bool {
    change.files.iter().any(|file| match (file.kind, &file.old) {
        (FileKind::TestData, _) => true,
        (FileKind::Test, Some(old)) => {
            file.changes_tests() && old.syntax.is_some() && old.tests().is_empty()
        }
        _ => file.changes_runner(),
    })
}
