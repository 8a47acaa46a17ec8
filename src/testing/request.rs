//! A request to the [`TestExecutor`](super::TestExecutor), and the kinds of tree that it can be
//! for.

use std::time::Duration;

use super::TestResults;
use super::results::group_prefix;
use crate::languages::Suite;
use crate::runner::{RunHints, TestCase, TestStatus, WrittenName};
use crate::workspace::TreeId;

/// The kind of tree that tests are run on. It decides their time limit, and whether their results
/// are remembered.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Variant {
    /// A tree whose tests are expected to end: an attempt's tree, or its source with the base's
    /// tests.
    Ordinary,
    /// The base, when it is measured. Its results become the baseline, and are not remembered here.
    Baseline,
    /// The new tests on the old source, where they may hang.
    OldSource,
    /// A tree with tests in it that must fail.
    Planted,
    /// The old or the new tree, with the other one's version of a single test.
    Spliced,
    /// Source that is wrong on purpose. It may hang, or try what the sandbox refuses.
    Mutant,
    /// A tree whose tests have passed, when they are tried by themselves or in another order.
    Reordered,
}

impl Variant {
    /// Whether the time limit comes from how long the tests took before.
    pub(super) fn may_hang(self) -> bool {
        matches!(self, Self::OldSource | Self::Spliced | Self::Mutant | Self::Reordered)
    }

    /// The probe that tests on such a tree usually belong to, as the screen names it.
    fn probe(self) -> &'static str {
        match self {
            Self::Ordinary => "green",
            Self::Baseline => "baseline",
            Self::OldSource => "red",
            Self::Planted => "must-fail",
            Self::Spliced => "weakening",
            Self::Mutant => "mutation",
            Self::Reordered => "order",
        }
    }

    /// Whether the results enter the [`super::TestHistory`].
    pub(super) fn enters_history(self) -> bool {
        matches!(self, Self::Ordinary | Self::OldSource)
    }

    /// Whether the results answer later requests. There may be many variants of a change, so theirs
    /// are kept only for a few picked tests.
    pub(super) fn is_remembered(self, has_picks: bool) -> bool {
        self.enters_history() || (has_picks && matches!(self, Self::Planted | Self::Mutant))
    }
}

/// A request to run tests on a tree. By default it is for the whole suite, within the configured
/// time-out, and an earlier test run of the same tests answers it.
#[derive(Clone, Copy)]
pub struct TestRequest<'a> {
    pub(super) what: &'a str,
    /// The probe that the screen names, unless it is the variant's usual one.
    pub(super) probe: Option<&'a str>,
    pub(super) tree: &'a TreeId,
    pub(super) variant: Variant,
    pub(super) files: Option<&'a [String]>,
    pub(super) cases: Option<&'a [&'a TestCase]>,
    pub(super) names: &'a [WrittenName],
    pub(super) name_marker: Option<&'a str>,
    pub(super) only_lists: bool,
    pub(super) is_reversed: bool,
    pub(super) stops_at_a_failure: bool,
    pub(super) time_limit: Option<Duration>,
    pub(super) reference: Option<&'a TestResults>,
    /// The time limit of each suite, which the executor sets.
    pub(super) timeout: Duration,
    pub(super) is_afresh: bool,
    pub(super) is_control: bool,
    pub(super) with_script_checks: bool,
    pub(super) is_alone: bool,
}

impl<'a> TestRequest<'a> {
    /// A request for all the tests of `tree`. `what` names them on the screen and in the log.
    pub fn new(what: &'a str, tree: &'a TreeId) -> Self {
        Self {
            what,
            probe: None,
            tree,
            variant: Variant::Ordinary,
            files: None,
            cases: None,
            names: &[],
            name_marker: None,
            only_lists: false,
            is_reversed: false,
            stops_at_a_failure: false,
            time_limit: None,
            reference: None,
            timeout: Duration::ZERO,
            is_afresh: false,
            is_control: false,
            with_script_checks: false,
            is_alone: false,
        }
    }

    /// Says which probe asks, where the kind of tree does not tell.
    pub fn for_probe(self, probe: &'a str) -> Self {
        Self { probe: Some(probe), ..self }
    }

