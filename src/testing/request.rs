//! What a rule asks of the [`TestExecutor`](super::TestExecutor).

use std::time::Duration;

use super::TestResults;
use crate::workspace::TreeId;

/// The kind of tree that tests are run on. It decides their time limit, and whether their results
/// are remembered.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Variant {
    /// A tree whose tests are expected to end: one that was handed in, or the old tests on it.
    Ordinary,
    /// The base, when it is measured. Its results are kept as the baseline instead.
    Baseline,
    /// The new tests on the old source, where they may hang.
    OldSource,
    /// A tree with tests in it that must fail.
    Planted,
    /// One side's tree with the other side's version of a single test.
    Spliced,
    /// Source that is wrong on purpose. It may hang, or try what the sandbox refuses.
    Mutant,
}

impl Variant {
    /// Whether the time limit comes from how long the tests took before.
    pub(super) fn may_hang(self) -> bool {
        matches!(self, Self::OldSource | Self::Spliced | Self::Mutant)
    }

    /// Whether the results answer later requests, and enter the [`super::TestHistory`].
    pub(super) fn is_remembered(self) -> bool {
        matches!(self, Self::Ordinary | Self::OldSource)
    }
}

/// A request to run tests on a tree. By default it is for the whole suite, within the configured
/// time-out, and an earlier run that had the same tests answers it.
#[derive(Clone, Copy)]
pub struct TestRequest<'a> {
    pub(super) what: &'a str,
    pub(super) tree: &'a TreeId,
    pub(super) variant: Variant,
    pub(super) files: Option<&'a [String]>,
    pub(super) reference: Option<&'a TestResults>,
    /// The executor sets it.
    pub(super) timeout: Duration,
    pub(super) is_afresh: bool,
    pub(super) with_checks: bool,
    pub(super) is_alone: bool,
}

impl<'a> TestRequest<'a> {
    /// `what` completes "running …".
    pub fn new(what: &'a str, tree: &'a TreeId) -> Self {
        let (files, reference, timeout, is_afresh, with_checks, is_alone) = Default::default();
        let variant = Variant::Ordinary;
        Self { what, tree, variant, files, reference, timeout, is_afresh, with_checks, is_alone }
    }

    /// Says what kind of tree this is.
    pub fn on(self, variant: Variant) -> Self {
        Self { variant, ..self }
    }

    /// At least the tests in these files. `None` is all of them.
    pub fn files(self, files: Option<&'a [String]>) -> Self {
        Self { files, ..self }
    }

    /// Ids that change from run to run are to be those of this run of the same test code.
    pub fn with_ids_of(self, reference: &'a TestResults) -> Self {
        Self { reference: Some(reference), ..self }
    }

    /// The tests really run, whatever is remembered.
    pub fn afresh(self) -> Self {
        Self { is_afresh: true, ..self }
    }

    /// The test script's other steps, such as a linter, run too.
    pub fn with_checks(self) -> Self {
        Self { with_checks: true, ..self }
    }

    /// No other run of the repository tests at the same time, whatever `tests.parallel` says.
    pub fn alone(self) -> Self {
        Self { is_alone: true, ..self }
    }
}
