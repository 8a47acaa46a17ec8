//! Tries the tests on one wrong version of the source.

use super::ProofContext;
use crate::change::File;
use crate::error::Result;
use crate::runner::TestCase;
use crate::testing::{Results, TestRequest};
use crate::workspace::TreeId;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum MutantOutcome {
    /// A test that passes on the right source failed.
    Caught,
    Survived,
    /// It does not build, or the runner crashed on it. That says nothing about the tests.
    DidNotRun,
    /// Nor does this: the tests may only be slow.
    TimedOut,
}

/// The tests that a mutant is tried against.
pub(super) struct MutantTests<'a> {
    /// The tree with the right source, and a run of the tests on it.
    pub tree: &'a TreeId,
    pub results: &'a Results,
    /// Those that passed there, and whose failure would count.
    pub cases: &'a [&'a TestCase],
    pub files: Option<&'a [String]>,
}

/// `texts` has each file that the mutant changes, with its wrong text.
pub(super) fn try_mutant(
    context: &mut ProofContext,
    texts: &[(&File, impl AsRef<str>)],
    witnesses: &MutantTests,
) -> Result<MutantOutcome> {
    let edits = texts.iter().map(|(file, text)| file.rewrite(context.repository, text.as_ref()));
    let tree = context.edit_tree(witnesses.tree, &edits.collect::<Result<Vec<_>>>()?)?;
    let what = if witnesses.files.is_some() {
        "the new tests on a mutant"
    } else {
        "the tests on a mutant"
    };
    let request =
        TestRequest::new(what, &tree).files(witnesses.files).with_ids_of(witnesses.results);
    let results = context.tests.run(request.of_mutant())?;
    let outcomes = || witnesses.cases.iter().map(|case| results.outcome_of(case));
    Ok(if outcomes().any(|outcome| outcome.is_failed()) {
        MutantOutcome::Caught
    } else if results.timed_out() {
        MutantOutcome::TimedOut
    } else if results.trouble().is_none()
        && outcomes().all(|outcome| outcome.is_reported())
        && outcomes().any(|outcome| outcome.is_passed())
    {
        MutantOutcome::Survived
    } else {
        MutantOutcome::DidNotRun
    })
}