    /// The words for the screen while these tests run.
    pub(super) fn activity(&self) -> String {
        let (probe, what) = (self.probe.unwrap_or(self.variant.probe()), self.what);
        if what.ends_with(probe) { format!("running {what}") } else { format!("{probe}: {what}") }
    }

    /// Says what kind of tree this is.
    pub fn on(self, variant: Variant) -> Self {
        Self { variant, ..self }
    }

    /// Asks only for the tests in these files, though others may run too. `None` asks for all.
    pub fn files(self, files: Option<&'a [String]>) -> Self {
        Self { files, ..self }
    }

    /// Asks only for these of the tests in [`Self::files`]. A runner that cannot pick tests by name
    /// runs the others too. Tests that were left out have no result. Nor have skipped ones, unless
    /// the runner lists. An empty list is the same as `None`.
    pub fn cases(self, cases: Option<&'a [&'a TestCase]>) -> Self {
        Self { cases: cases.filter(|cases| !cases.is_empty()), ..self }
    }

    /// Asks, beside any [`Self::cases`], only for the tests in [`Self::files`] that have one of
    /// these names or have `marker` in their name. A runner may run others too.
    pub fn named(self, names: &'a [WrittenName], marker: Option<&'a str>) -> Self {
        Self { names, name_marker: marker, ..self }
    }

    /// Asks for the names of the tests, and runs none. A suite that cannot be listed gets an error.
    pub fn only_listing(self) -> Self {
        Self { only_lists: true, ..self }
    }

    /// Asks for the reverse of the usual order, from a runner that can change its order.
    pub fn reversed(self) -> Self {
        Self { is_reversed: true, is_afresh: true, ..self }
    }

    /// Lets the runner stop at the first test that fails. The tests after it then have no result.
    pub fn until_a_failure(self) -> Self {
        Self { stops_at_a_failure: true, ..self }
    }

    /// Sets one time limit for all suites together, in place of the one that the executor would
    /// choose for each. Installing and building the tree, and waiting for another run, are not
    /// counted.
    pub fn within(self, limit: Duration) -> Self {
        Self { time_limit: Some(limit), ..self }
    }

    /// Gives tests whose ids change each time the ids that they have in `reference`, which must be
    /// results of the same test code.
    pub fn with_ids_of(self, reference: &'a TestResults) -> Self {
        Self { reference: Some(reference), ..self }
    }

    /// Makes the tests run even if an earlier test run could answer the request.
    pub fn afresh(self) -> Self {
        Self { is_afresh: true, ..self }
    }

    /// Asks how these tests do without the others, so that a run of more tests cannot answer.
    pub fn as_control(self) -> Self {
        Self { is_control: true, ..self }
    }

    /// Makes the test script's other commands, such as a linter, run too.
    pub fn with_script_checks(self) -> Self {
        Self { with_script_checks: true, ..self }
    }

    /// Keeps Karajan's other runs in the repository from running their tests meanwhile, whatever
    /// `tests.parallel` says.
    pub fn alone(self) -> Self {
        Self { is_alone: true, ..self }
    }

    /// The hints for one suite, with its picked tests as its runner reported them. Unless the
    /// runner lists, a test that was skipped is not picked, because a filter in the project's
    /// settings may have left it out.
    pub(super) fn hints_for(&self, suite: &Suite) -> RunHints {
        let prefix = group_prefix(suite);
        let as_reported = |case: &&TestCase| {
            let group = case.group.strip_prefix(&prefix)?.to_owned();
            let can_pick = suite.can_list() || case.status != TestStatus::Skipped;
            can_pick.then(|| TestCase { group, ..(*case).clone() })
        };
        RunHints {
            cases: self.cases.unwrap_or_default().iter().filter_map(as_reported).collect(),
            names: self.names.iter().filter(|name| suite.covers(&name.file)).cloned().collect(),
            name_marker: self.name_marker.map(String::from),
            only_lists: self.only_lists,
            is_reversed: self.is_reversed,
            stops_at_a_failure: self.stops_at_a_failure,
        }
    }
}
